import type { Table, Workbench } from "./case.ts";
import { fresh, makeTree, printText } from "./inputs.ts";

/** A past of `n` calls, of which the second made `n` files and a text. */
export async function makePast({ sh, call }: Workbench, n: number): Promise<void> {
  await sh(`${makeTree(n)}; ${printText(10 * n)} > text`);
  for (let step = 0; step < n; step++) await call("fs", { action: "write", path: "note", content: `${fresh()}\n` });
}

export const historyCases: Table = (n) => ({
  setUp: (sandbox) => makePast(sandbox, n),
  cases: {
    "history list": { gives: { calls: /"tool"/ } },
    "history show": { args: { call: 2 }, gives: { tool: "terminal", changes: /added/ } },
    "history diff": { args: { call: 4 }, gives: { diff: /\+fresh_/ } },
    "history diff, since the start": { gives: { diff: /^diff/ } },
    "history undo": { before: "echo more >> text", gives: { changes: /text/ }, after: "! grep -qx more text" },
    "history undo, of many files": { before: "rm -r tree", gives: { changes: /tree/ }, after: "test -f tree/0/9.txt" },
    "history restore": { before: "touch note", args: { call: 2 }, gives: { changes: /note/ }, after: "test ! -e note" },
  },
});
