import { sign, unsign } from "../data/signing.ts";
import { BerthError } from "../wire/errors.ts";
import type { Caller } from "./caller.ts";

export const LINK_PATH = "/link";

/** What a link lets whoever holds it do. */
export interface Grant {
  /** Who made it. */
  caller: Caller;
  sandbox: string;
  /** Absolute. That of a folder ends in a slash. */
  path: string;
  upload: boolean;
}

/** URLs that stand in for a token, for one path and a short time. They are signed and not stored. */
export class Links {
  /** Set once there is an HTTP server. */
  gatewayUrl?: string;

  constructor(
    private readonly secret: string,
    private readonly lifetimeSeconds: number,
  ) {}

  make({ caller, sandbox, path, upload }: Grant): { url: string; expires: string } {
    if (this.gatewayUrl === undefined) {
      throw new BerthError("UNAVAILABLE", "This Berth talks over stdio, and so has no web address to link to.", {
        hint: "Move the file with fs read or write, or have the user connect through `berth serve`.",
      });
    }
    const expires = Math.min(Date.now() + this.lifetimeSeconds * 1000, caller.until ?? Number.POSITIVE_INFINITY);
    // A list and not an object, since a model has to copy the URL out, character by character.
    const packed: Packed = [sandbox.slice("sb_".length), path, Number(upload), expires, caller.tenant, caller.id];
    const signed = sign(this.secret, "link", Buffer.from(JSON.stringify(packed)).toString("base64url"));
    return { url: `${this.gatewayUrl}${LINK_PATH}/${signed}`, expires: new Date(expires).toISOString() };
  }

  /** Throws unless the link is ours and has not expired. */
  open(signed: string): Grant {
    const value = unsign(this.secret, "link", signed);
    const hint = "Ask for a new link.";
    if (value === undefined)
      throw new BerthError("NOT_FOUND", "This link is not valid. Was all of it copied?", { hint });
    const [id, path, upload, expires, tenant, maker]: Packed = JSON.parse(Buffer.from(value, "base64url").toString());
    if (Date.now() >= expires) throw new BerthError("DENIED", "This link has expired.", { hint });
    return { caller: { id: `link:${maker}`, tenant, role: "user" }, sandbox: `sb_${id}`, path, upload: upload === 1 };
  }
}

type Packed = [sandbox: string, path: string, upload: number, expires: number, tenant: string, maker: string];
