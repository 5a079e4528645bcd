import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import type { Gateway } from "../gateway.ts";
import { McpEndpoint } from "../mcp/endpoint.ts";
import { digest } from "../tenants/tokens.ts";
import { asBerthError } from "../wire/errors.ts";
import type { Env } from "./env.ts";
import { errorResponse } from "./errors.ts";
import { sameSiteOnly } from "./guards.ts";
import { listen } from "./listen.ts";
import { MCP_PATHS, serveMcp } from "./mcp-routes.ts";
import { requireToken } from "./token.ts";

const HOST = "127.0.0.1";

export interface AgentServer {
  url: string;
  /** Ends the calls of a token that have no answer yet. */
  cancelCalls(token: string): Promise<void>;
  close(): Promise<void>;
}

/** Serves an eval's agents on a free port. There is no admin, and no API through which one could remove its sandbox. */
export async function serveAgents(gateway: Gateway): Promise<AgentServer> {
  const { server, url } = await listen(HOST, 0);
  gateway.outside.ownPort = (server.address() as AddressInfo).port;
  const endpoint = new McpEndpoint(gateway);
  const token = requireToken(gateway, async (given) => gateway.tokens.callerOf(given, digest(given)));
  const app = new Hono<Env>({ strict: false }).use(sameSiteOnly(HOST));
  for (const path of MCP_PATHS) app.all(path, token, serveMcp(endpoint, gateway.config));
  app.onError((error) => errorResponse(asBerthError(error)));
  server.on("request", getRequestListener(app.fetch));
  return {
    url: `${url}/mcp`,
    cancelCalls: (id) => endpoint.cancellations.cancelAll(id),
    async close() {
      server.close().closeAllConnections();
      await endpoint.close();
    },
  };
}
