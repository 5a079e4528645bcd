import type { Blobs } from "./blobs.ts";
import { type ChangeSummary, describeChanges } from "./describe.ts";
import { patchOf } from "./patch.ts";
import type { Change } from "./timeline.ts";

/** Changes for a person to read: the first so many, each with its diff for as long as there is room. */
export interface Review {
  changes: (ChangeSummary & { diff?: string; truncated?: true })[];
  total_changes?: number;
}

/** Of an undo or a restore. */
export interface Preview extends Review {
  not_restored: string[];
  overlaps?: number[];
}

/** In characters. */
const LIST = 30_000;
const DIFFS = 300_000;
const ONE_DIFF = 60_000;

export async function review(changes: Change[], workspace: string, blobs: Blobs): Promise<Review> {
  const reviewed: Review = describeChanges(changes, workspace, LIST);
  let left = DIFFS;
  for (const [index, shown] of reviewed.changes.entries()) {
    if (left <= 0) {
      if (shown.type !== "folder") shown.truncated = true;
      continue;
    }
    for await (const diff of patchOf(changes.slice(index, index + 1), blobs)) {
      if (diff.length > ONE_DIFF) shown.truncated = true;
      shown.diff = diff.slice(0, ONE_DIFF);
      left -= shown.diff.length;
    }
  }
  return reviewed;
}
