import type { HttpBindings } from "@hono/node-server";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import {
  type AuthInfo,
  createMcpHandler,
  isLegacyRequest,
  SERVER_INFO_META_KEY,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import type { Gateway } from "../gateway.ts";
import { conversationKey } from "../sandboxes/conversations.ts";
import { Controllers } from "../wire/controllers.ts";
import { answerCall, type Connection } from "./call.ts";
import { Cancellations } from "./cancellations.ts";
import { Reply } from "./reply.ts";
import { createServer, serverInfo } from "./server.ts";
import { Sessions } from "./sessions.ts";
import { type Everyday, everydayRequest } from "./shortcut.ts";

/** The parts of a JSON-RPC message that decide how it is served. The SDK checks the whole. */
interface Message {
  id?: string | number;
  method?: string;
  params?: { requestId?: string | number };
}

const SESSION = "mcp-session-id";
const MODERN_RESULT = { resultType: "complete", _meta: { [SERVER_INFO_META_KEY]: serverInfo } };

/** MCP over Streamable HTTP: the 2025 revisions, with sessions, and 2026-07-28, without. */
export class McpEndpoint {
  readonly cancellations = new Cancellations();
  private readonly controllers = new Controllers();
  private readonly sessions: Sessions;
  private readonly modern = createMcpHandler(
    ({ authInfo }) => createServer(this.gateway, authInfo?.extra?.connection as Connection),
    { legacy: "reject" },
  );

  constructor(private readonly gateway: Gateway) {
    this.sessions = new Sessions(gateway.folder.secret);
  }

  async post(request: Request, node: HttpBindings, body: unknown, connection: Connection): Promise<Response> {
    const everyday = everydayRequest(node.incoming.headers, body);
    if (everyday) return this.answer(everyday, node, connection);
    if (await isLegacyRequest(request, body)) return this.postLegacy(request, body, connection);
    const authInfo: AuthInfo = { token: "", clientId: connection.caller.id, scopes: [], extra: { connection } };
    return this.modern.fetch(request, { parsedBody: body, authInfo });
  }

  async endSession(request: Request, { caller }: Connection): Promise<Response> {
    const session = request.headers.get(SESSION);
    if (session === null) return rpcError(405, -32000, "DELETE ends a session, and needs its Mcp-Session-Id.");
    if (!this.sessions.isLive(caller.tenant, session)) return unknownSession();
    this.sessions.end(session);
    await this.gateway.conversations.end(conversationKey(caller.tenant, session));
    return new Response(null, { status: 200 });
  }

  close(): Promise<void> {
    return this.modern.close();
  }

  private async answer({ request, modern }: Everyday, node: HttpBindings, given: Connection): Promise<Response> {
    const session = modern ? undefined : node.incoming.headers[SESSION]?.toString();
    if (session !== undefined && !this.sessions.isLive(given.caller.tenant, session)) return unknownSession();
    const connection = { session, ...given };
    const reply = new Reply(node.outgoing, request.params?._meta?.progressToken !== undefined);
    let result = {};
    if (request.method === "tools/call") {
      const controller = this.controllers.take();
      const cancel = (): void => {
        reply.end();
        controller.abort();
      };
      // In 2026-07-28 a client cancels by closing the request.
      if (modern) node.outgoing.once("close", () => node.outgoing.writableEnded || cancel());
      result = await this.cancellations.during(connection, [request.id], cancel, () =>
        answerCall(this.gateway, connection, request.params, {
          signal: controller.signal,
          notify: (n) => reply.notify(n),
        }),
      );
    }
    reply.end({ jsonrpc: "2.0", id: request.id, result: modern ? Object.assign(result, MODERN_RESULT) : result });
    this.controllers.restock();
    return RESPONSE_ALREADY_SENT;
  }

  private async postLegacy(request: Request, body: unknown, given: Connection): Promise<Response> {
    const { tenant } = given.caller;
    const messages = [body].flat() as (Message | null)[];
    const begins = messages.some((message) => message?.method === "initialize");
    const session = begins ? this.sessions.begin(tenant) : (request.headers.get(SESSION) ?? undefined);
    if (session !== undefined && !this.sessions.isLive(tenant, session)) return unknownSession();
    const connection = { session, ...given };
    for (const message of messages) {
      if (message?.method === "notifications/cancelled")
        this.cancellations.cancel(connection, message.params?.requestId);
    }

    const server = createServer(this.gateway, connection);
    const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
    await server.connect(transport);
    const cancelled = new Promise<Response>((resolve) => {
      server.onclose = () => resolve(new Response("", { headers: { "content-type": "text/event-stream" } }));
    });
    const calls = messages.flatMap((message) => (message?.method === "tools/call" ? [message.id] : []));
    // Closing the server aborts its calls.
    const response = await this.cancellations.during(
      connection,
      calls,
      () => void server.close(),
      () => Promise.race([transport.handleRequest(request, { parsedBody: body }), cancelled]),
    );
    if (begins && session && response.ok) response.headers.set(SESSION, session);
    return response;
  }
}

export function rpcError(status: number, code: number, message: string): Response {
  return Response.json({ jsonrpc: "2.0", id: null, error: { code, message } }, { status });
}

function unknownSession(): Response {
  return rpcError(404, -32001, "Session not found. Send `initialize` to begin a new one.");
}
