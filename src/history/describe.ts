import { resolve } from "node:path/posix";
import type { NotRestored } from "../wire/changes.ts";
import type { Change, Step } from "./timeline.ts";

export interface ChangeSummary {
  path: string;
  change: "added" | "modified" | "deleted";
  /** Left out for a file whose contents are kept. */
  type?: "folder" | "link" | "unkept";
}

/** Changes as results and events show them: the first few, within `budget` characters, and then how many there are. */
export function describeChanges(
  changes: Change[],
  workspace: string,
  budget = Number.POSITIVE_INFINITY,
): { changes: ChangeSummary[]; total_changes?: number } {
  const shown = within(budget, changes, ({ path, before, after }): ChangeSummary => {
    const type = (after ?? before)?.type;
    const change = before ? (after ? "modified" : "deleted") : "added";
    return { path: resolve(workspace, path), change, type: type === "file" ? undefined : type };
  });
  return { changes: shown, total_changes: shown.length < changes.length ? changes.length : undefined };
}

export function describePaths(paths: string[], workspace: string): string[] {
  return within(8000, paths, (path) => resolve(workspace, path));
}

/** The other calls that may have made some of these changes. */
export function overlapsOf(steps: Step[]): { overlaps?: number[] } {
  const overlaps = [...new Set(steps.flatMap((step) => step.overlaps ?? []))];
  return overlaps.length > 0 ? { overlaps } : {};
}

/** Names a few paths for each reason. */
export function explainLeft(left: NotRestored[], workspace: string): string {
  const reasons = [...new Set(left.map(({ reason }) => reason))].slice(0, 5);
  const sentences = reasons.map((reason) => {
    const paths = left.flatMap((item) => (item.reason === reason ? [item.path] : []));
    return `${nameSome(paths, workspace)}: ${reason}.`;
  });
  return sentences.join(" ");
}

export function nameSome(paths: string[], workspace: string): string {
  const named = paths.slice(0, 3).map((path) => resolve(workspace, path).slice(-200));
  return named.join(", ") + (paths.length > 3 ? ` and ${paths.length - 3} more` : "");
}

/** The first items whose descriptions fit in `budget` characters of JSON. */
export function within<Item, Shown>(budget: number, items: Iterable<Item>, describe: (item: Item) => Shown): Shown[] {
  const shown: Shown[] = [];
  let left = budget;
  for (const item of items) {
    const description = describe(item);
    left -= JSON.stringify(description).length + 1;
    if (left < 0) break;
    shown.push(description);
  }
  return shown;
}
