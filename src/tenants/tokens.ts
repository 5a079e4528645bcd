import { hash as hashOf, randomBytes, timingSafeEqual } from "node:crypto";
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { jsonNames, readJson, writeJson } from "../data/files.ts";
import { BerthError } from "../wire/errors.ts";
import type { Caller } from "./caller.ts";

/** What is known of a token, less its hash. */
export interface TokenRecord extends Pick<Caller, "id" | "tenant" | "role" | "sandbox"> {
  all_tenants?: boolean;
  note?: string;
  created: string;
  expires?: string;
}

type Stored = TokenRecord & { sha256: string };
type Loaded = { path: string; hash: Buffer; caller: Caller };

/**
 * The tokens that `berth token` makes, one file each. A file never changes, and revoking deletes it, so a running
 * gateway needs no word from anyone: it keeps what it has read, and asks at each use whether the file is still there.
 */
export class Tokens {
  private readonly folder: string;
  private readonly read = new Map<string, Loaded>();

  constructor(dataDir: string) {
    this.folder = join(dataDir, "tokens");
  }

  create(wanted: Omit<TokenRecord, "id" | "created">): TokenRecord & { token: string } {
    const key = randomBytes(6).toString("hex");
    const token = `berth_${key}_${randomBytes(24).toString("base64url")}`;
    const record = { id: `tok_${key}`, ...wanted, created: new Date().toISOString() };
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    writeJson(this.path(record.id), { ...record, sha256: digest(token).toString("hex") } satisfies Stored);
    return { ...record, token };
  }

  list(): TokenRecord[] {
    const ids = existsSync(this.folder) ? jsonNames(this.folder) : [];
    return ids
      .filter(isTokenId)
      .flatMap((id) => readJson<Stored>(this.path(id)) ?? [])
      .map(({ sha256: _hash, ...record }) => record)
      .sort((a, b) => a.created.localeCompare(b.created));
  }

  revoke(id: string): void {
    if (!isTokenId(id) || !existsSync(this.path(id))) {
      // What was given may be the token itself, so it is not repeated.
      throw new BerthError("NOT_FOUND", `There is no token with that id in ${this.folder}.`, {
        hint: "`berth token list` shows the ids, which start with tok_.",
      });
    }
    rmSync(this.path(id));
  }

  /** Whose token this is, unless it was revoked or has expired. `hash` is its `digest`. */
  callerOf(token: string, hash: Buffer): Caller | undefined {
    const key = /^berth_([0-9a-f]{12})_/.exec(token)?.[1];
    const found = key === undefined ? undefined : this.live(`tok_${key}`);
    return found && timingSafeEqual(found.hash, hash) ? found.caller : undefined;
  }

  /** Whether the token behind a caller has been revoked, or has expired. */
  hasEnded({ id, until = Number.POSITIVE_INFINITY, grace = 0 }: Caller): boolean {
    // Whoever holds a link or a preview is `link:` or `preview:`, and the id of its maker.
    const token = /^(?:link:|preview:)?(tok_.*)/.exec(id)?.[1];
    try {
      return Date.now() >= until + grace || (token !== undefined && !this.live(token));
    } catch {
      return true;
    }
  }

  private live(id: string): Loaded | undefined {
    const found = this.read.get(id) ?? this.load(id);
    if (found && Date.now() < (found.caller.until ?? Number.POSITIVE_INFINITY) && existsSync(found.path)) return found;
    this.read.delete(id);
    return undefined;
  }

  private load(id: string): Loaded | undefined {
    const path = this.path(id);
    const stored = readJson<Stored>(path);
    if (!stored) return undefined;
    const { tenant, role, sandbox, all_tenants, expires, sha256 } = stored;
    const until = expires === undefined ? undefined : Date.parse(expires);
    const caller = { id, tenant, role, sandbox, allTenants: role === "admin" || all_tenants, until };
    const found = { path, hash: Buffer.from(sha256, "hex"), caller };
    this.read.set(id, found);
    return found;
  }

  private path(id: string): string {
    return join(this.folder, `${id}.json`);
  }
}

export function isTokenId(text: string): boolean {
  return /^tok_[0-9a-f]{12}$/.test(text);
}

/** Tokens are compared by their hashes, so that the time taken tells nothing of one, not even its length. */
export function digest(token: string): Buffer {
  return hashOf("sha256", token, "buffer");
}
