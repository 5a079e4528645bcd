import { lastingReasons, type NotRestored } from "../wire/changes.ts";
import { BerthError } from "../wire/errors.ts";
import type { Guest } from "../wire/guest.ts";
import type { ToolOutput } from "../wire/output.ts";
import { describeChanges, describePaths, explainLeft, nameSome, overlapsOf } from "./describe.ts";
import type { History } from "./history.ts";
import { isAbsolute, type Plan, planRestore, planUndo } from "./plan.ts";
import { putBack } from "./put-back.ts";
import type { Store } from "./store.ts";
import { blobOf, prunedError, type Step, type Timeline } from "./timeline.ts";

/** An undo or a restore, which is itself the call `call`. */
export interface Revert {
  history: History;
  guest: Guest;
  call: number;
}

/** Takes back what one call changed, and nothing else. */
export function undo(revert: Revert, named?: number): Promise<ToolOutput> {
  const { history, guest, call } = revert;
  return history.reading(async (store) => {
    await history.sync(guest);
    const { timeline } = store;
    const target = named ?? timeline.latestUndoable();
    if (target === undefined) {
      if (timeline.pruned.after > 0) throw prunedError("a call to undo", timeline.pruned.after + 1);
      throw new BerthError("NOT_FOUND", "No call is left that changed files.", {
        hint: "list shows each call's changes.",
      });
    }
    const steps = timeline.stepsOf(target);
    await syncOutside(revert, steps);
    const plan = safeUndo(store, target);
    store.add({ mark: "undo", call, target });
    const output = await carryOut(revert, store, plan);
    if (!output.error) store.add({ mark: "undone", call, target });

    const { overlaps } = overlapsOf(steps);
    const byNoCall = changedByNoCall(timeline, target);
    const notices = [
      steps.length === 0 && `Call ${target} changed no file that history keeps.`,
      named === undefined &&
        changedOnlyGitIndex(steps) &&
        `Call ${target} changed only git's index, as even \`git status\` does. Undo again to go further back.`,
      overlaps && `Call ${overlaps.join(", ")} ran at the same time, and may have made some of these changes.`,
      byNoCall.length > 0 && "Changes made outside any call, as by a command that went on as a task, stay.",
      byNoCall.length > 0 && !byNoCall.some(history.onMount) && "restore takes those back too.",
      output.notice,
    ];
    return { undone: target, ...output, notice: notices.filter(Boolean).join(" ") || undefined };
  });
}

/** Brings back the workspace as it was right after the call `target`. Only `force` reverts a user's edit on a mount. */
export function restore(revert: Revert, target: number, force = false): Promise<ToolOutput> {
  const { history, guest } = revert;
  return history.reading(async (store) => {
    await history.sync(guest);
    const { timeline } = store;
    await syncOutside(revert, timeline.steps(timeline.endOf(target)));
    const plan = safeRestore(store, target, (path) => !force && history.onMount(path));
    return { restored: target, ...(await carryOut(revert, store, plan)) };
  });
}

/** What undoing `target` would do. Throws if it would be refused. */
export function safeUndo(store: Store, target: number): Plan {
  const plan = planUndo(store.timeline, store.timeline.stepsOf(target));
  const conflicts = new Set(plan.conflicts);
  const byNoCall = changedByNoCall(store.timeline, target).some((path) => conflicts.has(path));
  refuseIfUnsafe(store, plan, (paths) => ({
    message: `Call ${target} cannot be undone, because of later changes to ${paths}.`,
    hint: byNoCall
      ? `Some were made outside any call, by the user or a background process. To keep them, see diff with call: ${target}, and edit the files back.`
      : "Undo the later calls first, or use restore to go back past them all. list shows what changed each file.",
  }));
  return plan;
}

export function safeRestore(store: Store, target: number, onMount: (path: string) => boolean): Plan {
  const plan = planRestore(store.timeline, store.timeline.endOf(target), onMount);
  refuseIfUnsafe(store, plan, (paths) => ({
    message: `Restoring would revert changes made outside any call, in a folder of the host: ${paths}.`,
    hint: "They may be the user's own. Undo single calls instead, which leaves them alone, or ask the user to run `berth audit restore --force`.",
  }));
  return plan;
}

function changedByNoCall(timeline: Timeline, since: number): string[] {
  const steps = timeline.steps().filter(({ cause, after }) => cause === "outside" && after >= since);
  return steps.flatMap(({ changes }) => changes.map(({ path }) => path));
}

function changedOnlyGitIndex(steps: Step[]): boolean {
  return steps.every(({ changes }) => changes.every(({ path }) => /(^|\/)\.git\/index$/.test(path)));
}

/** Nothing watches the paths outside the workspace, so they are looked at when they are about to be overwritten. */
async function syncOutside({ history, guest }: Revert, steps: Step[]): Promise<void> {
  const paths = steps.flatMap(({ call, changes }) => (call ? changes.map(({ path }) => path).filter(isAbsolute) : []));
  if (paths.length > 0) await history.sync(guest, [...new Set(paths)].sort());
}

function refuseIfUnsafe(
  { timeline: { workspace = "/" }, blobs }: Store,
  { changes, conflicts }: Plan,
  explain: (paths: string) => { message: string; hint: string },
): void {
  if (conflicts.length > 0) {
    const { message, hint } = explain(nameSome(conflicts, workspace));
    const paths = describePaths(conflicts, workspace);
    throw new BerthError("CONFLICT", `${message} Nothing was changed.`, { hint, paths });
  }
  const missing = changes.filter(({ before, after }) =>
    [before, after].map(blobOf).some((key) => key && !blobs.has(key)),
  );
  if (missing.length === 0) return;
  const paths = nameSome(
    missing.map(({ path }) => path),
    workspace,
  );
  throw new BerthError("NOT_FOUND", `History no longer holds the contents of ${paths}. Nothing was changed.`);
}

async function carryOut({ guest, call }: Revert, store: Store, plan: Plan): Promise<ToolOutput> {
  const { workspace = "/" } = store.timeline;
  const refused = await putBack(guest, plan.changes, store.blobs, call);
  const refusedPaths = new Set(refused.map(({ path }) => path));
  const done = plan.changes.filter(({ path }) => !refusedPaths.has(path));
  const failed = refused.filter((one) => !isUnforeseeable(one));
  const kept = [...plan.left, ...refused.filter(isUnforeseeable)];
  const left = [...failed, ...kept].map(({ path }) => path);
  const output = {
    ...describeChanges(done, workspace, 10_000),
    not_restored: describePaths(left, workspace),
    notice: kept.length > 0 ? `Not restored: ${explainLeft(kept, workspace)}` : undefined,
  };
  if (failed.length === 0) return output;
  const message = `Some files could not be put back. ${explainLeft(failed, workspace)}`;
  return { ...output, error: { code: "UNAVAILABLE", message, hint: "Nothing is lost. Mend that, and run it again." } };
}

/** Outside the workspace, the plan knows neither what lies beside a path nor what lies above it. */
function isUnforeseeable({ path, reason }: NotRestored): boolean {
  return isAbsolute(path) && Object.values(lastingReasons).includes(reason);
}
