import {
  type IncomingHttpHeaders,
  type IncomingMessage,
  type OutgoingHttpHeaders,
  type ServerResponse,
  request as send,
} from "node:http";
import type { Duplex, Transform } from "node:stream";
import { pipeline } from "node:stream/promises";
import { BerthError } from "../wire/errors.ts";
import { splice } from "../wire/splice.ts";
import { isWebSocket } from "./upgrades.ts";

export interface Relay {
  /** A new connection, for this request alone. */
  upstream: Duplex;
  path: string;
  /** Laid over the request's own. One that is undefined is left out. */
  headers: OutgoingHttpHeaders;
  /** Changes the response's headers. */
  rewrite?(headers: IncomingHttpHeaders): IncomingHttpHeaders;
  /** The response's body passes through it. It must keep the length. */
  filter?: Transform;
}

const LAST_WORDS_MS = 1000;
const HOP_BY_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|upgrade|expect|http2-settings)$/;

/** Passes one HTTP request on and its response back, streaming both. A WebSocket goes on until either side ends it. */
export async function relay(request: IncomingMessage, response: ServerResponse, options: Relay): Promise<void> {
  const { upstream, path, rewrite = (headers) => headers, filter } = options;
  const webSocket = isWebSocket(request);
  const upgrade = webSocket && { connection: "Upgrade", upgrade: "websocket" };
  const wanted = Object.entries({ ...endToEnd(request.headers), ...options.headers, ...upgrade });
  const headers = Object.fromEntries(wanted.filter(([, value]) => value !== undefined));
  const client = request.socket;
  const hangUp = (): void => void upstream.destroy();
  client.once("close", hangUp);
  // A WebSocket has no half-close: a client that ends its side has left, whether or not the server notices.
  if (webSocket) client.once("end", () => setTimeout(() => client.destroy(), LAST_WORDS_MS).unref());
  try {
    if (client.destroyed) return;
    const outgoing = send({
      method: request.method,
      path,
      headers,
      maxHeaderSize: 65_536,
      createConnection: () => upstream,
    });
    const answer = await new Promise<IncomingMessage>((resolve, reject) => {
      outgoing.on("response", resolve).on("error", (error) => reject(noAnswer(error)));
      outgoing.on("close", () => reject(noAnswer(new Error("it closed the connection"))));
      if (webSocket) {
        outgoing.on("upgrade", (switched, _socket, head) => {
          upstream.unshift(head);
          resolve(switched);
        });
      }
      request.pipe(outgoing);
    });

    const { "transfer-encoding": _framing, ...answered } = rewrite(endToEnd(answer.headers));
    if (answer.statusCode === 101) {
      if (!webSocket) throw new BerthError("UNAVAILABLE", "The server switched protocols unasked.");
      response.writeHead(101, { ...answered, ...upgrade }).flushHeaders();
      return await splice(client, upstream);
    }
    // The body may be long in coming. `flushHeaders` would encode the bytes of a header as if they were text.
    response.writeHead(answer.statusCode ?? 502, answered).write(Buffer.alloc(0));
    // With no length or chunks of its own, a body that was cut off looks whole but for its connection's error.
    const framed = "content-length" in answer.headers || "transfer-encoding" in answer.headers;
    await pipeline([answer, ...(filter ? [filter] : []), response], { end: framed });
    if (framed) return;
    if (upstream.errored) throw upstream.errored;
    response.end();
  } finally {
    client.off("close", hangUp);
    hangUp();
    request.unpipe().resume();
  }
}

/** The length goes last, since Node garbles a `content-disposition` that follows it. */
function endToEnd({ "content-length": length, ...headers }: IncomingHttpHeaders): IncomingHttpHeaders {
  const kept = Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name));
  return { ...Object.fromEntries(kept), ...(length && { "content-length": length }) };
}

function noAnswer(error: Error): BerthError {
  if (error instanceof BerthError) return error;
  return new BerthError("UNAVAILABLE", `Berth's gateway got no proper answer from the server: ${error.message}.`);
}
