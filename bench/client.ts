import { Agent, type IncomingHttpHeaders, request } from "node:http";

export type Result = Record<string, unknown>;

/** Throws unless the call succeeds, so that a quick failure never passes for speed. */
export type Call = (tool: string, args: object) => Promise<Result>;

export interface BenchSession {
  ping(): Promise<unknown>;
  call: Call;
}

export interface Server {
  url: string;
  token: string;
}

export const hello = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "bench", version: "1" } };

const agent = new Agent({ keepAlive: true });

/** An MCP session on a plain keep-alive HTTP client, so that the figures are the server's. */
export async function connect(server: Server, path = "/mcp"): Promise<BenchSession> {
  const headers: Record<string, string> = { "mcp-protocol-version": hello.protocolVersion };
  let id = 0;
  const post = (method: string, params?: object): Promise<Answer> =>
    exchange(server, "POST", path, JSON.stringify({ jsonrpc: "2.0", id: ++id, method, params }), headers);
  const send = async (method: string, params?: object): Promise<Result> =>
    JSON.parse((await post(method, params)).text);

  headers["mcp-session-id"] = String((await post("initialize", hello)).headers["mcp-session-id"]);
  return {
    ping: () => send("ping"),
    call: async (name, args) => toolResult(name, await send("tools/call", { name, arguments: args })),
  };
}

export interface Answer {
  status?: number;
  headers: IncomingHttpHeaders;
  text: string;
}

export function exchange(
  { url, token }: Server,
  method: string,
  path: string,
  body?: string | Buffer,
  extra?: object,
): Promise<Answer> {
  const headers = {
    authorization: `Bearer ${token}`,
    "content-type": "application/json",
    accept: path.startsWith("/api/") ? "*/*" : "application/json, text/event-stream",
    ...extra,
  };
  return new Promise((resolve, reject) => {
    const outgoing = request(url + path, { method, agent, headers }, (response) => {
      const chunks: Buffer[] = [];
      response.on("data", (chunk) => chunks.push(chunk)).on("error", reject);
      response.on("end", () =>
        resolve({ status: response.statusCode, headers: response.headers, text: Buffer.concat(chunks).toString() }),
      );
    });
    outgoing.on("error", reject).end(body);
  });
}

/** The result in a JSON-RPC answer. One with images has it only as text. */
export function toolResult(tool: string, answer: Result): Result {
  const { structuredContent, content } = Object(answer.result);
  return succeeded(
    tool,
    structuredContent ?? (content ? { ...JSON.parse(content[0].text), images: content.slice(1) } : answer),
  );
}

/** A task that was killed on request has no `success`, though the call did its job. */
export function succeeded(tool: string, result: Result): Result {
  if (result.success || (result.status === "killed" && !result.error)) return result;
  throw new Error(`${tool} failed: ${JSON.stringify(result).slice(0, 1000)}`);
}
