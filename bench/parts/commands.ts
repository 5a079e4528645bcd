import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { berth, CLI, startGateway } from "../../test/fixtures/gateway.ts";
import { check, checkCovered, openWorkbench, sizes } from "../cases/case.ts";
import { type CommandCase, commandCases } from "../cases/commands.ts";
import { connect } from "../client.ts";
import { failed, report, timeFor } from "../measure.ts";
import type { Gateway } from "../ways.ts";

const BUDGET_MS = 300;

/** Every command of `berth`, from the start of its process. */
export default async function (only: RegExp): Promise<void> {
  await using gateway = await startGateway();
  const { call } = await connect(gateway);
  const commands = await everyCommand();
  report("baseline: `node -e 0`", await timeFor(BUDGET_MS, () => execFileSync(process.execPath, ["-e", "0"])));

  for (const [size, n] of Object.entries(sizes)) {
    await using sandbox = await openWorkbench(call);
    const folder = mkdtempSync(join(gateway.dataDir, "files-"));
    const { setUp, cases } = commandCases(n, { gateway, sandbox, folder });
    checkCovered(commands, Object.keys(cases));
    await setUp();
    for (const [name, one] of Object.entries(cases)) {
      if ((size !== "small" && one.fixed) || !only.test(`${name} (${size})`)) continue;
      const timing = await timeFor(BUDGET_MS, (args: string[]) => run(gateway, args, one), {
        before: async () => [...name.replace(/,.*/, "").split(" "), ...((await one.args?.()) ?? [])],
        after: ({ output, end }) => end().then(() => check(name, { output }, { output: one.prints })),
      }).catch(failed);
      report(`berth ${name} (${size})`, timing);
    }
  }
}

/** Until the command ends or, if it `lasts`, until it has printed what it should. */
async function run(
  gateway: Gateway,
  args: string[],
  { prints, lasts, stdin = "", env }: CommandCase,
): Promise<{ output: string; end(): Promise<unknown> }> {
  const child = spawn(process.execPath, [CLI, ...args], { env: { ...process.env, ...gateway.env, ...env } });
  const closed = once(child, "close");
  let output = "";
  const printed = new Promise<void>((resolve) => {
    const hear = (chunk: Buffer): void => {
      output += chunk;
      if (lasts && prints.test(output)) resolve();
    };
    for (const stream of [child.stdout, child.stderr]) stream.on("data", hear);
  });
  child.stdin[lasts ? "write" : "end"](stdin);
  await Promise.race([closed, printed]);
  if (child.exitCode) throw new Error(`berth ${args.join(" ")} exited with ${child.exitCode}: ${output.slice(-1000)}`);
  return { output, end: () => Promise.all([closed, child.kill()]) };
}

/** As `--help` lists them. */
async function everyCommand(parent: string[] = []): Promise<string[]> {
  const { stdout } = await berth([...parent, "--help"]);
  const listed = /^Commands:\n((?: .*\n)+)/m.exec(stdout)?.[1] ?? "";
  const found: string[] = [];
  for (const [, name = "", usage] of listed.matchAll(/^ {2}(?!help)([\w-]+)( \S)?/gm)) {
    found.push(...(usage ? [[...parent, name].join(" ")] : await everyCommand([...parent, name])));
  }
  return found.length > 0 ? found : [parent.join(" ")];
}
