import { unescape as decode } from "node:querystring";
import type { Secret } from "../config/network.ts";
import { BerthError } from "../wire/errors.ts";
import type { Answer } from "./exchange.ts";
import { maskHeaders, maskStream } from "./mask.ts";
import type { Open } from "./proxy.ts";
import { relay } from "./relay.ts";
import { targetOf } from "./target.ts";

/** Passes requests to the secret's one upstream, with the credential added. A redirect goes back to the sandbox. */
export function answerWithSecret(secret: Secret, variables: NodeJS.ProcessEnv, open: Open): Answer {
  return async (request, response) => {
    const { method, url = "" } = request;
    const { protocol, host, pathname } = new URL(secret.upstream);
    const climbs = /(^|[/\\])\.\.([/\\;#]|$)/.test(decode(url.split("?")[0] ?? ""));
    // TRACE asks a server to send the request back, credential and all.
    if (method === "CONNECT" || method === "TRACE" || !url.startsWith("/") || climbs) {
      throw new BerthError("DENIED", `$${secret.url_env} takes plain requests for paths under it, and no others.`);
    }
    const value = secretValue(secret, variables);
    const { socket, proxyHeaders } = await open(targetOf(secret.upstream), protocol === "https:" ? "https" : "http");
    const path = /^\/(\?|$)/.test(url) ? pathname + url.slice(1) : pathname.replace(/\/$/, "") + url;
    await relay(request, response, {
      upstream: socket,
      path: proxyHeaders ? `http://${host}${path}` : path,
      // A compressed answer could not be searched for the value.
      headers: {
        host,
        "accept-encoding": "identity",
        ...proxyHeaders,
        [secret.header.toLowerCase()]: secret.prefix + value,
      },
      rewrite(headers) {
        const { location, ...rest } = maskHeaders(headers, value);
        const asked = `${protocol}//${host}${path}`;
        return location ? { ...rest, location: seenFromInside(location, asked, secret, request.headers.host) } : rest;
      },
      filter: maskStream(value),
    });
  };
}

/** A place under the upstream is given as one under the local URL, and any other in full. */
function seenFromInside(location: string, asked: string, { upstream }: Secret, localHost = ""): string {
  const ascii = location.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16)}`);
  const { href = location } = URL.parse(ascii, asked) ?? {};
  const root = new URL(upstream).href;
  const base = root.replace(/\/$/, "");
  const rest = href.slice(base.length);
  // The local URL's root stands for the upstream just as it is written, with or without its last slash.
  const isUnder = href.startsWith(base) && (/^\/[^?#]/.test(rest) || href.split(/[?#]/)[0] === root);
  return isUnder ? `http://${localHost}${rest}` : href;
}

export function secretValue({ value_from_env, url_env }: Secret, variables: NodeJS.ProcessEnv): string {
  const value = variables[value_from_env]?.trim();
  if (value && /^[ -~]+$/.test(value)) return value;
  const fault = value ? "holds characters that a header cannot" : "is not set";
  throw new BerthError("UNAVAILABLE", `The secret for ${url_env} needs ${value_from_env}, which ${fault}.`, {
    hint: "The operator sets it in the gateway's environment.",
  });
}
