import type { ServerResponse } from "node:http";

const KEEP_ALIVE_MS = 15_000;

/** The HTTP response to one MCP request: plain JSON, or an event stream if anything is sent before the answer. */
export class Reply {
  /** One that `mayStream` is also kept alive, so that no proxy takes a quiet call for a dead one. */
  constructor(
    private readonly response: ServerResponse,
    mayStream: boolean,
  ) {
    if (!mayStream || response.destroyed) return;
    const timer = setInterval(() => this.stream(": keepalive\n\n"), KEEP_ALIVE_MS).unref();
    response.once("close", () => clearInterval(timer));
  }

  notify(notification: object): void {
    this.stream(event({ jsonrpc: "2.0", ...notification }));
  }

  /** A request that was cancelled ends with no answer. */
  end(answer?: object): void {
    const { response } = this;
    if (response.writableEnded) return;
    if (answer && !response.headersSent) {
      response.setHeader("content-type", "application/json").end(JSON.stringify(answer));
      return;
    }
    this.stream(answer ? event(answer) : "");
    response.end();
  }

  private stream(text: string): void {
    const { response } = this;
    if (response.writableEnded) return;
    if (!response.headersSent) response.writeHead(200, STREAM);
    response.write(text);
  }
}

const STREAM = {
  "content-type": "text/event-stream",
  "cache-control": "no-cache, no-transform",
  "x-accel-buffering": "no",
};

function event(message: object): string {
  return `event: message\ndata: ${JSON.stringify(message)}\n\n`;
}
