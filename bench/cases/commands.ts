import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { task } from "../../test/evals/suite.ts";
import { hello } from "../client.ts";
import type { Gateway } from "../ways.ts";
import type { Workbench } from "./case.ts";
import { makePast } from "./history.ts";
import { fresh, printText } from "./inputs.ts";

/** One use of `berth`. Its name is the command, and any words after a comma. */
export interface CommandCase {
  /** Also gets ready for the run, which is not timed. */
  args?(): string[] | Promise<string[]>;
  stdin?: string;
  env?: object;
  prints: RegExp;
  /** It runs until it is stopped. */
  lasts?: boolean;
  /** The input's size means nothing to it. */
  fixed?: boolean;
}

const rpc = (message: object): string => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;
const initialize = rpc({ id: 1, method: "initialize", params: hello });

export function commandCases(
  n: number,
  { gateway, sandbox, folder }: { gateway: Gateway; sandbox: Workbench; folder: string },
): { setUp(): Promise<void>; cases: Record<string, CommandCase> } {
  const { id, sh, call } = sandbox;
  const here = (name: string): string => join(folder, name);
  const withId =
    (...rest: string[]) =>
    (): string[] => [id, ...rest];
  const after =
    (command: string, ...rest: string[]) =>
    (): Promise<string[]> =>
      sh(command).then(withId(...rest));
  const lastStep = new RegExp(`"call":${n + 3}\\b`);

  return {
    async setUp() {
      await makePast(sandbox, n);
      for (const name of ["tree", "text"]) await gateway.cli(["cp", `${id}:${name}`, here(name)]);
      for (const [name, content] of Object.entries(task())) {
        mkdirSync(dirname(here(`task/${name}`)), { recursive: true });
        writeFileSync(here(`task/${name}`), content);
      }
    },
    cases: {
      serve: {
        env: { BERTH_DATA_DIR: here("data"), BERTH_PORT: "0", BERTH_CONFIG: join(gateway.dataDir, "berth.yaml") },
        prints: /Berth serves MCP/,
        lasts: true,
        fixed: true,
      },
      stdio: { stdin: initialize, prints: /serverInfo/, lasts: true, fixed: true },
      "stdio, to a first result": {
        stdin:
          initialize +
          rpc({ id: 2, method: "tools/call", params: { name: "terminal", arguments: { command: "echo hi" } } }),
        prints: /"exit_code":0/,
        lasts: true,
        fixed: true,
      },
      doctor: { prints: /^ok +gateway/m, fixed: true },
      "images build": { prints: /^Ready/m, fixed: true },
      "client-config": { prints: /Bearer/, fixed: true },
      call: { args: () => ["terminal", '{"command": "echo hi"}', "-s", id], prints: /"hi\\n"/, fixed: true },
      ls: { args: () => ["--json"], prints: new RegExp(id), fixed: true },
      shell: { args: withId("-c", printText(10 * n)), prints: new RegExp(`value_${10 * n} `) },
      forward: { args: withId("0:8000"), prints: /^Forwarding/, lasts: true, fixed: true },
      "token create": { args: () => ["--json"], prints: /"token"/, fixed: true },
      "token list": { prints: /tok_/, fixed: true },
      "token revoke": { args: async () => [(await gateway.newToken("default")).id], prints: /^Revoked/, fixed: true },
      "audit log": { args: withId("--json"), prints: lastStep },
      "audit follow": { args: withId("--json", "--last", "1"), prints: /"hash"/, lasts: true },
      "audit verify": { args: withId(), prints: /^ok/ },
      "audit diff": { args: withId(), prints: /\+value_1 / },
      "audit export": { args: withId(), prints: lastStep },
      "audit export, the workspace": { args: withId("--format", "workspace"), prints: /tree\/0\/9\.txt/ },
      "audit undo": { args: after("rm -r tree"), prints: /^Undid/m },
      "audit restore": { args: after("touch note", "2"), prints: /deleted +\S*note/ },
      "cp, a file in": { args: () => [here("text"), `${id}:${fresh()}`, "--json"], prints: /"size"/ },
      "cp, a file out": { args: () => [`${id}:text`, "-"], prints: new RegExp(`value_${10 * n} `) },
      "cp, a folder out": { args: () => [`${id}:tree`, here(fresh()), "--json"], prints: /"size"/ },
      "cp, a folder in": { args: () => [here("tree"), `${id}:${fresh()}`, "--json"], prints: /"size"/ },
      stop: { args: after("true"), prints: /stopped/, fixed: true },
      rm: {
        args: async () => [String((await call("sandbox", { action: "create" })).sandbox)],
        prints: /destroyed/,
        fixed: true,
      },
      eval: {
        args: () => [here("task"), "--agent", "oracle", "--min-pass", "1", "--out", here(fresh())],
        prints: /^Report/m,
        fixed: true,
      },
    },
  };
}
