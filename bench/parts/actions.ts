import type { z } from "zod";
import { tools } from "../../src/tools/index.ts";
import { startGateway } from "../../test/fixtures/gateway.ts";
import { type Case, check, checkCovered, openWorkbench, sizes, type Workbench } from "../cases/case.ts";
import { fsCases } from "../cases/fs.ts";
import { gitCases } from "../cases/git.ts";
import { historyCases } from "../cases/history.ts";
import { programCases } from "../cases/programs.ts";
import { sandboxCases } from "../cases/sandbox.ts";
import type { Call } from "../client.ts";
import { failed, figure, type Timing, timeFor } from "../measure.ts";
import { startStdio, waysInto } from "../ways.ts";

const BUDGET_MS = 60;
const tables = [fsCases, programCases, gitCases, historyCases, sandboxCases];
const TERMINAL_FORMS = /^(args|stdin|tty|shell_name|run_in_background|bg_\w+)$/;

/** Every action of every tool, through every way in. `only` picks rows, and $BENCH_WAYS columns. */
export default async function (only: RegExp): Promise<void> {
  checkCovered(
    everyAction(),
    tables.flatMap((table) => Object.keys(table(sizes.small).cases)),
  );
  const profile = { tools: tools.map(({ name }) => name), delegate: { command: "wc -l" } };
  await using gateway = await startGateway({ config: { profiles: { default: profile } } });
  await using stdio = await startStdio(gateway);
  const served = await waysInto(gateway);
  const ways = Object.entries({ stdio: stdio.call, ...served }).filter(([way]) =>
    way.match(process.env.BENCH_WAYS ?? ""),
  );
  printRow(
    "p50 and p99 in ms",
    ways.map(([way]) => way),
  );

  for (const table of tables) {
    for (const [size, n] of Object.entries(sizes)) {
      const { setUp, cases } = table(n);
      const rows = Object.entries(cases).filter(
        ([name, { fixed }]) => (size === "small" || !fixed) && only.test(`${name} (${size})`),
      );
      if (rows.length === 0) continue;
      await using onServer = await openWorkbench(served["MCP 2025"] as Call);
      await using onStdio = await openWorkbench(stdio.call);
      const benchOf = (way: string): Workbench => (way === "stdio" ? onStdio : onServer);
      await Promise.all([...new Set(ways.map(([way]) => benchOf(way)))].map(setUp));
      for (const [name, one] of rows) {
        const cells: string[] = [];
        for (const [way, call] of ways) {
          if (way === "stdio" && one.needsHttp) cells.push("");
          else cells.push(cellOf(await timeCase(name, one, call, benchOf(way)).catch(failed)));
        }
        printRow(`${name} (${size})`, cells);
      }
    }
  }
}

function timeCase(name: string, { before, args, gives, after }: Case, call: Call, bench: Workbench): Promise<Timing> {
  const [tool = "", form] = name.replace(/,.*/, "").split(" ");
  const action = actionsOf(tool) && form;
  return timeFor(BUDGET_MS, (given: object) => call(tool, given), {
    async before() {
      if (before) await bench.sh(before);
      return { sandbox: bench.id, action, ...(typeof args === "function" ? await args(bench) : args) };
    },
    async after(result) {
      check(name, result, gives);
      await (typeof after === "string" ? bench.sh(after) : after?.(result, bench));
    },
  });
}

function everyAction(): string[] {
  return tools.flatMap(({ name, schema }) => {
    const forms = name === "terminal" ? Object.keys(schema.shape).filter((key) => TERMINAL_FORMS.test(key)) : [];
    return actionsOf(name)?.map((action) => `${name} ${action}`) ?? [name, ...forms.map((form) => `${name} ${form}`)];
  });
}

function actionsOf(tool: string): string[] | undefined {
  const action = tools.find(({ name }) => name === tool)?.schema.shape.action as z.ZodEnum | undefined;
  return action?.options.map(String);
}

function cellOf(timing?: Timing): string {
  return timing ? `${figure(timing.p50).padEnd(6)}${figure(timing.p99)}` : "FAILED";
}

function printRow(name: string, cells: string[]): void {
  console.log((name.padEnd(42) + cells.map((cell) => cell.padEnd(15)).join("")).trimEnd());
}
