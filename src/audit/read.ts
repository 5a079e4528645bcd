import { closeSync, createReadStream, existsSync, fstatSync, openSync, readSync, statSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import type { AuditEvent } from "./chain.ts";
import type { AuditPlace } from "./place.ts";

export interface Line {
  text: string;
  /** The offset just past its newline. */
  end: number;
}

export interface EventQuery {
  /** Only events with a higher `seq`. */
  after?: number;
  /** Only the latest so many. */
  last?: number;
  /** Go on with new events until this is aborted. */
  follow?: AbortSignal;
}

const NEWLINE = 10;
const BLOCK = 64 * 1024;
const POLL_MS = 100;

/** A sandbox's events in order. Any process may read them. Damaged lines are left to `verify`. */
export async function* readEvents(place: AuditPlace, query: EventQuery = {}): AsyncGenerator<AuditEvent> {
  let offset = startOf(place.events, query);
  do {
    for await (const line of linesFrom(place.events, offset)) {
      offset = line.end;
      const event = parseEvent(line.text);
      if (event) yield event;
    }
    if (query.follow) await setTimeout(POLL_MS);
  } while (query.follow && !query.follow.aborted);
}

export function parseEvent(text: string): AuditEvent | undefined {
  try {
    const event = JSON.parse(text);
    const { seq, type, hash } = event;
    return Number.isInteger(seq) && typeof type === "string" && typeof hash === "string" ? event : undefined;
  } catch {
    return undefined;
  }
}

/** The whole lines from `start` on. A last line with no newline is still being written, or never was. */
export async function* linesFrom(path: string, start: number): AsyncGenerator<Line> {
  // A follower asks many times a second, and mostly there is nothing new.
  if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) <= start) return;
  let begun: Buffer[] = [];
  let offset = start;
  for await (const block of createReadStream(path, { start }) as AsyncIterable<Buffer>) {
    let from = 0;
    for (let to = block.indexOf(NEWLINE); to >= 0; to = block.indexOf(NEWLINE, from)) {
      yield { text: Buffer.concat([...begun, block.subarray(from, to)]).toString(), end: offset + to + 1 };
      begun = [];
      from = to + 1;
    }
    begun.push(block.subarray(from));
    offset += block.length;
  }
}

/** The whole lines before the offset `end`, last first. */
export function* linesBefore(file: number, end: number): Generator<Line> {
  let pieces: Buffer[] = [];
  let lineEnd: number | undefined;
  for (let position = end; position > 0; ) {
    let block = Buffer.alloc(Math.min(BLOCK, position));
    position -= block.length;
    readSync(file, block, 0, block.length, position);
    for (let at = block.lastIndexOf(NEWLINE); at >= 0; at = block.lastIndexOf(NEWLINE)) {
      if (lineEnd) yield { text: Buffer.concat([block.subarray(at + 1), ...pieces]).toString(), end: lineEnd };
      pieces = [];
      lineEnd = position + at + 1;
      block = block.subarray(0, at);
    }
    pieces.unshift(block);
  }
  if (lineEnd) yield { text: Buffer.concat(pieces).toString(), end: lineEnd };
}

/** Looks from the end, so that the latest events of a long log come as soon as those of a short one. */
function startOf(path: string, { after = 0, last = Number.POSITIVE_INFINITY }: EventQuery): number {
  if ((after === 0 && last === Number.POSITIVE_INFINITY) || !existsSync(path)) return 0;
  const file = openSync(path, "r");
  try {
    const { size } = fstatSync(file);
    let count = 0;
    for (const { text, end } of linesBefore(
      file,
      last === Number.POSITIVE_INFINITY ? justPast(file, size, after) : size,
    )) {
      if (count++ >= last || (parseEvent(text)?.seq ?? after + 1) <= after) return end;
    }
    return 0;
  } finally {
    closeSync(file);
  }
}

/** An offset that is a block or so past the event `seq`, found by halving. Damage only makes it later. */
function justPast(file: number, size: number, seq: number): number {
  let [low, high] = [0, size];
  while (high - low > BLOCK) {
    const middle = Math.floor((low + high) / 2);
    const [line] = linesBefore(file, middle);
    if (line && (parseEvent(line.text)?.seq ?? 0) > seq) high = middle;
    else low = middle;
  }
  return high;
}
