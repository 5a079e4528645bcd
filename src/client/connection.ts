import { type IncomingMessage, request as plainRequest } from "node:http";
import { Readable } from "node:stream";
import { json, text } from "node:stream/consumers";
import { type Environment, readEnvironment } from "../config/environment.ts";
import { storedToken } from "../tenants/admin-token.ts";
import { BerthError, errorCodes } from "../wire/errors.ts";

export interface Connection {
  url: string;
  token: string;
}

export interface Request {
  method?: string;
  headers?: Record<string, string>;
  body?: string | Uint8Array | Readable;
  signal?: AbortSignal;
}

/** The gateway of BERTH_URL. The token in the data folder is sent only to this machine. */
export function defaultConnection(environment: Environment = readEnvironment()): Connection {
  const { url } = environment;
  const { hostname, port } = new URL(url);
  // Node would send the token to port 80 in its place.
  if (port === "0") throw new BerthError("INVALID_ARGUMENT", `${url} names no port.`, { hint: "Set BERTH_URL." });
  const local = ["127.0.0.1", "localhost", "[::1]"].includes(hostname);
  const token = local ? storedToken(environment) : environment.token;
  if (token) return { url, token };
  throw new BerthError("DENIED", `There is no token for ${url}.`, {
    hint: "Set BERTH_TOKEN, or set BERTH_DATA_DIR to the gateway's data folder (./data under compose).",
  });
}

/** Sends one request, and throws the gateway's error if it fails. `node:http` starts much sooner than `fetch`. */
export async function send(
  { url, token }: Connection,
  path: string,
  { method, headers, body, signal }: Request = {},
): Promise<IncomingMessage> {
  const request = url.startsWith("https:") ? (await import("node:https")).request : plainRequest;
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const outgoing = request(
      url + path,
      { method, signal, headers: { ...headers, authorization: `Bearer ${token}` } },
      resolve,
    );
    outgoing.on("error", (error) => reject(signal?.aborted ? error : unreachable(url, error)));
    if (typeof body !== "object" || body instanceof Uint8Array) outgoing.end(body);
    else
      body
        .on("error", (error) => {
          reject(error);
          outgoing.destroy();
        })
        .pipe(outgoing);
  });
  if ((response.statusCode ?? 500) < 300) return response;
  throw refusal(response.statusCode, await text(response));
}

export async function sendJson<Answer>(
  connection: Connection,
  method: string,
  path: string,
  body?: object,
  signal?: AbortSignal,
): Promise<Answer> {
  const headers = { "content-type": "application/json" };
  const response = await send(connection, path, { method, headers, body: body && JSON.stringify(body), signal });
  return (await json(contentOf(response))) as Answer;
}

/** The path of one of a sandbox's routes. */
export function sandboxPath(
  sandbox: string,
  route = "",
  query: Record<string, string | number | undefined> = {},
): string {
  // In a URL these would lead to another route.
  if (/^\.{0,2}$/.test(sandbox)) throw new BerthError("SANDBOX_NOT_FOUND", `There is no sandbox "${sandbox}".`);
  const given = Object.entries(query).flatMap(([name, value]): [string, string][] =>
    value === undefined ? [] : [[name, `${value}`]],
  );
  return `/api/sandboxes/${encodeURIComponent(sandbox)}${route}${given.length > 0 ? `?${new URLSearchParams(given)}` : ""}`;
}

/** An answer's body, which fails in plain words if it is cut off. */
export function contentOf(response: IncomingMessage): Readable {
  async function* chunks(): AsyncGenerator<Buffer> {
    try {
      yield* response;
    } catch {
      throw new BerthError("UNAVAILABLE", "The gateway's answer was cut off before its end.", {
        hint: "Try again. For a download, `berth audit log` gives the cause.",
      });
    }
  }
  return Readable.from(chunks(), { objectMode: false }).on("close", () => response.destroy());
}

function unreachable(url: string, { message, code }: NodeJS.ErrnoException): BerthError {
  if (code === "ECONNRESET" || code === "EPIPE") {
    return new BerthError("UNAVAILABLE", `The connection to ${url} was cut before the answer came.`, {
      hint: "The gateway may have stopped. A call may have run in part; a copy has changed nothing, or all.",
    });
  }
  return new BerthError("UNAVAILABLE", `No gateway answers at ${url}: ${message || code}`, {
    hint: "Start one with `berth serve`, or set BERTH_URL.",
  });
}

function refusal(status: number | undefined, body: string): BerthError {
  try {
    const { error } = JSON.parse(body);
    return errorCodes.includes(error.code) ? BerthError.from(error) : new BerthError("INVALID_ARGUMENT", error.message);
  } catch {
    return new BerthError("UNAVAILABLE", `The gateway answered with status ${status}: ${body.slice(0, 200)}`);
  }
}
