import { resolve } from "node:path/posix";
import { z } from "zod";
import { listCalls, noSuchCall, showCall } from "../history/calls.ts";
import { describeChanges } from "../history/describe.ts";
import { changesIn, patchOf } from "../history/patch.ts";
import { restore, undo } from "../history/revert.ts";
import type { Store } from "../history/store.ts";
import { BerthError } from "../wire/errors.ts";
import type { ToolOutput } from "../wire/output.ts";
import type { ToolCall, ToolSpec } from "./tool.ts";

const number = z.int().min(0).optional();
const schema = z.object({
  action: z.enum(["list", "show", "diff", "undo", "restore"]),
  call: number.describe("The `call` of an earlier result"),
  from: number,
  to: number,
  path: z.string().min(1).optional(),
});

type Args = z.infer<typeof schema>;

const takes: Record<Args["action"], [required: (keyof Args)[], optional: (keyof Args)[]]> = {
  list: [[], ["to"]],
  show: [["call"], []],
  diff: [[], ["call", "from", "to", "path"]],
  undo: [[], ["call"]],
  restore: [["call"], []],
};

export const historyTool: ToolSpec<Args> = {
  name: "history",
  description: `See and take back changes to the workspace, whichever tool or process made them (rm -rf and .git too).
list(to?): the latest calls, and the files each changed
show(call): its arguments, result and changes
diff(call, or from? and to?; path?): a patch
undo(call?): reverts that call alone; by default the latest that changed files. CONFLICT if a file changed again since. What a task changes after its call has answered needs restore
restore(call): the workspace as it was right after it; 0 is the start
Both can be undone in turn. node_modules, .venv, __pycache__ and files over 100 MiB are not kept, and never deleted.`,
  annotations: { title: "History and undo", readOnlyHint: false, destructiveHint: true, openWorldHint: false },
  schema,
  usage: ({ action = "list" }) => ({
    label: `history ${action}`,
    required: takes[action][0],
    optional: takes[action][1],
  }),
  changesFiles: ({ action }) => action === "undo" || action === "restore",
  run,
};

/** For a person, through the API: a model would take `force` for the way past any CONFLICT. */
export const forcedRestore: ToolSpec<Args> = {
  ...historyTool,
  schema: schema.extend({ force: z.literal(true) }),
  usage: () => ({ label: "history restore", required: ["call", "force"], optional: [] }),
};

async function run(args: Args & { force?: boolean }, { sandbox, number }: ToolCall): Promise<ToolOutput> {
  const { action, call, from, to } = args;
  const { history } = sandbox;
  if (!history) throw new BerthError("UNAVAILABLE", "No history is kept: the configuration has `audit: false`.");
  const future = [call, from, action === "list" ? 0 : to].find((named) => named !== undefined && named >= number);
  if (future !== undefined) throw noSuchCall(future);
  if (call === 0 && action !== "restore") throw noSuchCall(0);

  const guest = await sandbox.guest();
  if (action === "undo") return undo({ history, guest, call: number }, call);
  if (action === "restore") return restore({ history, guest, call: number }, call ?? 0, args.force);
  await history.sync(guest);
  const budget = sandbox.profile.limits.max_output;
  return history.reading((store) => {
    const source = { place: sandbox.log.place, timeline: store.timeline, budget };
    const path = args.path && resolve(sandbox.record.cwd ?? sandbox.profile.workspace, args.path);
    if (action === "diff") return diff(store, { ...args, path }, budget);
    return action === "show" ? showCall(source, call ?? 0) : listCalls(source, Math.min(to ?? number, number - 1));
  });
}

async function diff({ timeline, blobs }: Store, args: Args, budget: number): Promise<ToolOutput> {
  const changes = changesIn(timeline, args);
  const described = describeChanges(changes, timeline.workspace ?? "/", budget / 4);
  const room = budget - JSON.stringify(described).length;
  let text = "";
  for await (const piece of patchOf(changes, blobs)) {
    text += piece;
    if (text.length <= room) continue;
    const notice = "The diff is cut short. Pass `path` to see one file or folder.";
    return { ...described, diff: text.slice(0, text.lastIndexOf("\n", room - 1) + 1), truncated: true, notice };
  }
  const notice = args.path && changes.length === 0 ? `Nothing at or below ${args.path} changed.` : undefined;
  return { ...described, diff: text, notice };
}
