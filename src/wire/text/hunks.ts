import { lineAt, splitLines, terminatorOf } from "./lines.ts";

/** A run of lines that both texts have, or only one. Each line has its end. */
export interface Run {
  sign: " " | "-" | "+";
  lines: string[];
}

export interface Hunk {
  /** How many lines lie before it, in each text. */
  oldStart: number;
  newStart: number;
  runs: Run[];
}

export interface Comparison {
  hunks: Hunk[];
  /** False if the search was cut short: the hunks are still right, but longer than they need be. */
  minimal: boolean;
}

export const MAX_LINES = 600_000;
const SEARCH_MS = 3000;

/** Compares two texts by line. Gives nothing if the parts that differ span over `MAX_LINES` together. */
export async function compareLines(before: string, after: string, context: number): Promise<Comparison | undefined> {
  if (before === after) return { hunks: [], minimal: true };
  const terminator = terminatorOf(before) === terminatorOf(after) ? terminatorOf(before) : "\n";
  const { head, tail } = sharedEnds(before, after, terminator, context);
  const middles = [before, after].map((text) => text.slice(head, text.length - tail));
  if (middles.reduce((sum, text) => sum + lineAt(text, text.length, terminator), 0) > MAX_LINES) return undefined;
  const [old = [], fresh = []] = middles.map((text) => splitLines(text, terminator));
  const coarse: Run[] = [
    { sign: "-", lines: old },
    { sign: "+", lines: fresh },
  ];
  // A file that was added or deleted needs no search.
  const runs =
    old.length > 0 && fresh.length > 0 ? await findRuns(old, fresh) : coarse.filter(({ lines }) => lines.length > 0);
  return { hunks: group(runs ?? coarse, lineAt(before, head, terminator) - 1, context), minimal: runs !== undefined };
}

export function countLines(runs: Run[], signs: string): number {
  return runs.reduce((sum, { sign, lines }) => sum + (signs.includes(sign) ? lines.length : 0), 0);
}

async function findRuns(old: string[], fresh: string[]): Promise<Run[] | undefined> {
  const { diffArrays } = await import("diff/lib/diff/array.js");
  // Most are over at once. With a callback the search is slower, but gives way to other calls as it goes.
  const parts =
    (old.length + fresh.length < 20_000 ? diffArrays(old, fresh, { timeout: 5 }) : undefined) ??
    (await new Promise<ReturnType<typeof diffArrays<string>> | undefined>((callback) => {
      diffArrays(old, fresh, { timeout: SEARCH_MS, callback });
    }));
  return parts?.map(({ added, removed, value }) => ({ sign: added ? "+" : removed ? "-" : " ", lines: value }));
}

/** How many characters at each end are whole lines of both texts, and further than `context` lines from any change. */
function sharedEnds(a: string, b: string, terminator: string, context: number): { head: number; tail: number } {
  const shortest = Math.min(a.length, b.length);
  let head = longest(shortest, (from, to) => a.slice(from, to) === b.slice(from, to));
  let tail = longest(shortest - head, (from, to) => a.slice(-to, a.length - from) === b.slice(-to, b.length - from));
  const lineStart = (index: number): number => (index > 0 ? a.lastIndexOf(terminator, index - 1) + 1 : 0);
  head = lineStart(head);
  for (let kept = 0; kept < context && head > 0; kept++) head = lineStart(head - 1);
  for (let kept = 0; kept <= context && tail > 0; kept++) {
    tail = a.length - (a.indexOf(terminator, a.length - tail) + 1 || a.length);
  }
  return { head, tail };
}

/** How far `same` holds. It compares whole blocks, which is far quicker than a character at a time. */
function longest(most: number, same: (from: number, to: number) => boolean): number {
  let length = 0;
  for (const step of [4096, 64, 1]) while (length + step <= most && same(length, length + step)) length += step;
  return length;
}

function group(runs: Run[], skipped: number, context: number): Hunk[] {
  const hunks: Hunk[] = [];
  let [oldAt, newAt] = [skipped, skipped];
  let open: Hunk | undefined;
  let lead: string[] = [];
  for (const [index, run] of runs.entries()) {
    const { sign, lines } = run;
    if (sign !== " ") {
      if (!open) {
        open = { oldStart: oldAt - lead.length, newStart: newAt - lead.length, runs: [{ sign: " ", lines: lead }] };
        hunks.push(open);
      }
      open.runs.push(run);
    } else if (open && lines.length <= 2 * context && index < runs.length - 1) open.runs.push(run);
    else {
      open?.runs.push({ sign, lines: lines.slice(0, context) });
      open = undefined;
      lead = lines.slice(Math.max(lines.length - context, 0));
    }
    if (sign !== "+") oldAt += lines.length;
    if (sign !== "-") newAt += lines.length;
  }
  return hunks;
}
