import { rmSync, statSync } from "node:fs";
import type { Logger } from "pino";
import { auditPlace } from "../audit/place.ts";
import type { Config } from "../config/schema.ts";
import { tenantNamed } from "../config/tenants.ts";
import type { Quota } from "../history/quota.ts";
import { historyFolder } from "../history/store.ts";
import { BerthError } from "../wire/errors.ts";
import { freeRoom, type Holder, type Holdings, measure } from "./free-room.ts";
import { isGone, type Records, type SandboxRecord } from "./records.ts";

export interface RetentionOptions extends Omit<Holdings, "warn"> {
  config: Config;
  records: Records;
  logger: Logger;
}

interface Usage {
  /** As last measured, with what this process has stored since. */
  bytes: number;
  pruning?: Promise<void>;
  /** No pass starts before this time, unless much was stored since the last. */
  restUntil: number;
  grown: number;
}

const REST_MS = 1000;

/** Keeps each tenant's history and long outputs within `max_history`, and removes audits past `audit_retention`. */
export class Retention {
  private readonly usage = new Map<string, Usage>();

  constructor(private readonly options: RetentionOptions) {}

  quotaOf(tenant: string): Quota {
    const isOver = (): boolean => this.usageOf(tenant).bytes > tenantNamed(this.options.config, tenant).max_history;
    return {
      grew: (bytes) => {
        const usage = this.usageOf(tenant);
        usage.bytes += bytes;
        usage.grown += bytes;
        if (isOver()) void this.enforceIfDue(tenant);
      },
      makeRoom: async () => {
        // A pass that is under way may have measured before the latest growth.
        if (isOver()) await this.usageOf(tenant).pruning;
        if (isOver()) await this.enforceIfDue(tenant);
        return !isOver();
      },
    };
  }

  /** Also catches up with what other processes have stored. */
  async sweep(): Promise<void> {
    const { config, records, dataDir, claimed } = this.options;
    const tenants = new Set<string>();
    for await (const record of records.each(this.warn)) {
      tenants.add(record.tenant);
      const place = auditPlace(dataDir, record);
      const written = statSync(place.events, { throwIfNoEntry: false })?.mtimeMs ?? Date.parse(record.last_used);
      // A named sandbox stays until it is destroyed, and once its container is gone the history is all there is of it.
      const expires = (now: SandboxRecord): boolean => isGone(now) && (now.state === "destroyed" || !now.name);
      if (!expires(record) || Date.now() - written < config.audit_retention * 1000) continue;
      await claimed(record, async (_history, now) => {
        if (!expires(now)) return;
        for (const folder of [historyFolder(dataDir, now), place.folder])
          rmSync(folder, { recursive: true, force: true });
        rmSync(place.head, { force: true });
        records.remove(now);
      }).catch(this.warn);
    }
    for (const tenant of tenants) await this.enforce(tenant);
  }

  private usageOf(tenant: string): Usage {
    let usage = this.usage.get(tenant);
    if (!usage) {
      usage = { bytes: 0, restUntil: 0, grown: 0 };
      this.usage.set(tenant, usage);
      setTimeout(() => this.enforce(tenant), REST_MS).unref();
    }
    return usage;
  }

  private async enforceIfDue(tenant: string): Promise<void> {
    const { restUntil, grown } = this.usageOf(tenant);
    if (Date.now() >= restUntil || grown > tenantNamed(this.options.config, tenant).max_history / 20)
      await this.enforce(tenant);
  }

  private enforce(tenant: string): Promise<void> {
    const usage = this.usageOf(tenant);
    usage.pruning ??= this.prune(tenant, usage)
      .catch(this.warn)
      .finally(() => {
        usage.pruning = undefined;
        usage.restUntil = Date.now() + REST_MS;
      });
    return usage.pruning;
  }

  private async prune(tenant: string, usage: Usage): Promise<void> {
    const { config, records, dataDir, claimed } = this.options;
    usage.grown = 0;
    const holders: Holder[] = [];
    for await (const record of records.each(this.warn))
      if (record.tenant === tenant) holders.push(measure(dataDir, record));
    usage.bytes = holders.reduce((sum, { history, details }) => sum + history + details, usage.grown);
    const cap = tenantNamed(config, tenant).max_history;
    if (usage.bytes > cap) await freeRoom(holders, usage, cap, { dataDir, claimed, warn: this.warn });
  }

  private readonly warn = (err: unknown): void => {
    const busy = err instanceof BerthError && err.code === "BUSY";
    this.options.logger[busy ? "debug" : "error"]({ err }, "could not prune the history");
  };
}
