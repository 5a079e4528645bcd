import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { atMost } from "../wire/at-most.ts";
import { BerthError } from "../wire/errors.ts";

/** Longer than the time for which proxies and clients keep an idle connection, so that they close it first. */
const KEEP_ALIVE_MS = 125_000;
const DRAIN_MS = 5000;

/** Takes the port. The caller adds the listener for requests. */
export async function listen(host: string, port: number): Promise<{ server: Server; url: string }> {
  // A large upload takes as long as it takes.
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS, requestTimeout: 0, headersTimeout: 60_000 });
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const cause = code === "EADDRINUSE" ? "the port is already in use" : message;
    throw new BerthError("UNAVAILABLE", `Cannot listen on ${host}:${port}: ${cause}.`, {
      hint: "Stop what uses it, or set BERTH_PORT or BERTH_HOST.",
    });
  }
  const shown = ["0.0.0.0", "::"].includes(host) ? "127.0.0.1" : host;
  return {
    server,
    url: `http://${shown.includes(":") ? `[${shown}]` : shown}:${(server.address() as AddressInfo).port}`,
  };
}

/** Takes no more requests, and gives those under way a few seconds to end. */
export async function drain(server: Server): Promise<void> {
  const sweeper = setInterval(() => server.closeIdleConnections(), 50);
  // The server waits for its WebSockets too, but cannot close them.
  await atMost(DRAIN_MS, once(server.close(), "close"));
  clearInterval(sweeper);
  server.closeAllConnections();
}
