import { dirname } from "node:path/posix";
import { identity, lastingReasons, type NotRestored, unkeptReasons } from "../wire/changes.ts";
import { byPath, type Change, netChanges, type Step, type Stored, type Timeline } from "./timeline.ts";

/** How to get from the present to a wanted state. */
export interface Plan {
  /** `before` is what is there now. Parents come first. */
  changes: Change[];
  /** What stays as it is, and why. */
  left: NotRestored[];
  /** The paths on whose account nothing may be done. */
  conflicts: string[];
}

type Wanted = Map<string, Stored | undefined>;

/** Takes back one call's steps. A path that is back already is no conflict, so an undo that was cut off can be rerun. */
export function planUndo({ tree }: Timeline, steps: Step[]): Plan {
  const changes = netChanges(steps);
  const { blocked, ...plan } = planFor(tree, new Map(changes.map(({ path, before }) => [path, before])));
  const changedAgain = changes.filter((change) => !isOnTheWayBack(change, tree.get(change.path)));
  const conflicts = new Set([...changedAgain.map(({ path }) => path), ...changedBetween(steps), ...blocked]);
  return { ...plan, conflicts: [...conflicts] };
}

/** Goes back to how things were after `position` lines. Outside the workspace, that covers only what calls did. */
export function planRestore(timeline: Timeline, position: number, onMount: (path: string) => boolean): Plan {
  const later = timeline.steps(position);
  const wanted: Wanted = new Map();
  for (const [path, entry] of timeline.tree) if (entry.type === "unkept" && !isAbsolute(path)) wanted.set(path, entry);
  const byOthers = new Set<string>();
  for (const { cause, changes } of later.toReversed()) {
    for (const { path, before } of changes) {
      if (cause === "call" || !isAbsolute(path)) wanted.set(path, before);
      if (cause === "outside" || (cause === "found" && before)) byOthers.add(path);
    }
  }
  const { changes, left } = planFor(timeline.tree, wanted);
  return {
    changes,
    left,
    conflicts: changes.map(({ path }) => path).filter((path) => byOthers.has(path) && onMount(path)),
  };
}

/** Makes the workspace hold just `state`, except on mounts. */
export function planBuild(
  tree: Map<string, Stored>,
  state: Map<string, Stored>,
  onMount: (path: string) => boolean,
): Plan {
  const paths = [...new Set([...tree.keys(), ...state.keys()])].filter((path) => !isAbsolute(path) && !onMount(path));
  const { changes, left } = planFor(tree, new Map(paths.map((path) => [path, state.get(path)])));
  return { changes, left, conflicts: [] };
}

export function isAbsolute(path: string): boolean {
  return path.startsWith("/");
}

/** `blocked` are the paths that cannot be put back because of what stays above or below them. */
function planFor(tree: Map<string, Stored>, wanted: Wanted): Omit<Plan, "conflicts"> & { blocked: string[] } {
  const left: NotRestored[] = [];
  const blocked: string[] = [];
  const planned = new Map<string, Change>();
  for (const [path, after] of wanted) {
    const before = tree.get(path);
    const unkept = [before, after].find((entry) => entry?.type === "unkept");
    if (unkept) left.push({ path, reason: unkeptReasons[unkept.reason] });
    else if (identity(before) !== identity(after)) planned.set(path, { path, before, after });
  }

  const needed = foldersInUse(tree, planned);
  const changes: Change[] = [];
  for (const change of [...planned.values()].sort(byPath)) {
    const { path, before, after } = change;
    const parent = dirname(path);
    const above = planned.has(parent) ? planned.get(parent)?.after : tree.get(parent);
    const hasFolder = path === "." || above?.type === "folder" || (isAbsolute(path) && !above && !wanted.has(parent));
    const inTheWay = before?.type === "folder" && after?.type !== "folder" && needed.has(path);
    if (inTheWay || (after && !hasFolder)) {
      planned.delete(path);
      left.push({ path, reason: inTheWay ? lastingReasons.holdsFiles : lastingReasons.noFolder });
      if (after && above?.type !== "unkept") blocked.push(path);
    } else changes.push(change);
  }
  return { changes, left: left.sort(byPath), blocked };
}

/** Whether `now` is how a change left its path, how it found it, or what an undo passes through between the two. */
function isOnTheWayBack({ before, after }: Change, now: Stored | undefined): boolean {
  if (before?.type === "unkept" || after?.type === "unkept") return true;
  const stages = [after, before];
  if ((before?.type === "folder") !== (after?.type === "folder")) stages.push(undefined);
  for (const end of [before, after]) if (end?.type === "folder") stages.push({ ...end, mode: end.mode | 0o700 });
  return stages.some((stage) => identity(stage) === identity(now));
}

/** The folders that are to go, but hold something that stays. */
function foldersInUse(tree: Map<string, Stored>, planned: Map<string, Change>): Set<string> {
  const inUse = new Set<string>();
  if (![...planned.values()].some(({ before }) => before?.type === "folder")) return inUse;
  for (const path of tree.keys()) {
    if (planned.has(path) && !planned.get(path)?.after) continue;
    for (let folder = dirname(path); !inUse.has(folder); folder = dirname(folder)) inUse.add(folder);
  }
  return inUse;
}

/** The paths that something else changed between two of the steps. */
function changedBetween(steps: Step[]): string[] {
  const last = new Map<string, string>();
  return steps.flatMap(({ changes }) =>
    changes.flatMap(({ path, before, after }) => {
      const followsOn = (last.get(path) ?? identity(before)) === identity(before);
      last.set(path, identity(after));
      return followsOn ? [] : [path];
    }),
  );
}
