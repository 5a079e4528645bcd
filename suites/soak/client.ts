/** Long enough for a call to wait behind the starts of all the other sandboxes. */
const HANG_MS = 90_000;

/**
 * An MCP session that never retries, and learns at once of a connection that breaks, as the official client does not.
 * With no answer, a call gives the error NO_ANSWER, or HUNG.
 */
export function openSession(gateway) {
  const headers = {
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
    "mcp-protocol-version": "2025-11-25",
  };
  let id = 0;
  const send = async (method, params, signal) => {
    const body = JSON.stringify({ jsonrpc: "2.0", id: ++id, method, params });
    const response = await gateway.fetch("/mcp", { method: "POST", headers, body, signal });
    if (method === "initialize") headers["mcp-session-id"] = response.headers.get("mcp-session-id");
    return response.text();
  };

  return async (name, args) => {
    const signal = AbortSignal.timeout(HANG_MS);
    let text;
    try {
      if (!headers["mcp-session-id"]) {
        const clientInfo = { name: "soak", version: "1" };
        await send("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo }, signal);
      }
      text = await send("tools/call", { name, arguments: args }, signal);
    } catch (error) {
      return { error: { code: signal.aborted ? "HUNG" : "NO_ANSWER", message: (error.cause ?? error).message } };
    }
    const { result } = JSON.parse(/^data: (.+)\s*$(?![\s\S])/m.exec(text)?.[1] ?? text);
    return result?.structuredContent ?? { error: { code: "NO_RESULT", message: text } };
  };
}
