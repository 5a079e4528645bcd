import type { IncomingHttpHeaders, IncomingMessage, OutgoingHttpHeaders, RequestListener } from "node:http";
import { Visits } from "../calls/visits.ts";
import type { Gateway } from "../gateway.ts";
import { respond } from "../network/exchange.ts";
import type { Preview } from "../network/previews.ts";
import { relay } from "../network/relay.ts";
import type { Caller } from "../tenants/caller.ts";
import { BerthError } from "../wire/errors.ts";
import { STALLED_MS } from "./body.ts";
import { letInByUrl, recordRefusal, tokenIn } from "./token.ts";

/** Whether this is a token that the gateway takes. */
type IsOurs = (token: string) => unknown;

const OUR_COOKIE = /^\s*(__(Host|Secure)-)?berth/i;

/** Serves the requests whose Host is a preview's, and leaves the rest to `next`. No route of Berth's is on such a host. */
export function servePreviews(gateway: Gateway, isOurs: IsOurs, next: RequestListener): RequestListener {
  const visits = new Visits();
  return (request, response) => {
    const preview = gateway.previews.find(request.headers.host);
    if (!preview) return next(request, response);
    void respond(request, response, async () => {
      const id = preview.maker ? `preview:${preview.maker}` : "preview";
      const caller: Caller = { id, role: "user", tenant: gateway.sandboxes.tenantOf(preview.sandbox) ?? "" };
      const sandbox = gateway.sandboxes.find(caller, preview.sandbox);
      if (!sandbox) throw new BerthError("SANDBOX_NOT_FOUND", "This preview's sandbox no longer exists.");
      let leave: () => void;
      try {
        letInByUrl(gateway, caller, { incoming: request, outgoing: response });
        leave = await gateway.fairShare.enter(caller.tenant);
      } catch (error) {
        recordRefusal(gateway, caller, request, error);
        throw error;
      }
      try {
        // Behind a body that the server does not read, a client's leaving cannot be seen.
        const { socket } = request;
        socket.setTimeout(STALLED_MS);
        request.once("end", () => socket.setTimeout(0));
        const headers = await inward(request, preview, isOurs);
        await relay(request, response, {
          upstream: await visits.connect(caller, sandbox, preview.port),
          path: request.url ?? "/",
          headers,
          rewrite(answered) {
            // What follows the head may be a WebSocket or a stream of events, which is no sign of a flood.
            leave();
            return outward(answered, preview);
          },
        });
      } finally {
        leave();
      }
    });
  };
}

/** The server sees a request to its own localhost, which dev servers insist on, and nothing of Berth's. */
async function inward({ headers }: IncomingMessage, preview: Preview, isOurs: IsOurs): Promise<OutgoingHttpHeaders> {
  const host = `localhost:${preview.port}`;
  const local = (url?: string): string | undefined => url?.replace(preview.origin, `http://${host}`);
  // A token that is refused with an error is ours all the same.
  const token = tokenIn(headers);
  const ours = token !== undefined && (await (async () => isOurs(token))().catch(() => true));
  const cookies = headers.cookie?.split(";").filter((cookie) => !OUR_COOKIE.test(cookie));
  return {
    host,
    origin: local(headers.origin),
    referer: local(headers.referer),
    ...(ours ? { authorization: undefined, "sec-websocket-protocol": undefined } : {}),
    cookie: cookies?.join(";").trim() || undefined,
    forwarded: undefined,
    "x-forwarded-host": undefined,
    "x-forwarded-port": undefined,
    "x-forwarded-proto": undefined,
  };
}

function outward(headers: IncomingHttpHeaders, { port, origin }: Preview): IncomingHttpHeaders {
  const { location, "set-cookie": cookies, "clear-site-data": _clearsTheWholeDomain, ...rest } = headers;
  const inside = new RegExp(`^http://(localhost|127\\.0\\.0\\.1|0\\.0\\.0\\.0):${port}(?!\\d)`);
  return {
    ...rest,
    // The host name is the key, so links must not pass it on.
    "referrer-policy": "same-origin",
    ...(location && { location: location.replace(inside, origin) }),
    // A cookie stays with its own preview.
    ...(cookies && { "set-cookie": cookies.map((cookie) => cookie.replace(/;\s*domain\s*=[^;]*/gi, "")) }),
  };
}
