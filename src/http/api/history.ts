import { z } from "zod";
import { orThrow } from "../../calls/run-call.ts";
import { type ExportFormat, exportFormats, Past } from "../../history/export.ts";
import { forcedRestore, historyTool } from "../../tools/history.ts";
import { sendStream } from "../body.ts";
import { callIn, callResult } from "./call.ts";
import { type ApiRequest, type Route, route } from "./route.ts";

const call = z.coerce.number().int().min(0).optional();

const span = z.strictObject({
  call: call.describe("What this call changed"),
  from: call.describe("From the state after this call. Default: the start"),
  to: call.describe("To the state after this call. Default: now"),
  path: z.string().min(1).optional().describe("Only this file or folder"),
});

const changes = z.array(
  z.object({
    path: z.string(),
    change: z.enum(["added", "modified", "deleted"]),
    type: z.enum(["folder", "link", "unkept"]).optional(),
  }),
);

const reviewed = z.object({
  changes: z.array(changes.element.extend({ diff: z.string().optional(), truncated: z.boolean().optional() })),
  total_changes: z.int().optional(),
});

const reverted = callResult.extend({ changes, not_restored: z.array(z.string()) });

export const historyRoutes: Route[] = [
  route({
    method: "GET",
    path: "/sandboxes/:id/changes",
    summary: "The paths that changed in one call, or between two",
    query: span,
    answers: [z.object({ changes })],
    handle: async (request) => withAtHand(await settled(request), (past) => ({ changes: past.changes(request.query) })),
  }),
  route({
    method: "GET",
    path: "/sandboxes/:id/diff",
    summary: "A patch of what changed in one call, or between two",
    query: span,
    answers: [exportFormats.patch],
    handle: async (request) =>
      withStored(await settled(request), (past) =>
        sendStream(request.c, { "content-type": exportFormats.patch }, past.patch(request.query)),
      ),
  }),
  route({
    method: "GET",
    path: "/sandboxes/:id/review",
    summary: "The changes of one call, or between two, each with its diff. They are cut to a size that a page can show",
    query: span,
    answers: [reviewed],
    // Only what is stored already: a page asks for this at each change, and must not keep the sandbox scanning.
    handle: (request) => withAtHand(request, (past) => past.review(request.query)),
  }),
  route({
    method: "GET",
    path: "/sandboxes/:id/dry-run",
    summary:
      "What an undo or a restore would change, or why it would be refused. It changes, starts and records nothing",
    query: z.strictObject({ action: z.enum(["undo", "restore"]), call: call.unwrap() }),
    answers: [reviewed.extend({ not_restored: z.array(z.string()), overlaps: z.array(z.int()).optional() })],
    async handle(request) {
      const { gateway, caller, id, query } = request;
      const { profile } = gateway.sandboxes.get(caller, id);
      return withAtHand(await settled(request), (past) => past.preview(query.action, query.call, profile));
    },
  }),
  route({
    method: "GET",
    path: "/sandboxes/:id/export",
    summary: "The events, a patch from the start, or the workspace as tar",
    query: z.strictObject({
      format: z.enum(Object.keys(exportFormats) as ExportFormat[]).default("events"),
      call: call.describe("As of the end of this call. Default: now"),
    }),
    answers: Object.values(exportFormats),
    async handle(request) {
      const { format, call } = request.query;
      return withStored(await settled(request), (past) =>
        sendStream(request.c, { "content-type": exportFormats[format] }, past.export(format, call)),
      );
    },
  }),
  route({
    method: "POST",
    path: "/sandboxes/:id/undo",
    summary: "Take back one call's changes: by default, those of the latest that is neither an undo nor undone",
    body: z.strictObject({ call: z.int().optional() }),
    answers: [reverted],
    handle: (request) => revert(request, "undo"),
  }),
  route({
    method: "POST",
    path: "/sandboxes/:id/restore",
    summary: "Bring back the workspace as it was right after a call. 0 is the start",
    body: z.strictObject({
      call: z.int(),
      force: z.boolean().optional().describe("Also revert what was changed on a mount outside any call"),
    }),
    answers: [reverted],
    handle: (request) => revert(request, "restore"),
  }),
];

type Read = (past: Past) => object | Promise<object>;

/** A sandbox that is running is looked at first. None is started. */
async function settled(request: ApiRequest): Promise<ApiRequest> {
  await request.gateway.sandboxes.find(request.caller, request.id)?.history?.settle();
  return request;
}

/** For an answer that is made in one go. Reading the journal afresh would take longer with each call made. */
function withAtHand(request: ApiRequest, read: Read): Promise<object> {
  const { gateway, caller, id } = request;
  const sandbox = gateway.sandboxes.find(caller, id);
  if (!sandbox?.history) return withStored(request, read);
  const { history, log } = sandbox;
  return sandbox.use(() => gateway.readings.run(caller.tenant, () => Past.borrow(history, log, read)));
}

function withStored({ gateway, caller, id }: ApiRequest, read: Read): Promise<object> {
  const record = gateway.sandboxes.recordOf(caller, id);
  return gateway.readings.run(caller.tenant, async () => {
    await using past = await Past.open(gateway.folder.path, record);
    return await read(past);
  });
}

async function revert(
  request: ApiRequest<unknown, { call?: number; force?: boolean }>,
  action: string,
): Promise<object> {
  const tool = request.body.force ? forcedRestore : historyTool;
  return orThrow(await callIn(request, { tool, args: { action, ...request.body }, anyProfile: true }));
}
