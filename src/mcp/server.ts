import { ProtocolError, ProtocolErrorCode, Server, type Tool } from "@modelcontextprotocol/server";
import manifest from "../../package.json" with { type: "json" };
import { AUDITORS_ACTIONS } from "../calls/permit.ts";
import { profileNamed } from "../config/profiles.ts";
import type { Gateway } from "../gateway.ts";
import { usualProfile } from "../tenants/profiles.ts";
import { instructions, tools } from "../tools/index.ts";
import { listing } from "../tools/listing.ts";
import { answerCall, type Connection, conversationOf } from "./call.ts";
import { readSpool, spoolTemplate } from "./spool.ts";

export const serverInfo = { name: "berth", version: manifest.version };

const listings = {
  optional: tools.map((tool) => listing(tool, false)),
  required: tools.map((tool) => listing(tool, true)),
};

/** The MCP server for one connection. Over HTTP that is one request, so it holds no state. */
export function createServer(gateway: Gateway, connection: Connection): Server {
  const server = new Server(serverInfo, { capabilities: { tools: {}, resources: {} }, instructions });

  server.setRequestHandler("tools/list", (_request, { mcpReq }) => ({
    tools: listTools(gateway, connection, conversationOf(connection, mcpReq._meta)),
  }));
  server.setRequestHandler("tools/call", ({ params }, { mcpReq }) => {
    if (!tools.some(({ name }) => name === params.name)) {
      const names = listTools(gateway, connection).map(({ name }) => name);
      throw new ProtocolError(
        ProtocolErrorCode.InvalidParams,
        `There is no tool ${JSON.stringify(params.name)}. The tools are: ${names.join(", ")}.`,
      );
    }
    return answerCall(gateway, connection, params, {
      signal: mcpReq.signal,
      // A client that has gone away misses nothing that the result and the audit do not hold.
      notify: (notification) => void mcpReq.notify(notification).catch(() => {}),
    });
  });
  server.setRequestHandler("resources/list", () => ({ resources: [] }));
  server.setRequestHandler("resources/templates/list", () => ({ resourceTemplates: [spoolTemplate] }));
  server.setRequestHandler("resources/read", ({ params }) =>
    readSpool({ caller: connection.caller, sandboxes: gateway.sandboxes }, params.uri),
  );
  return server;
}

function listTools({ config, sandboxes }: Gateway, connection: Connection, conversation?: string): Tool[] {
  const { caller, name = caller.sandbox } = connection;
  const named = name === undefined ? undefined : sandboxes.find(caller, name);
  const offered: string[] = (
    named?.profile ?? profileNamed(config, connection.profile ?? usualProfile(config, caller.tenant))
  ).tools;
  const all = name === undefined && conversation === undefined ? listings.required : listings.optional;
  return all.filter(
    (tool) => offered.includes(tool.name) && (caller.role !== "auditor" || tool.name in AUDITORS_ACTIONS),
  );
}
