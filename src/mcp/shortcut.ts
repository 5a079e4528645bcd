// The SDK builds a server for each HTTP request, and parses the message a dozen times, which takes longer than most
// calls do. So the everyday requests are recognised here. Any other, and any with a fault, is left to the SDK.
import type { IncomingHttpHeaders } from "node:http";
import {
  CLIENT_CAPABILITIES_META_KEY,
  isJsonContentType,
  PROTOCOL_VERSION_META_KEY,
  SUPPORTED_PROTOCOL_VERSIONS,
} from "@modelcontextprotocol/server";
import { z } from "zod";
import { tools } from "../tools/index.ts";

/** A well-formed call of one of our tools, or a ping. `modern` is 2026-07-28. */
export function everydayRequest(headers: IncomingHttpHeaders, body: unknown): Everyday | undefined {
  const { accept = "", "content-type": type, "mcp-protocol-version": version } = headers;
  const acceptsBoth = accept.includes("application/json") && accept.includes("text/event-stream");
  const { data: request } = schema.safeParse(body);
  if (!request || !acceptsBoth || !isJsonContentType(type)) return undefined;

  const meta = request.params?._meta ?? {};
  if (!(PROTOCOL_VERSION_META_KEY in meta)) {
    const known = version === undefined || SUPPORTED_PROTOCOL_VERSIONS.includes(String(version));
    return known ? { request, modern: false } : undefined;
  }
  const agrees =
    request.method === "tools/call" &&
    version === MODERN &&
    meta[PROTOCOL_VERSION_META_KEY] === MODERN &&
    CLIENT_CAPABILITIES_META_KEY in meta &&
    headers["mcp-method"] === request.method &&
    headers["mcp-name"] === request.params.name;
  return agrees ? { request, modern: true } : undefined;
}

export interface Everyday {
  request: z.infer<typeof schema>;
  modern: boolean;
}

const MODERN = "2026-07-28";

const id = z.union([z.int(), z.string()]);
const _meta = z
  .looseObject({ progressToken: id.optional(), [CLIENT_CAPABILITIES_META_KEY]: z.looseObject({}).optional() })
  .optional();
const envelope = { jsonrpc: z.literal("2.0"), id };

const schema = z.compile(
  z.discriminatedUnion("method", [
    z.strictObject({ ...envelope, method: z.literal("ping"), params: z.strictObject({ _meta }).optional() }),
    z.strictObject({
      ...envelope,
      method: z.literal("tools/call"),
      params: z.strictObject({
        name: z.enum(tools.map(({ name }) => name)),
        arguments: z.record(z.string(), z.unknown()).optional(),
        _meta,
      }),
    }),
  ]),
);
