import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { summarize } from "../../src/evals/reports/results.ts";
import { loadTask } from "../../src/evals/tasks/task.ts";
import { parseReward } from "../../src/evals/trials/reward.ts";
import { suiteOf, task } from "./suite.ts";

const CLEAN = `version = "1.0"
[agent]
timeout_sec = 90.0
[environment]
docker_image = "berth/node"
memory_mb = 2048
gpus = 0
mcp_servers = []
allow_internet = false
`;

async function load(files) {
  using suite = suiteOf({ one: task(files) });
  const { folder, digest, ...read } = await loadTask("one", join(suite.tasks, "one"), {});
  return read;
}

test.for([
  ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
  ["a BOM", `\ufeff${CLEAN}`],
  [
    "spaces and tabs",
    CLEAN.replaceAll("\n", " \t\n  ").replaceAll("=", " = ").replace('"berth/node"', '" berth/node "'),
  ],
  ["a number in quotes", CLEAN.replace("90.0", '"90"')],
  ["an older name for the memory", CLEAN.replace("memory_mb = 2048", 'memory = "2G"')],
  ["a newer name for the network", CLEAN.replace("allow_internet = false", 'network_mode = "no-network"')],
])("a task.toml with %s reads as a clean one", async ([, text]) => {
  const read = await load({ "task.toml": text });
  expect(read).toEqual(await load({ "task.toml": CLEAN }));
  expect(read).toMatchObject({
    agent: { timeout: 90, network: "none" },
    verifier: { timeout: 600 },
    environment: { resources: { memory: 2 ** 31 } },
  });
});

test("a task has the public internet unless it says no, and its instruction loses its canary", async () => {
  const read = await load({ "instruction.md": "\ufeff<!-- a canary GUID -->\r\n\r\nFeed the canary." });
  expect(read).toMatchObject({
    instruction: "Feed the canary.",
    agent: { network: "public" },
    verifier: { network: "public" },
  });
});

test("each task that cannot run is an error that names the cause", async () => {
  const cases = {
    gpus: [{ environment: "gpus = 1" }, "environment.gpus: Berth does not support GPUs"],
    windows: [{ environment: 'os = "windows"' }, "environment.os: Berth does not support"],
    mcp: [{ toml: '[[environment.mcp_servers]]\nname = "x"' }, "environment.mcp_servers"],
    steps: [{ toml: '[[steps]]\nname = "x"' }, "steps: Berth does not support"],
    nested: [{ toml: "[verifier.environment]\ngpus = 2" }, "verifier.environment.gpus"],
    range: [{ environment: 'network_mode = "allowlist"\nallowed_hosts = ["192.0.2.0/24"]' }, "address ranges"],
    compose: [{ "environment/docker-compose.yaml": "" }, "does not support Docker Compose"],
    typo: [
      { environment: "allow_internt = false" },
      "environment.allow_internt: unknown key. With --ignore-unknown-keys",
    ],
    comma: [{ toml: "[agent]\ntimeout_sec = 1,5" }, /line 5, is not valid TOML.*timeout_sec = 1,5/],
    unit: [{ environment: "memory = 2048" }, "environment.memory: expected a size with its unit"],
    version: [{ environment: "env = { PYTHON = 3.10 }" }, "environment.env.PYTHON: expected text in quotes"],
    utf16: [{ "task.toml": Buffer.from(`\ufeff${CLEAN}`, "utf16le") }, "task.toml is not UTF-8"],
    crlf: [{ "tests/test.sh": "#!/bin/bash\r\ntrue\r\n" }, "tests/test.sh has CRLF"],
    variable: [{ environment: `env = { KEY = "\${NOT_SET_ANYWHERE}" }` }, "NOT_SET_ANYWHERE, which is not set"],
    untested: [{ "tests/test.sh": null }, "tests/test.sh is missing"],
    unsolved: [{ "solution/solve.sh": null }, "solution/solve.sh is missing"],
    bare: [{ "task.toml": null }, "task.toml is missing"],
    imageless: [{ "task.toml": "" }, "environment/Dockerfile is missing"],
  };
  using suite = suiteOf({
    ...Object.fromEntries(Object.entries(cases).map(([name, [files]]) => [`bad/${name}`, task(files)])),
    good: task(),
  });
  const { code, trials } = await suite.run(["--agent", "oracle", "--filter", "bad/*"]);
  expect(Object.keys(trials)).toHaveLength(Object.keys(cases).length);
  for (const [name, [, cause]] of Object.entries(cases)) expect(trials[`bad/${name}`].error).toMatch(cause);
  expect(code).toBe(2);
});

