import type { Handler } from "hono";
import type { Config } from "../config/schema.ts";
import { connectionOf } from "../mcp/call.ts";
import { type McpEndpoint, rpcError } from "../mcp/endpoint.ts";
import { checkName } from "../sandboxes/names.ts";
import { profileFor } from "../tenants/profiles.ts";
import { readBody, TOO_LARGE } from "./body.ts";
import type { Env } from "./env.ts";

export const MCP_PATHS = ["/mcp", "/mcp/:name", "/k/:token/mcp", "/k/:token/mcp/:name"];

export function serveMcp(endpoint: McpEndpoint, config: Config): Handler<Env> {
  return async (c) => {
    const caller = c.get("caller");
    const connection = connectionOf(caller, { name: c.req.param("name"), profile: c.req.query("profile") });
    if (connection.name !== undefined) checkName(connection.name);
    if (connection.profile !== undefined) profileFor(config, caller.tenant, connection.profile);

    if (c.req.method === "DELETE") return endpoint.endSession(c.req.raw, connection);
    if (c.req.method !== "POST") {
      const response = rpcError(405, -32000, "Send MCP messages with POST. This server opens no stream of its own.");
      response.headers.set("allow", "POST, DELETE");
      return response;
    }
    const text = await readBody(c);
    if (text === undefined) return rpcError(413, -32000, TOO_LARGE);
    let body: unknown;
    try {
      body = JSON.parse(text);
    } catch (error) {
      return rpcError(400, -32700, `The request body is not valid JSON: ${(error as Error).message}`);
    }
    return endpoint.post(c.req.raw, c.env, body, connection);
  };
}
