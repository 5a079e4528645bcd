import { closeSync, existsSync, fstatSync, openSync } from "node:fs";
import { join } from "node:path";
import { readJson } from "../data/files.ts";
import { createPace } from "../wire/pace.ts";
import type { AuditEvent } from "./chain.ts";
import type { AuditPlace } from "./place.ts";
import { linesBefore, parseEvent } from "./read.ts";

/** A call with all its events in order, or one event that belongs to no call. `seq` is that of the first. */
export interface Entry {
  seq: number;
  events: [AuditEvent, ...AuditEvent[]];
  /** How many changes to files it reported, also in events that are left out. */
  changed: number;
}

export const kinds = {
  commands: ({ tool }: AuditEvent) => tool === "terminal" || tool === "shell",
  code: ({ tool }: AuditEvent) => tool === "python_exec" || tool === "js_exec",
  changes: ({ type }: AuditEvent) => type === "files.changed",
  network: ({ type, tool }: AuditEvent) => type.startsWith("net.") || tool === "preview" || tool === "forward",
  failures: ({ type, result }: AuditEvent) =>
    type.endsWith(".denied") || Object(result).success === false || Object(result).error !== undefined,
};

export type Kind = keyof typeof kinds;

export interface EntryFilter {
  kind?: Kind;
  /** Text that one of its events holds, in any case. `#12` is the call of that number. */
  search?: string;
}

export interface EntryQuery extends EntryFilter {
  /** Only entries that began before this `seq`. */
  before?: number;
  /** Only entries with an event after this `seq`. */
  since?: number;
  limit: number;
}

export interface EntryPage {
  /** Newest first. */
  entries: Entry[];
  more: boolean;
  /** Of the log's latest event. */
  seq: number;
  /** Of the latest event read that ended the sandbox's processes, or 0. An unfinished call before it was cut off. */
  ended: number;
}

const ENDINGS = ["stopped", "removed", "destroyed", "guest_replaced"].map((what) => `sandbox.${what}`);

/** A call can report changes any number of times. All its reports are searched, and the latest so many are given. */
const MAX_REPORTS = 10;

/** The newest entries that pass the query. It reads from the end and only as far as it must, so a long log is no slower. */
export async function readEntries(place: AuditPlace, query: EntryQuery, signal: AbortSignal): Promise<EntryPage> {
  const { before = Number.POSITIVE_INFINITY, since = 0, limit, kind, search } = query;
  const page: EntryPage = { entries: [], more: false, seq: 0, ended: 0 };
  const holdsText = search === undefined ? () => true : searcher(place, search);
  /** The calls whose start has not been reached yet. */
  const begun = new Map<unknown, { events: AuditEvent[]; found: boolean; changed: number }>();
  const pace = createPace(signal);

  for (const event of eventsFromEnd(place)) {
    await pace();
    page.seq ||= event.seq;
    if (ENDINGS.includes(event.type)) page.ended ||= event.seq;
    // A `call.denied` with no `args` follows its call's start.
    const isFirst =
      event.call === undefined || event.type === "call.started" || (event.type === "call.denied" && "args" in event);
    if (event.seq <= since && begun.size === 0) break;
    if (event.seq <= since && !begun.has(event.call)) continue;
    const later = begun.get(event.call) ?? { events: [], found: false, changed: 0 };
    if (event.type === "files.changed") later.changed += Number(event.total_changes ?? Object(event.changes).length);
    if (!isFirst) {
      if (event.type !== "files.changed" || later.events.length < MAX_REPORTS) later.events.unshift(event);
      else later.found ||= holdsText(event);
      begun.set(event.call, later);
      continue;
    }
    begun.delete(event.call);
    const events: Entry["events"] = [event, ...later.events];
    if (event.seq >= before || (kind && !events.some(kinds[kind])) || !(later.found || events.some(holdsText)))
      continue;
    page.more = page.entries.length === limit;
    if (page.more) break;
    page.entries.push({ seq: event.seq, events, changed: later.changed });
  }
  return page;
}

function* eventsFromEnd({ events }: AuditPlace): Generator<AuditEvent> {
  if (!existsSync(events)) return;
  const file = openSync(events, "r");
  try {
    for (const { text } of linesBefore(file, fstatSync(file).size)) {
      const event = parseEvent(text);
      if (event) yield event;
    }
  } finally {
    closeSync(file);
  }
}

/** Hashes, times and images would match almost any short text. */
const UNSEARCHED = new Set(["hash", "full", "sha256", "time", "images"]);

function searcher({ details }: AuditPlace, search: string): (event: AuditEvent) => boolean {
  if (/^#\d+$/.test(search)) return ({ call }) => call === Number(search.slice(1));
  const wanted = search.toLowerCase();
  const holds = (value: unknown): boolean => {
    if (typeof value === "string") return value.toLowerCase().includes(wanted);
    if (typeof value !== "object" || value === null) return false;
    return Object.entries(value).some(([key, item]) => !UNSEARCHED.has(key) && holds(item));
  };
  // Every call has been started and finished.
  const says = ({ type, ...event }: Partial<AuditEvent> = {}): boolean =>
    holds(type === "call.started" || type === "call.finished" ? event : [type, event]);
  return (event) => says(event) || (event.full !== undefined && says(readJson(join(details, `${event.seq}.json`))));
}