test("with --ignore-unknown-keys, a key that the format lacks is named once for all the tasks that have it", {
  timeout: 120_000,
}, async () => {
  const extra = '[environment.setup_scripts]\nbefore = "exit 1"';
  using suite = suiteOf({
    a: task({ toml: extra, environment: 'gpu_types = ["T4"]' }),
    b: task({ toml: `${extra}\n[agent]\ntimeout_secs = 5\n[[artifacts]]\nsource = "a"\ntarget = "b"` }),
  });
  const { results, output } = await suite.run(["--agent", "oracle", "--ignore-unknown-keys"]);
  expect(results.passed).toBe(2);
  expect(output.match(/.*(?= is not in the format)/g).filter(Boolean)).toEqual([
    "a and 1 more: the key environment.setup_scripts",
    "b: the key agent.timeout_secs",
    "b: the key artifacts.0.target",
  ]);
});

test.for([
  [[], "name an agent"],
  [["--agent", "nop", "--min-pass", "80"], "from 0 to 1"],
  [["--agent", "nop", "--filter", "none*"], "No task matches none*"],
  [["--agent", "nop", "--out", process.execPath], "is a file"],
])("the options %j exit 2, which no pass rate does", async ([args, message]) => {
  using suite = suiteOf({ one: task() });
  expect(await suite.run(args)).toMatchObject({ code: 2, output: expect.stringContaining(message) });
});

test("a script beside test.sh that has CRLF is named in a warning", async () => {
  const { warnings } = await load({ "tests/parts/run.sh": "true\r\n", "tests/data.txt": "x\r\n" });
  expect(warnings).toEqual([expect.stringContaining("tests/parts/run.sh has CRLF")]);
});

test("an instruction that no variable can hold is an error that says so", async () => {
  using suite = suiteOf({ one: task({ "instruction.md": "x".repeat(200_000) }) });
  expect((await suite.run(["--agent-cmd", "true"])).results.trials[0].error).toContain("over 127 KiB");
});

test("a reward reads the same with a BOM, CRLF or spaces around it", () => {
  const space = fc.string({ unit: fc.constantFrom(" ", "\t", "\n", "\r\n") });
  const number = fc.double({ noNaN: true, noDefaultInfinity: true }).map((value) => value + 0);
  const property = fc.property(number, fc.constantFrom("", "\ufeff"), space, space, (reward, bom, before, after) => {
    const saved = (text) => bom + before + text + after;
    expect(parseReward({ txt: saved(reward) }, "reward")).toEqual({ reward });
    expect(parseReward({ json: saved(`{${after}"score": ${reward}}`), txt: "7" }, "reward")).toEqual({ reward });
  });
  fc.assert(property, { seed: 1 });
});

test.for([
  [{ txt: " \n" }, "reward.txt is empty"],
  [{ txt: "0,5" }, 'reward.txt holds "0,5"'],
  [{ txt: "1\n0\n" }, "must hold one number"],
  [{ txt: "0x1" }, "must hold one number"],
  [{ txt: "1e999" }, "must hold one number"],
  [{ txt: "\ufffd\ufffd1\0" }, "not UTF-8"],
  [{ json: '{"reward": "1"}' }, "a JSON object of numbers"],
  [{ json: '{"speed": 1, "style": 0}' }, 'no key "reward", only: speed, style'],
])("the reward %j is refused, and never guessed", ([files, message]) => {
  expect(() => parseReward(files, "reward")).toThrow(message);
});

test("pass@k is the chance that one of k attempts passes, with an error as no pass", () => {
  const attempts = (task, ...statuses) => statuses.map((status, index) => ({ task, attempt: index + 1, status }));
  const trials = [
    ...attempts("a", "passed", "failed", "error", "passed"),
    ...attempts("b", "failed", "failed", "failed", "passed"),
  ];
  const { pass_at_k } = summarize(trials, { agent: "nop", planned: 8, seconds: 1 });
  expect(pass_at_k).toEqual({ 1: 3 / 8, 2: expect.closeTo((5 / 6 + 1 / 2) / 2), 3: (1 + 3 / 4) / 2, 4: 1 });
});
