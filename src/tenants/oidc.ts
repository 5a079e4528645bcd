import { createRemoteJWKSet, decodeJwt, errors, type JWTPayload, type JWTVerifyGetKey, jwtVerify } from "jose";
import { z } from "zod";
import { type OidcSettings, secureUrl, type WrittenTenants } from "../config/tenants.ts";
import { BerthError } from "../wire/errors.ts";
import type { Caller } from "./caller.ts";
import { callerFrom } from "./claims.ts";

const MAX_VERIFIED = 10_000;
/** A signature is checked again after this time, against keys that jose keeps for ten minutes. */
const VERIFIED_MS = 60_000;
/** A call that began in time is not cut off: none waits longer than this. */
const GRACE_MS = 60_000;
const FETCH_MS = 5000;
const RETRY_MS = 2000;

/** Takes the access tokens of one OpenID Connect or OAuth issuer, as a resource server. */
export class Oidc {
  private readonly verified = new Map<string, { caller: Caller; until: number }>();
  private keys?: Promise<JWTVerifyGetKey>;

  /** `resource` is the gateway's MCP URL. */
  constructor(
    readonly settings: OidcSettings,
    private readonly tenants: WrittenTenants,
    readonly resource: string,
  ) {}

  /** Undefined if the token is not valid. `hash` stands for it in the cache. */
  async callerOf(token: string, hash: Buffer): Promise<Caller | undefined> {
    const key = hash.toString("latin1");
    const known = this.verified.get(key);
    if (known && Date.now() < known.until) return known.caller;
    this.verified.delete(key);

    const claims = await this.verify(token);
    if (!claims) return undefined;
    const expires = Number(claims.exp) * 1000;
    const caller = { ...callerFrom(claims, this.settings, this.tenants), until: expires, grace: GRACE_MS };
    const [oldest = ""] = this.verified.keys();
    if (this.verified.size >= MAX_VERIFIED) this.verified.delete(oldest);
    this.verified.set(key, { caller, until: Math.min(expires, Date.now() + VERIFIED_MS) });
    return caller;
  }

  /** Says so if a token that is not valid was made for somewhere else, which is most often a fault of the set-up. */
  mismatchIn(token: string): string | undefined {
    const { issuer, audience = this.resource } = this.settings;
    try {
      const { iss, aud } = decodeJwt(token);
      const differs = (claim: string, given: unknown, wanted: string): string | undefined =>
        [given].flat().includes(wanted)
          ? undefined
          : `Its \`${claim}\` is ${JSON.stringify(given ?? null).slice(0, 200)}, and this server takes "${wanted}".`;
      return differs("iss", iss, issuer) ?? differs("aud", aud, audience);
    } catch {
      return undefined;
    }
  }

  private async verify(token: string): Promise<JWTPayload | undefined> {
    const { issuer, audience = this.resource } = this.settings;
    try {
      // Only a token that says it is the issuer's is worth a request to the issuer.
      if (decodeJwt(token).iss !== issuer) return undefined;
      // The tolerance is for a token issued by a clock that runs ahead. Its end is held to the second.
      const options = { issuer, audience, requiredClaims: ["exp"], clockTolerance: 30 };
      const { payload } = await jwtVerify(token, await this.findKeys(), options);
      return Date.now() < Number(payload.exp) * 1000 ? payload : undefined;
    } catch (error) {
      const aboutKeys = ["ERR_JOSE_GENERIC", "ERR_JWKS_TIMEOUT", "ERR_JWKS_INVALID"];
      if (error instanceof errors.JOSEError && !aboutKeys.includes(error.code)) return undefined;
      throw new BerthError("UNAVAILABLE", `The keys of ${issuer} cannot be had: ${(error as Error).message}`, {
        hint: "Try again. If it lasts, the operator should check `oidc.issuer` in berth.yaml.",
      });
    }
  }

  private findKeys(): Promise<JWTVerifyGetKey> {
    if (this.keys) return this.keys;
    const { issuer, jwks_uri } = this.settings;
    this.keys = Promise.resolve(jwks_uri ? { jwks_uri } : discover(issuer, { jwks_uri: secureUrl })).then((found) =>
      createRemoteJWKSet(new URL(found.jwks_uri), { timeoutDuration: FETCH_MS, cooldownDuration: RETRY_MS }),
    );
    this.keys.catch(() => setTimeout(() => (this.keys = undefined), RETRY_MS).unref());
    return this.keys;
  }
}

/** Asks where OpenID Connect keeps an issuer's metadata, and then where RFC 8414 does. */
export async function discover<Key extends string>(
  issuer: string,
  wanted: Record<Key, typeof secureUrl>,
): Promise<Record<Key, string>> {
  const { origin, pathname } = new URL(issuer);
  const path = pathname.replace(/\/$/, "");
  const metadata = z.object({ issuer: z.literal(issuer), ...wanted });
  for (const place of [`${path}/.well-known/openid-configuration`, `/.well-known/oauth-authorization-server${path}`]) {
    const response = await fetch(origin + place, { signal: AbortSignal.timeout(FETCH_MS) });
    if (response.status >= 500) throw new Error(`it answered ${response.status}`);
    const found = metadata.safeParse(await response.json().catch(() => undefined));
    if (found.success) return found.data as Record<Key, string>;
  }
  throw new Error(
    `it serves no metadata with this exact \`issuer\` and an https \`${Object.keys(wanted).join("` and `")}\``,
  );
}
