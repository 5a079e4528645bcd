import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import type { Context, MiddlewareHandler } from "hono";
import { FailedCall } from "../calls/run-call.ts";
import type { Gateway } from "../gateway.ts";
import type { Authenticate } from "../tenants/authenticate.ts";
import type { Caller } from "../tenants/caller.ts";
import type { Oidc } from "../tenants/oidc.ts";
import { BerthError } from "../wire/errors.ts";
import type { Env } from "./env.ts";
import { errorResponse } from "./errors.ts";
import { challenge } from "./oauth.ts";

const STREAM_PATH = /^\/api\/.*\/(events|shell|forward|files|archive|export)$/;

/** Takes the token from the path's `:token` if there is one, else from the headers. */
export function requireToken(gateway: Gateway, authenticate: Authenticate, oidc?: Oidc): MiddlewareHandler<Env> {
  return async (c, next) => {
    const token = c.req.param("token") ?? tokenIn(c.env.incoming.headers);
    const caller = token === undefined ? undefined : await authenticate(token);
    if (caller) {
      c.set("caller", caller);
      letIn(gateway, caller, c.env, STREAM_PATH.test(c.req.path));
      return waitsIdly(c) ? next() : gateway.fairShare.run(caller.tenant, next);
    }
    const [message, advice] =
      token === undefined
        ? ["A token is needed.", "Send `Authorization: Bearer <token>`."]
        : [
            ["The token is not valid.", oidc?.mismatchIn(token)].join(" ").trim(),
            "It may be mistyped, revoked or expired: ask the operator for a new one.",
          ];
    const error = new BerthError("DENIED", message, {
      hint: `${advice} The admin's is BERTH_TOKEN, or the file \`token\` in the data folder.`,
      rule: "token",
    });
    recordRefusal(gateway, undefined, c.env.incoming, error);
    const response = errorResponse(error, 401);
    response.headers.set("www-authenticate", challenge(oidc, token !== undefined));
    return response;
  };
}

/** For the holder of a link or a preview, which lasts no longer than the token that made it. */
export function letInByUrl(gateway: Gateway, caller: Caller, request: Env["Bindings"]): void {
  if (gateway.tokens.hasEnded(caller))
    throw new BerthError("DENIED", "The token that made this URL has been revoked, or has expired.", { rule: "token" });
  letIn(gateway, caller, request, true);
}

/** Checks where a request comes from, and cuts it off if the token behind it ends while it is open. */
function letIn(
  { addresses, openRequests }: Gateway,
  caller: Caller,
  { incoming, outgoing }: Env["Bindings"],
  isStream: boolean,
): void {
  const { socket } = incoming;
  addresses.check(caller.tenant, ...origin(incoming));
  if (socket.destroyed) return;
  // A proxy sends many people's requests down one connection, so it is the caller's only for this request.
  const held = "upgrade" in incoming.headers ? socket : outgoing;
  if (isStream) held.once("close", openRequests.countStream(caller.tenant));
  held.once(
    "close",
    openRequests.watch(caller, () => socket.destroy()),
  );
}

/** Never with the path, which may hold a token. */
export function recordRefusal(
  { refusals, addresses }: Gateway,
  caller: Caller | undefined,
  request: IncomingMessage,
  error: unknown,
): void {
  if (!(error instanceof BerthError) || error instanceof FailedCall) return;
  const address = addresses.clientOf(...origin(request));
  refusals.record(caller, error.toJSON(), { address });
}

/** It stays open while it does nothing, so it is no sign of a flood. */
function waitsIdly({ req, env }: Context<Env>): boolean {
  if (req.method !== "GET") return false;
  if (req.path.endsWith("/events")) return env.incoming.headers.accept === "text/event-stream";
  return /\/(shell|forward)$/.test(req.path);
}

function origin({ socket, headers }: IncomingMessage): [peer?: string, forwardedFor?: string] {
  return [socket.remoteAddress, headers["x-forwarded-for"]?.toString()];
}

/** A browser can add no header to a WebSocket, so it offers the subprotocols `berth` and `bearer.<base64url>`. */
export function tokenIn({
  authorization = "",
  "sec-websocket-protocol": protocols = "",
}: IncomingHttpHeaders): string | undefined {
  const offered = /(?:^|[ ,])bearer\.([\w-]+)/.exec(protocols)?.[1];
  return /^Bearer +(.+)$/i.exec(authorization)?.[1] ?? (offered && Buffer.from(offered, "base64url").toString());
}
