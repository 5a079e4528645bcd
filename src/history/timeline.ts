import { type Blame, type Entry, identity } from "../wire/changes.ts";
import { BerthError } from "../wire/errors.ts";

/** An entry as it is stored. A file's contents have the key `blob`, or else its `sha256`. */
export type Stored = Entry & { blob?: string };

export interface Change {
  path: string;
  before?: Stored;
  after?: Stored;
}

/** Changes that have one cause. `start`: how the workspace was at first. `rebuild`: its container was replaced. */
export interface Step extends Omit<Blame, "cause"> {
  time: string;
  cause: Blame["cause"] | "start" | "rebuild";
  changes: Change[];
}

type Mark =
  /** The first state is stored whole. */
  | { mark: "started"; workspace: string }
  /** `call` began, or completed, the undoing of `target`. */
  | { mark: "undo" | "undone"; call: number; target: number }
  | { mark: "lost" | "rebuilt" }
  /** The changes of calls up to `after` are gone, and so are the states before that of the call `first`. */
  | { mark: "pruned"; after: number; first: number };

export type Line = Step | Mark;

/** All that has happened to one sandbox's files, in order. */
export class Timeline {
  readonly lines: Line[] = [];
  /** How things are now. */
  readonly tree = new Map<string, Stored>();
  /** Set once the first state is stored. */
  workspace?: string;
  pruned = { after: 0, first: 0 };
  /** Where the container was lost, until the workspace is rebuilt. */
  lostAt?: number;
  /** The latest call that had begun at the latest step. */
  after = 0;
  /** How many changes there are since the first state. */
  changeCount = 0;

  /** Fills in what each change replaces. */
  add(line: Line): void {
    this.lines.push(line);
    if (isStep(line)) {
      for (const change of line.changes) {
        change.before = this.tree.get(change.path);
        if (change.after) this.tree.set(change.path, change.after);
        else this.tree.delete(change.path);
      }
      this.after = Math.max(this.after, line.after);
      if (line.cause !== "start") this.changeCount += line.changes.length;
    } else if (line.mark === "started") this.workspace = line.workspace;
    else if (line.mark === "pruned") this.pruned = line;
    else if (line.mark === "lost") this.lostAt ??= this.lines.length - 1;
    else if (line.mark === "rebuilt") this.lostAt = undefined;
  }

  steps(from = 0, to?: number): Step[] {
    return this.lines.slice(from, to).filter(isStep);
  }

  stepsOf(call: number): Step[] {
    if (call > 0 && call <= this.pruned.after) throw prunedError(`the changes of call ${call}`, this.pruned.after + 1);
    return this.steps().filter((step) => step.call === call);
  }

  /** How many lines had been written when `call` had just ended. */
  endOf(call: number): number {
    if (call < this.pruned.first) throw prunedError(`the state after call ${call}`, this.pruned.first);
    const own = this.lines.findLastIndex((line) => isStep(line) && line.call === call);
    const earlier = (line: Line): boolean => isStep(line) && (line.cause === "start" || line.after < call);
    return (own >= 0 ? own : this.lines.findLastIndex(earlier)) + 1;
  }

  /** The tree as it was after so many lines. */
  treeAt(position: number): Map<string, Stored> {
    const tree = new Map(this.tree);
    for (const { path, before } of netChanges(this.steps(position))) {
      if (before) tree.set(path, before);
      else tree.delete(path);
    }
    return tree;
  }

  /** The latest call that changed files, and is neither an undo nor undone. */
  latestUndoable(): number | undefined {
    const passed = new Set<number>();
    const undone = new Set<number>();
    for (const line of this.lines.toReversed()) {
      if (!("target" in line)) continue;
      passed.add(line.call);
      if (line.mark === "undone" && !undone.has(line.call)) undone.add(line.target);
    }
    return this.steps()
      .map(({ call = 0 }) => call)
      .sort((a, b) => b - a)
      .find((call) => call > this.pruned.after && !passed.has(call) && !undone.has(call));
  }
}

export function isStep(line: Line): line is Step {
  return "changes" in line;
}

/** What the steps come to together, by path. */
export function netChanges(steps: Step[]): Change[] {
  const net = new Map<string, Change>();
  for (const { changes } of steps) {
    for (const change of changes) net.set(change.path, { ...change, before: (net.get(change.path) ?? change).before });
  }
  return [...net.values()].filter(({ before, after }) => identity(before) !== identity(after)).sort(byPath);
}

/** Parents come before their children. */
export function byPath({ path: a }: { path: string }, { path: b }: { path: string }): number {
  return a === "." || (a < b && b !== ".") ? -1 : 1;
}

export function blobOf(entry: Stored | undefined): string | undefined {
  return entry?.type === "file" ? (entry.blob ?? entry.sha256) : undefined;
}

export function prunedError(what: string, oldest: number): BerthError {
  return new BerthError("NOT_FOUND", `History has been pruned, and no longer holds ${what}. Nothing was changed.`, {
    hint: `It reaches back to call ${oldest}. The operator can raise max_history.`,
    pruned: true,
  });
}
