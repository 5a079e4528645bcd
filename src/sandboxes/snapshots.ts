import { randomBytes } from "node:crypto";
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Config } from "../config/schema.ts";
import { tenantNamed } from "../config/tenants.ts";
import { jsonNames, readJson, writeJson } from "../data/files.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { type Caller, mayReach } from "../tenants/caller.ts";
import { quotaExceeded } from "../tenants/quota.ts";
import { BerthError } from "../wire/errors.ts";
import type { SandboxRecord } from "./records.ts";
import type { Sandbox } from "./sandbox.ts";

export interface Snapshot {
  id: string;
  tenant: string;
  profile: string;
  cwd?: string;
  /** The sandbox that it was taken of, unless it was only taken for a fork. It is kept as long as that is. */
  source?: string;
  /** It is kept at least until this time. */
  keep_until: string;
}

/** Covers the time from the start of a fork's snapshot until the fork has a record. */
const FORK_SECONDS = 3600;

/** Saved file systems that sandboxes can start from. */
export class Snapshots {
  private readonly folder: string;

  constructor(
    dataDir: string,
    private readonly runtime: Runtime,
    private readonly config: Config,
  ) {
    this.folder = join(dataDir, "snapshots");
    mkdirSync(this.folder, { recursive: true });
  }

  /** The record is written first, so that an image is never left without one. */
  async take(caller: Caller, sandbox: Sandbox, purpose: "keep" | "fork"): Promise<Snapshot> {
    const { profile, record } = sandbox;
    const shared = profile.mounts.find(
      ({ target, read_only }) => !read_only && `${profile.workspace}/`.startsWith(`${target.replace(/\/$/, "")}/`),
    );
    if (shared) {
      throw new BerthError("DENIED", `${shared.target} is a writable folder of the host, which a copy would share.`, {
        hint: "Use the history tool to go back to an earlier state.",
      });
    }
    if (purpose === "keep") this.checkRoom(caller, record);
    const snapshot: Snapshot = {
      id: `snap_${randomBytes(16).toString("hex")}`,
      tenant: record.tenant,
      profile: profile.name,
      cwd: record.cwd,
      source: purpose === "keep" ? record.id : undefined,
      keep_until: fromNow(purpose === "keep" ? profile.retention : FORK_SECONDS),
    };
    writeJson(this.path(snapshot.id), snapshot);
    try {
      await sandbox.snapshot(snapshot.id);
    } catch (error) {
      this.release(snapshot);
      throw error;
    }
    return snapshot;
  }

  /** From now on it is kept only while a sandbox needs it. */
  release(snapshot: Snapshot): void {
    writeJson(this.path(snapshot.id), { ...snapshot, source: undefined, keep_until: fromNow(0) });
  }

  get(tenant: string, id: string): Snapshot {
    const snapshot = /^snap_[0-9a-f]{32}$/.test(id) ? readJson<Snapshot>(this.path(id)) : undefined;
    if (snapshot?.tenant === tenant) return snapshot;
    throw snapshotNotFound(id);
  }

  all(): Snapshot[] {
    return jsonNames(this.folder).flatMap((id) => readJson<Snapshot>(this.path(id)) ?? []);
  }

  /** Removes those that are past their time, and that no sandbox needs. `sandboxes` gives all that still have files. */
  async collect(sandboxes: () => SandboxRecord[]): Promise<void> {
    const expired = this.all().filter(({ keep_until }) => Date.parse(keep_until) <= Date.now());
    if (expired.length === 0) return;
    const needed = new Set(sandboxes().flatMap(({ id, snapshot }) => [id, snapshot]));
    for (const { id, source } of expired) {
      if (needed.has(id) || (source && needed.has(source))) continue;
      await this.runtime.removeSnapshot(id);
      rmSync(this.path(id), { force: true });
    }
  }

  /** Its caller writes the new record with no `await` between, so the limits hold for calls that arrive together. */
  private checkRoom(caller: Caller, { id, name, tenant }: SandboxRecord): void {
    const kept = this.all().filter(({ source }) => source !== undefined);
    const own = kept
      .filter((snapshot) => snapshot.tenant === tenant)
      .sort((a, b) => a.keep_until.localeCompare(b.keep_until));
    const oldest = own.find(({ source }) =>
      mayReach(caller, { tenant, id: source, name: source === id ? name : undefined }),
    );
    const hint = `Give one up with the sandbox tool's drop_snapshot.${oldest ? ` Your oldest is ${oldest.id}.` : ""}`;
    const { max_snapshots } = tenantNamed(this.config, tenant);
    if (own.length >= max_snapshots)
      throw quotaExceeded(
        "max_snapshots",
        `Tenant ${tenant} keeps ${own.length} snapshots, which is its max_snapshots.`,
        hint,
      );
    if (kept.length >= this.config.max_snapshots)
      throw quotaExceeded(
        "max_snapshots",
        `The server keeps ${kept.length} snapshots, which is its max_snapshots.`,
        hint,
      );
  }

  private path(id: string): string {
    return join(this.folder, `${id}.json`);
  }
}

export function snapshotNotFound(id: string): BerthError {
  return new BerthError("NOT_FOUND", `There is no snapshot ${JSON.stringify(id.slice(0, 100))}.`, {
    hint: "Pass the `snapshot` that the sandbox tool's snapshot action gave.",
  });
}

function fromNow(seconds: number): string {
  return new Date(Date.now() + seconds * 1000).toISOString();
}
