import { join } from "node:path";
import { z } from "zod";
import type { AuditEvent } from "../../audit/chain.ts";
import { type Kind, kinds, readEntries } from "../../audit/entries.ts";
import { type AuditPlace, auditPlace } from "../../audit/place.ts";
import { readEvents } from "../../audit/read.ts";
import { verifyLog } from "../../audit/verify.ts";
import { readJson } from "../../data/files.ts";
import { BerthError } from "../../wire/errors.ts";
import { sendStream } from "../body.ts";
import { type ApiRequest, type Route, route } from "./route.ts";

/** Proxies drop a connection that is silent for long. */
const HEARTBEAT_MS = 15_000;

const count = z.coerce.number().int().min(0);
const event = z.looseObject({ seq: z.int(), time: z.string(), type: z.string(), actor: z.string(), hash: z.string() });

export const eventRoutes: Route[] = [
  route({
    method: "GET",
    path: "/sandboxes/:id/events",
    summary: "A sandbox's events in order, or a live stream of them for `Accept: text/event-stream`",
    query: z.strictObject({
      after: count.optional().describe("Only events with a higher `seq`. The header Last-Event-ID comes before it"),
      last: count.optional().describe("Only the latest so many"),
      limit: count.min(1).optional().describe("End after so many"),
    }),
    answers: [z.object({ events: z.array(event) }), "text/event-stream"],
    handle(request) {
      const { c, query } = request;
      const place = auditOf(request);
      if (!c.req.header("accept")?.includes("text/event-stream")) {
        return sendStream(c, { "content-type": "application/json" }, asJson(first(readEvents(place, query), query)));
      }
      const seen = count.safeParse(c.req.header("last-event-id")).data;
      const events = readEvents(place, { ...(seen ? { after: seen } : query), follow: c.req.raw.signal });
      const { outgoing } = c.env;
      const heartbeat = setInterval(() => outgoing.writableEnded || outgoing.write(":\n\n"), HEARTBEAT_MS);
      const headers = { "content-type": "text/event-stream", "x-accel-buffering": "no" };
      return sendStream(c, headers, asEventStream(first(events, query))).finally(() => clearInterval(heartbeat));
    },
  }),
  route({
    method: "GET",
    path: "/sandboxes/:id/events/:seq",
    summary: "One event with all its details. In a list, an event that has `full` is abridged",
    answers: [event],
    async handle(request) {
      const place = auditOf(request);
      const seq = Number(request.c.req.param("seq"));
      for await (const found of first(readEvents(place, { after: seq - 1 || 0 }), { limit: 1 })) {
        if (found.seq !== seq) break;
        const details = found.full && readJson<object>(join(place.details, `${seq}.json`));
        return details ? { ...details, hash: found.hash } : found;
      }
      throw new BerthError("NOT_FOUND", `The sandbox has no event ${JSON.stringify(request.c.req.param("seq"))}.`);
    },
  }),
  route({
    method: "GET",
    path: "/sandboxes/:id/timeline",
    summary: "A sandbox's events grouped by call, newest first. `seq` is that of the latest event",
    query: z.strictObject({
      kind: z.enum(Object.keys(kinds) as Kind[]).optional(),
      search: z.string().min(1).max(200).optional().describe("Text in any case, or `#12` for that call"),
      before: count.optional().describe("Only entries that began before this `seq`"),
      since: count.optional().describe("Only entries with an event after this `seq`"),
      limit: count.min(1).max(200).default(50),
    }),
    answers: [
      z.object({
        entries: z.array(z.object({ seq: z.int(), events: z.array(event), changed: z.int() })),
        more: z.boolean(),
        seq: z.int(),
        ended: z.int().describe("An unfinished call that began before this `seq` was cut off"),
      }),
    ],
    handle: (request) => readEntries(auditOf(request), request.query, request.c.req.raw.signal),
  }),
  route({
    method: "GET",
    path: "/sandboxes/:id/verify",
    summary: "Check that no event was changed or removed",
    answers: [z.object({ ok: z.boolean(), events: z.int(), problem: z.string().optional() })],
    handle: (request) => verifyLog(auditOf(request)),
  }),
];

function auditOf({ gateway, caller, id }: ApiRequest): AuditPlace {
  return auditPlace(gateway.folder.path, gateway.sandboxes.recordOf(caller, id));
}

async function* first(events: AsyncIterable<AuditEvent>, { limit }: { limit?: number }): AsyncGenerator<AuditEvent> {
  let sent = 0;
  for await (const event of events) {
    yield event;
    if (++sent === limit) return;
  }
}

/** In pieces, so that a long log is never in memory. */
async function* asJson(events: AsyncIterable<AuditEvent>): AsyncGenerator<string> {
  let text = '{"events":[';
  let separator = "";
  for await (const event of events) {
    text += separator + JSON.stringify(event);
    separator = ",";
    if (text.length < 64 * 1024) continue;
    yield text;
    text = "";
  }
  yield `${text}]}`;
}

async function* asEventStream(events: AsyncIterable<AuditEvent>): AsyncGenerator<string> {
  yield ":\n\n";
  for await (const event of events) yield `id: ${event.seq}\ndata: ${JSON.stringify(event)}\n\n`;
}
