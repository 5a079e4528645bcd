import type { AuditLog } from "../audit/log.ts";
import { profileNamed } from "../config/profiles.ts";
import type { Profile } from "../config/schema.ts";
import type { History } from "../history/history.ts";
import { type Claim, claimSandbox } from "./claim.ts";
import type { SandboxRecord } from "./records.ts";
import type { SandboxServices } from "./services.ts";

const MAX_NOTICES = 5;

/** The host's side of a sandbox: its record, audit and history, claimed while it is in use or connected. */
export abstract class StoredSandbox {
  /** When it last had a call, a task or a stream. */
  usedAt: number;
  protected claim?: Claim;
  private claiming?: Promise<void>;
  private users = 0;
  private notices: string[] = [];

  constructor(
    public record: SandboxRecord,
    readonly services: SandboxServices,
  ) {
    this.usedAt = Date.parse(record.last_used);
  }

  abstract get connected(): boolean;

  get id(): string {
    return this.record.id;
  }

  get profile(): Profile {
    return profileNamed(this.services.config, this.record.profile);
  }

  /** One whose profile has left the configuration can only be stopped and destroyed. */
  get hasProfile(): boolean {
    return this.services.config.profiles.has(this.record.profile);
  }

  get inUse(): boolean {
    return this.users > 0;
  }

  /** Only within `use`. */
  get log(): AuditLog {
    if (!this.claim) throw new Error("the sandbox is not claimed");
    return this.claim.log;
  }

  /** Only within `use`. There is none with `audit: false`. */
  get history(): History | undefined {
    return this.claim?.history;
  }

  /** Runs `work` with the sandbox claimed by this process. It is not idle meanwhile. */
  async use<T>(work: () => T | Promise<T>): Promise<T> {
    this.users++;
    try {
      if (!this.claim) {
        this.claiming ??= this.takeClaim().finally(() => {
          this.claiming = undefined;
        });
        await this.claiming;
      }
      return await work();
    } finally {
      this.users--;
      this.releaseIfUnused().catch((err) =>
        this.services.logger.error({ err, sandbox: this.id }, "could not close a log"),
      );
    }
  }

  /** Only within `use`. */
  update(change: Partial<SandboxRecord>): void {
    const record = { ...this.record, ...change, last_used: new Date(this.usedAt).toISOString() };
    this.services.records.write(record);
    this.record = record;
  }

  /** Another process may have had it since we last looked. */
  reread(): void {
    this.record = this.services.records.read(this.id) ?? this.record;
    this.usedAt = Math.max(this.usedAt, Date.parse(this.record.last_used));
  }

  /** Something that the next result should tell the model. */
  notify(notice: string): void {
    if (!this.notices.includes(notice)) this.notices = [...this.notices, notice].slice(-MAX_NOTICES);
  }

  takeNotices(): string[] {
    return this.notices.splice(0);
  }

  /** Records what has happened already, and so cannot be refused for want of an audit. */
  protected note(type: string, details?: Record<string, unknown>, actor = "gateway"): void {
    this.safely(() => this.log.record(type, actor, details));
  }

  protected safely(write: () => void): void {
    try {
      write();
    } catch (err) {
      this.services.logger.error({ err, sandbox: this.id }, "could not write to the data folder");
    }
  }

  protected async releaseIfUnused(): Promise<void> {
    if (this.inUse || this.connected) return;
    const { claim } = this;
    this.claim = undefined;
    await claim?.release();
  }

  private async takeClaim(): Promise<void> {
    const { folder, config } = this.services;
    this.claim = await claimSandbox(folder, this.record, config.audit, {
      profile: () => this.profile,
      notify: (notice) => this.notify(notice),
      quota: this.services.quotaOf(this.record.tenant),
    });
    this.reread();
  }
}
