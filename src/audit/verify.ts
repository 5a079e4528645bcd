import { createHash } from "node:crypto";
import { join } from "node:path";
import { readText } from "../data/files.ts";
import { checkSeal } from "./chain.ts";
import { type AuditPlace, type Head, readHead } from "./place.ts";
import { linesFrom, parseEvent } from "./read.ts";

export interface Verdict {
  ok: boolean;
  /** How many events are sound, from the first on. */
  events: number;
  problem?: string;
}

/** Finds the first line that was changed, added or removed. */
export async function verifyLog(place: AuditPlace): Promise<Verdict> {
  let previous = "";
  let events = 0;
  const fault = (problem: string): Verdict => ({ ok: false, events, problem });
  let head: Head;
  try {
    // Read first: a log that is being written may run ahead of its head, never behind it.
    head = readHead(place);
  } catch (error) {
    return fault(`its head cannot be read: ${(error as Error).message}`);
  }

  for await (const { text } of linesFrom(place.events, 0)) {
    const line = events + 1;
    const event = parseEvent(text);
    if (!event) return fault(`line ${line} is not an event`);
    if (event.seq !== line) return fault(`line ${line} holds event ${event.seq}: a line was removed, added or moved`);
    const hash = checkSeal(previous, text);
    if (!hash) return fault(`line ${line} was changed`);
    if (line === head.seq && hash !== head.hash) return fault(`the log up to line ${line} was rewritten`);
    if (event.full && !detailsMatch(place, line, event.full)) return fault(`details/${line}.json was changed`);
    previous = hash;
    events = line;
  }
  if (events < head.seq) return fault(`the end was cut off: the log has ${events} of ${head.seq} events`);
  return { ok: true, events };
}

/** A file of details that is gone is no fault: retention removes them. */
function detailsMatch(place: AuditPlace, seq: number, full: { sha256?: string }): boolean {
  const text = readText(join(place.details, `${seq}.json`));
  return text === undefined || createHash("sha256").update(text).digest("hex") === full.sha256;
}
