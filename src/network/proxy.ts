import { BerthError } from "../wire/errors.ts";
import { splice } from "../wire/splice.ts";
import type { Answer } from "./exchange.ts";
import { relay } from "./relay.ts";
import type { Connection, Wish } from "./route.ts";
import { type Target, targetOf } from "./target.ts";

/** Decides, connects and records. */
export type Open = (target: Target, carries: Wish["carries"], login?: string) => Promise<Connection>;

/** The HTTP proxy that a sandbox's programs use. */
export function answerAsProxy(open: Open): Answer {
  return async (request, response) => {
    const { method, url = "" } = request;
    const login = request.headers["proxy-authorization"];
    if (method === "CONNECT") {
      const { socket } = await open(targetOf(`https://${url}`), "bytes", login);
      request.socket.write("HTTP/1.1 200 Connection established\r\n\r\n");
      return splice(request.socket, socket);
    }

    const [, scheme, rest] = /^(https?):\/\/[^/?#\\]*(.*)$/i.exec(url) ?? [];
    if (!scheme) throw new BerthError("INVALID_ARGUMENT", "This is Berth's proxy: send it a whole URL, or CONNECT.");
    const { socket, proxyHeaders } = await open(targetOf(url), scheme.length === 5 ? "https" : "http", login);
    const { host, origin } = new URL(url);
    const path = (proxyHeaders ? origin : "") + (rest?.startsWith("/") ? rest : `/${rest}`);
    await relay(request, response, { upstream: socket, path, headers: { host, ...proxyHeaders } });
  };
}
