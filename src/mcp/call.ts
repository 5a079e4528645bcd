import type { CallToolResult, ServerNotification } from "@modelcontextprotocol/server";
import { callTool } from "../calls/call-tool.ts";
import type { CallResult } from "../calls/run-call.ts";
import type { Gateway } from "../gateway.ts";
import { conversationKey } from "../sandboxes/conversations.ts";
import type { Caller } from "../tenants/caller.ts";
import { tools } from "../tools/index.ts";
import type { ToolSpec } from "../tools/tool.ts";

/** Who is connected, and what their connection says about their sandbox. */
export interface Connection {
  caller: Caller;
  /** The sandbox's name in the URL. */
  name?: string;
  profile?: string;
  session?: string;
}

/** Not even an admin's model gets to another tenant. */
export function connectionOf(caller: Caller, chosen: Omit<Connection, "caller">): Connection {
  return { caller: { ...caller, allTenants: false }, ...chosen };
}

interface Meta {
  progressToken?: string | number;
  [key: string]: unknown;
}

interface Exchange {
  signal: AbortSignal;
  notify(notification: ServerNotification): void;
}

/** Characters of progress in one call, which no honest guest reaches. What a client has not read stays in our memory. */
const MAX_PROGRESS = 16 * 1024 * 1024;
const NOTIFICATION_COST = 1024;

/** Answers `tools/call` for one of our tools. */
export async function answerCall(
  { sandboxes, conversations, links, previews }: Gateway,
  connection: Connection,
  params: { name: string; arguments?: Record<string, unknown>; _meta?: Meta },
  { signal, notify }: Exchange,
): Promise<CallToolResult> {
  const result = await callTool({
    caller: connection.caller,
    sandboxes,
    conversations,
    links,
    previews,
    name: connection.name,
    profile: connection.profile,
    conversation: conversationOf(connection, params._meta),
    tool: tools.find(({ name }) => name === params.name) as ToolSpec,
    args: params.arguments ?? {},
    signal,
    progress: progressSender(params._meta?.progressToken, notify),
  });
  return toMcpResult(result);
}

export function conversationOf({ caller, session }: Connection, meta: Meta | undefined): string | undefined {
  const chat = meta?.["openai/session"];
  const conversation = chat && typeof chat === "string" ? `openai:${chat}` : session;
  return conversation === undefined ? undefined : conversationKey(caller.tenant, conversation);
}

function progressSender(
  progressToken: Meta["progressToken"],
  notify: Exchange["notify"],
): ((text: string) => void) | undefined {
  if (progressToken === undefined) return undefined;
  let progress = 0;
  let room = MAX_PROGRESS;
  return (message) => {
    room -= message.length + NOTIFICATION_COST;
    if (room >= 0)
      notify({ method: "notifications/progress", params: { progressToken, progress: ++progress, message } });
  };
}

function toMcpResult({ images = [], ...result }: CallResult): CallToolResult {
  return {
    content: [
      { type: "text", text: JSON.stringify(result) },
      ...images.map((image) => ({ type: "image" as const, ...image })),
    ],
    // Clients that find structured content show the model nothing else, and it would never see the images.
    ...(images.length === 0 && { structuredContent: result }),
    ...(result.error && { isError: true }),
  };
}
