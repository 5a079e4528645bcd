import type { Job } from "../job.ts";
import { ambiguous, notFound } from "../text/nearest.ts";
import type { PatchHunk } from "./file-patch.ts";

export interface Placed {
  hunk: PatchHunk;
  /** The lines that it covers. */
  start: number;
  end: number;
}

/**
 * Finds where each hunk goes in a file's lines, which have no ends. Line numbers choose between equal places;
 * without them a hunk follows the one before, and must have only one place that it could mean.
 */
export async function placeHunks(lines: string[], hunks: PatchHunk[], path: string, job: Job): Promise<Placed[]> {
  const placed: Placed[] = [];
  let [cursor, drift] = [0, 0];
  let rival: { name: string; start: number; other: number; end: number } | undefined;
  const mustBeOnlyReading = (next: number): void => {
    if (!rival || rival.end > next) return;
    const hint = "Nothing was changed. Give the hunk more context, or name its function after @@.";
    throw ambiguous(rival.name, [rival.start + 1, rival.other + 1], hint);
  };
  const file = { lines, placesOf: indexer(lines, hunks, job) };
  for (const [index, hunk] of hunks.entries()) {
    const name = `Hunk ${index + 1} of ${path}`;
    const old = oldLines(hunk);
    const from = await afterAnchors(lines, hunk, cursor, name, job);
    const anchored = Boolean(hunk.anchors?.length);
    let start = Math.min(hunk.start === undefined ? (anchored ? from : Infinity) : hunk.start + drift, lines.length);
    let other: number | undefined;
    if (old.length > 0) {
      // The context may repeat the anchor's own line.
      const places = await findPlaces(file, old, hunk, anchored ? Math.max(from - 1, cursor) : from, start, job);
      if (places.length === 0) throw notFound(name, old.join("\n"), lines.join("\n"));
      const expected = hunk.start === undefined ? 0 : start;
      start = places.reduce((best, place) => (Math.abs(place - expected) < Math.abs(best - expected) ? place : best));
      if (hunk.start === undefined && !anchored) other = places[1];
    }
    start = Math.max(start, cursor);
    mustBeOnlyReading(start);
    rival = other === undefined ? undefined : { name, start, other, end: other + old.length };
    if (hunk.start !== undefined) drift = start - hunk.start;
    cursor = start + old.length;
    placed.push({ hunk, start, end: cursor });
  }
  mustBeOnlyReading(lines.length);
  return placed;
}

function oldLines({ lines }: PatchHunk): string[] {
  return lines.filter((line) => line[0] !== "+").map((line) => line.slice(1).replace(/\r$/, ""));
}

type PlacesOf = (firstLine: string) => Promise<number[]>;

/** Where a hunk's first line is, but for white space at its end. One pass over the file serves all the hunks. */
function indexer(lines: string[], hunks: PatchHunk[], job: Job): PlacesOf {
  let index: Map<string | undefined, number[]> | undefined;
  return async (firstLine) => {
    if (!index) {
      index = new Map(hunks.map((hunk) => [oldLines(hunk)[0]?.trimEnd(), []]));
      for (const [at, line] of lines.entries()) {
        index.get(line.trimEnd())?.push(at);
        if (at % 256 === 0) await job.pace();
      }
    }
    return index.get(firstLine.trimEnd()) ?? [];
  };
}

async function afterAnchors(
  lines: string[],
  { anchors = [] }: PatchHunk,
  cursor: number,
  name: string,
  job: Job,
): Promise<number> {
  let from = 0;
  for (const [depth, anchor] of anchors.entries()) {
    const find = (after: number, test: (line: string) => boolean): number => {
      for (let index = after; index < lines.length; index++) if (test(lines[index] as string)) return index + 1;
      return 0;
    };
    const seek = (after: number): number =>
      find(after, (line) => line.trim() === anchor) || find(after, (line) => line.includes(anchor));
    // Two hunks in one class may both name it.
    const found = depth === 0 ? seek(cursor) || seek(0) : seek(from);
    if (found === 0) throw notFound(`${name}: its @@ line`, anchor, lines.join("\n"));
    from = found;
    await job.pace();
  }
  return Math.max(from, cursor);
}

/** Exact places if there are any, else those that differ only in white space at the ends of lines. */
async function findPlaces(
  { lines, placesOf }: { lines: string[]; placesOf: PlacesOf },
  old: string[],
  hunk: PatchHunk,
  from: number,
  expected: number,
  job: Job,
): Promise<number[]> {
  const last = lines.length - old.length;
  const atEnd = hunk.atEnd || /[ -]/.test(hunk.unended ?? "");
  const exactlyAt = (at: number): boolean => old.every((line, index) => line === lines[at + index]);
  if (hunk.start !== undefined && !atEnd && expected >= from && exactlyAt(expected)) return [expected];
  const first = atEnd ? Math.max(last, from) : from;
  const candidates = (await placesOf(old[0] as string)).filter((at) => at >= first && at <= last);
  for (const plain of [(line: string) => line, (line: string) => line.trimEnd()]) {
    const wanted = old.map(plain);
    const places: number[] = [];
    for (const [tried, at] of candidates.entries()) {
      if (wanted.every((line, index) => line === plain(lines[at + index] as string))) places.push(at);
      if (tried % 256 === 0) await job.pace();
    }
    if (places.length > 0) return places;
  }
  return [];
}
