import { type Caller, mayReach } from "../tenants/caller.ts";
import { ArchiveQuota } from "./archive-quota.ts";
import { admit } from "./capacity.ts";
import type { GuestLink } from "./guest-link.ts";
import { sandboxNotFound } from "./names.ts";
import type { Pool } from "./pool.ts";
import { isSandboxId, type SandboxRecord } from "./records.ts";
import { Retention } from "./retention.ts";
import { Sandbox } from "./sandbox.ts";
import type { SandboxServices } from "./services.ts";
import { type Snapshot, type Snapshots, snapshotNotFound } from "./snapshots.ts";

/** Finds sandboxes. What it holds in memory is a cache of the records in the data folder. */
export class Sandboxes {
  readonly retention: Retention;
  private readonly known = new Map<string, Sandbox>();
  /** A destroyed sandbox's record never changes, and they pile up, so each is read once. */
  private readonly ended = new Map<string, SandboxRecord>();
  private rereadAt = 0;
  readonly services: SandboxServices;

  constructor(
    services: Omit<SandboxServices, "admit" | "countRunning" | "quotaOf" | "chargeTo">,
    readonly snapshots: Snapshots,
    readonly pool?: Pool,
  ) {
    this.retention = new Retention({
      ...services,
      dataDir: services.folder.path,
      claimed: async (record, work) => {
        // A destroyed sandbox is known no longer, but has a history still.
        const sandbox = this.byId(record.id) ?? new Sandbox(record, this.services);
        const result = await sandbox.use(() => work(sandbox.history, sandbox.record));
        if (!services.records.read(record.id)) this.known.delete(record.id);
        return result;
      },
    });
    const archives = new ArchiveQuota(services.config, services.containers.runtime, () => [
      ...this.all().flatMap(({ record }) => (record.state === "removed" ? [] : [record])),
      ...snapshots.all(),
    ]);
    this.services = {
      ...services,
      quotaOf: (tenant) => this.retention.quotaOf(tenant),
      chargeTo: (tenant) => archives.chargeTo(tenant),
      admit: (sandbox) => admit(sandbox, this, services.config),
      countRunning: () => this.all().filter(({ connected }) => connected).length,
    };
  }

  /** Those that this process knows of, less the destroyed. */
  all(): Sandbox[] {
    for (const [id, sandbox] of this.known) if (sandbox.record.state === "destroyed") this.known.delete(id);
    return [...this.known.values()];
  }

  /** Learns of the sandboxes that other processes, or earlier ones, made or changed. */
  refresh(): Sandbox[] {
    const { records, logger } = this.services;
    const ids = new Set(records.ids());
    for (const id of this.ended.keys()) if (!ids.has(id)) this.ended.delete(id);
    // Clients can ask for this as often as they like, so the records that are known are read once a second at most.
    const reread = performance.now() - this.rereadAt > 1000;
    if (reread) this.rereadAt = performance.now();
    for (const id of ids) {
      try {
        const sandbox = this.byId(id);
        // Removed ones pile up, and each is read again anyway before it is used.
        if (!reread || !sandbox || sandbox.connected || sandbox.inUse || sandbox.record.state === "removed") continue;
        sandbox.reread();
      } catch (err) {
        logger.error({ err, sandbox: id }, "could not read a sandbox's record");
      }
    }
    return this.all();
  }

  /** Whether the container with this id belongs to nothing, just now. A record that cannot be read still owns it. */
  isStray(id: string): boolean {
    const sandbox = this.known.get(id);
    if (this.pool?.holds(id) || sandbox?.inUse || sandbox?.connected) return false;
    try {
      return ["removed", "destroyed", undefined].includes(this.services.records.read(id)?.state);
    } catch {
      return false;
    }
  }

  /** Those that the caller may reach. */
  visibleTo(caller: Caller): Sandbox[] {
    return this.refresh().filter(({ record }) => mayReach(caller, record));
  }

  /** The records of the destroyed ones that the caller may reach. */
  destroyed(caller: Caller): SandboxRecord[] {
    // One that was destroyed a moment ago is dropped from those that are known, so that `refresh` reads it again.
    this.all();
    this.refresh();
    return [...this.ended.values()].filter((record) => mayReach(caller, record));
  }

  /** By id or by name. */
  find(caller: Caller, reference: string): Sandbox | undefined {
    const id = isSandboxId(reference) ? reference : this.services.records.idNamed(caller.tenant, reference);
    const sandbox = id === undefined ? undefined : this.byId(id);
    return sandbox && sandbox.record.state !== "destroyed" && mayReach(caller, sandbox.record) ? sandbox : undefined;
  }

  tenantOf(id: string): string | undefined {
    return this.byId(id)?.record.tenant;
  }

  get(caller: Caller, reference: string): Sandbox {
    const sandbox = this.find(caller, reference);
    if (!sandbox) throw sandboxNotFound(reference);
    return sandbox;
  }

  /** By id or by name, in any state: a sandbox's audit and history outlive it. */
  recordOf(caller: Caller, reference: string): SandboxRecord {
    const { records } = this.services;
    const record = records.read(reference) ?? records.named(caller.tenant, reference);
    if (!record || !mayReach(caller, record)) throw sandboxNotFound(reference);
    return record;
  }

  /** `warm` is its container, if that comes from the pool. */
  add(record: SandboxRecord, warm?: Promise<GuestLink>): Sandbox {
    const sandbox = new Sandbox(record, this.services, warm);
    this.known.set(record.id, sandbox);
    return sandbox;
  }

  async destroy(sandbox: Sandbox, reason: string): Promise<void> {
    await sandbox.remove("destroyed", reason);
    if (sandbox.record.snapshot) await this.collectSnapshots();
  }

  /** A snapshot that cannot be removed now is tried again at the next upkeep. */
  async collectSnapshots(): Promise<void> {
    const withFiles = (): SandboxRecord[] =>
      this.refresh().flatMap(({ record }) => (record.state === "removed" ? [] : [record]));
    await this.snapshots
      .collect(withFiles)
      .catch((err) => this.services.logger.warn({ err }, "could not remove a snapshot"));
  }

  /** A token for one sandbox reaches only the snapshots that were taken of it. */
  snapshotFor(caller: Caller, id: string): Snapshot {
    const snapshot = this.snapshots.get(caller.tenant, id);
    const name = this.services.records.read(snapshot.source ?? "")?.name;
    if (!mayReach(caller, { tenant: snapshot.tenant, id: snapshot.source, name })) throw snapshotNotFound(id);
    return snapshot;
  }

  private byId(id: string): Sandbox | undefined {
    const sandbox = this.known.get(id);
    if (sandbox || this.ended.has(id)) return sandbox;
    const record = this.services.records.read(id);
    if (record?.state !== "destroyed") return record && this.add(record);
    this.ended.set(id, record);
    return undefined;
  }
}
