import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { readEnvironment } from "../../src/config/environment.ts";
import { loadConfig } from "../../src/config/load.ts";

const folder = mkdtempSync(join(tmpdir(), "berth-test-"));
afterAll(() => rmSync(folder, { recursive: true }));

function load(text) {
  writeFileSync(join(folder, "berth.yaml"), text);
  return loadConfig(readEnvironment({ BERTH_DATA_DIR: folder }));
}

const clean = "profiles:\n  default:\n    memory: 1g\n    idle_timeout: 5m\n    user: '1000'\n";

test.for([
  ["CRLF", clean.replaceAll("\n", "\r\n")],
  ["CR", clean.replaceAll("\n", "\r")],
  ["1gb", clean.replace("1g", "1gb")],
  ["a BOM", `\uFEFF${clean}`],
  ["blank lines", clean.replaceAll("\n", "\n\n")],
  ["1G", clean.replace("1g", "1G")],
  ["1 GB", clean.replace("1g", "1 GB")],
  ["1024Mi", clean.replace("1g", "1024Mi")],
  ["300", clean.replace("5m", "300")],
  ["a user with no quotes", clean.replaceAll("'", "")],
])("a file with %s means what a clean one does", ([, text]) => {
  expect(load(text)).toEqual(load(clean));
});

test.for([
  [clean.replace("memory", "memroy"), "line 3: profiles.default.memroy: unknown key"],
  [clean.replace("1g", "lots"), 'line 3: profiles.default.memory: expected a size such as 512m or 2g, not "lots"'],
  [clean.replace("1g", "512"), "line 3: profiles.default.memory: a sandbox needs at least 64m"],
  [`${clean}    memory: 2g\n`, "line 6: Map keys must be unique, and memory is given twice"],
  [clean.replace(" 1g", "\u00a01g"), "line 3: this is a no-break space"],
  [`\`\`\`yaml\n${clean}`, "line 1: this is a Markdown fence"],
  [`${clean}    env:\n`, "line 6: profiles.default.env: it has no value"],
  [`${clean}    policy: {read_only: yes}\n`, "line 6: profiles.default.policy.read_only: expected true or false"],
  ['max_sandboxes: "5"', "line 1: max_sandboxes: expected a number with no quotes"],
  ["tenants:\n  Acme: {}", "line 2: tenants.Acme: a tenant's name has"],
  ["tenants:\n  acme:\n    profiles: [biuld]", 'line 3: tenants.acme.profiles: there is no profile "biuld"'],
  ["tenants:\n  acme:\n    allowed_ips: [192.0.2/24]", "line 3: tenants.acme.allowed_ips.0: expected an address"],
  [Buffer.from(`\uFEFF${clean}`, "utf16le"), "line 1: this file is UTF-16"],
  [`${clean}    network: [*.example.org]\n`, "line 6: *.example.org refers to no &.example.org above it"],
  [clean.replace("    memory", "\tmemory"), "line 3: Tabs are not allowed"],
])("a wrong file is refused with its line and the cause: %#", ([text, message]) => {
  expect(() => load(text)).toThrow(message);
});

test("profiles inherit from default, but never its mounts", () => {
  const { profiles } = load(
    `${clean}    mounts: [{source: /srv, target: /srv}]\n    limits: {wait: 9}\n  other:\n    limits: {timeout: 1m}\n`,
  );
  expect(profiles.get("other")).toMatchObject({
    memory: 2 ** 30,
    mounts: [],
    limits: { wait: 9, timeout: 60, max_output: 30_000 },
  });
  expect(profiles.get("node")).toMatchObject({ memory: 2 ** 30, mounts: [], image: "berth/node" });
});

test("a profile's variable is as it was written, with or without quotes", () => {
  const env = { A: "3.10", B: "007", C: "1e3", D: "12345678901234567890", E: "True" };
  const lines = Object.entries(env).map(([name, value]) => `      ${name}: ${value}\n`);
  expect(load(`${clean}    env:\n${lines.join("")}`).profiles.get("default").env).toMatchObject(env);
});

test("a profile may be named env", () => {
  expect(load("profiles:\n  env: {pids: 99}\n").profiles.get("env").pids).toBe(99);
});

test("a tenant's name and a claim's values are as they were written", () => {
  const { tenants } = load("tenants:\n  007: {claims: [00123, 0x1f, 12345678901234567890]}\n");
  expect(tenants).toEqual({ "007": { claims: ["00123", "0x1f", "12345678901234567890"] } });
});

test("a wrong variable is named", () => {
  expect(() => readEnvironment({ BERTH_PORT: "http" })).toThrow('BERTH_PORT is "http"');
  expect(() => loadConfig(readEnvironment({ BERTH_CONFIG: join(folder, "none.yaml") }))).toThrow("does not exist");
});
