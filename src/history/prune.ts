import { MAX_ENTRIES } from "../wire/changes.ts";
import type { Store } from "./store.ts";
import { blobOf, isStep, type Line, type Step } from "./timeline.ts";

/** A timeline is held in memory, so it has a bound of its own. Pruning halves it. */
export const MAX_CHANGES = 200_000;
const BYTES_PER_CHANGE = 200;
/** Copying all that stays is not worth it for less than this share. */
const MIN_GAIN = 0.05;
const MAX_STEP = 1000;

/**
 * Frees about `bytes` by folding the oldest steps into the first state. The present stays, and so does what it takes to
 * undo the calls from `keep` on. The guest may go on reporting meanwhile.
 */
export async function prunePast(store: Store, bytes: number, keep: number): Promise<void> {
  const { timeline, blobs } = store;
  const { lines, workspace } = timeline;
  if (!workspace || timeline.lostAt !== undefined) return;
  const live = new Set<string>();
  const weigh = (key: string | undefined): number => BYTES_PER_CHANGE + (key ? blobs.mark(key, live) : 0);
  let size = 0;
  for (const key of [...blobs.pinned, ...[...timeline.tree.values()].map(blobOf)]) size += weigh(key);

  const kept = lines.findIndex((line) => isStep(line) && (line.call ?? 0) >= keep);
  let cut = lines.length;
  for (let count = 0; cut > 0; cut--) {
    const line = lines[cut - 1] as Line;
    if (!isStep(line)) continue;
    if (line.cause === "start") break;
    const known = live.size;
    const weight = line.changes.reduce((sum, { before }) => sum + weigh(blobOf(before)), 0);
    count += line.changes.length;
    // A call that deletes a full workspace and fills it again makes no more than this.
    const mayGo = kept < 0 || cut <= kept || count > 2 * MAX_ENTRIES;
    if (mayGo && (size + weight > store.size - bytes || count > MAX_CHANGES / 2)) {
      for (const key of [...live].slice(known)) live.delete(key);
      break;
    }
    size += weight;
  }
  if (size > store.size * (1 - MIN_GAIN) && timeline.changeCount <= MAX_CHANGES) return;

  const changes = [...timeline.treeAt(cut)].map(([path, after]) => ({ path, after }));
  const start = Array.from({ length: Math.ceil(changes.length / MAX_STEP) }, (_, index): Step => {
    const part = changes.slice(index * MAX_STEP, (index + 1) * MAX_STEP);
    return { time: new Date().toISOString(), cause: "start", after: 0, changes: part };
  });
  const later = lines.slice(cut).filter((line) => isStep(line) || line.mark !== "started");
  store.rewrite([prunedMark(store, cut), ...start, { mark: "started", workspace }, ...later]);
  await blobs.compact(live);
}

/** Keeps only the fact that there was a history. Only while no guest reports. */
export async function pruneAll(store: Store, calls: number): Promise<void> {
  // A rebuild that has been promised would otherwise give an empty workspace, with no word of it.
  if (store.timeline.lostAt !== undefined) return;
  store.rewrite([{ mark: "pruned", after: calls, first: calls + 1 }]);
  await store.blobs.compact(new Set());
}

function prunedMark({ timeline }: Store, cut: number): Line {
  const last = timeline.steps(0, cut).findLast(({ cause }) => cause !== "start");
  if (!last) return { ...timeline.pruned, mark: "pruned" };
  return { mark: "pruned", after: last.after, first: last.call === last.after ? last.after : last.after + 1 };
}
