import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Call, Result } from "../client.ts";

/** One use of a tool. Its name is the tool, its action or form, and any words after a comma: "fs read, last page". */
export interface Case {
  /** Shell code to run before each call. Only the call is timed. */
  before?: string;
  args?: object | ((sandbox: Workbench) => object | Promise<object>);
  /** Fields that the result must have. A pattern is matched against the field's text or JSON. */
  gives: Result;
  /** Checks what the call did, and tidies up. As shell code, it must exit with 0. */
  after?: string | ((result: Result, sandbox: Workbench) => unknown);
  /** The input's size means nothing to it, so it runs only on the small one. */
  fixed?: boolean;
  /** It hands out a URL, which `berth stdio` has none of. */
  needsHttp?: boolean;
}

/** Cases that share a sandbox, for an input of size `n`. */
export type Table = (n: number) => {
  setUp(sandbox: Workbench): Promise<unknown>;
  cases: Record<string, Case>;
};

/** The small input has 10 files and texts of 100 lines; the large one, 1,000 and 10,000 times $BENCH_SCALE. */
export const sizes = { small: 10, large: 1000 * Number(process.env.BENCH_SCALE ?? 1) };

export interface Workbench {
  id: string;
  call: Call;
  /** Runs shell code, and waits until the history has stored its changes. */
  sh(command: string): Promise<Result>;
}

export async function openWorkbench(through: Call): Promise<Workbench & AsyncDisposable> {
  // Named, since over stdio any other is removed when it stops.
  const id = String((await through("sandbox", { action: "create", name: `bench-${randomUUID()}` })).sandbox);
  const call: Call = (tool, args) => through(tool, { sandbox: id, ...args });
  return {
    id,
    call,
    async sh(command) {
      const result = await call("terminal", { command: `set -e; ${command}`, wait_seconds: 50 });
      check(command, result, { exit_code: 0 });
      await call("terminal", { command: "true" });
      return result;
    },
    [Symbol.asyncDispose]: async () => void (await call("sandbox", { action: "destroy" })),
  };
}

export function check(name: string, result: object, gives: Result): void {
  for (const [key, wanted] of Object.entries(gives)) {
    const value = (result as Result)[key];
    const text = typeof value === "string" ? value : (JSON.stringify(value) ?? "");
    if (wanted instanceof RegExp ? wanted.test(text) : isDeepStrictEqual(value, wanted)) continue;
    throw new Error(`${name}: \`${key}\` should be ${wanted}, in ${JSON.stringify(result).slice(0, 1000)}`);
  }
}

/** Throws unless each of `all` is the start of a case's name. */
export function checkCovered(all: string[], names: string[]): void {
  const missing = all.filter((one) => !names.some((name) => name === one || name.startsWith(`${one},`)));
  if (missing.length > 0) throw new Error(`The bench has no case for: ${missing.join("; ")}.`);
}
