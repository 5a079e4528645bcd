import pLimit from "p-limit";
import type { Logger } from "pino";
import type { Config, Profile } from "../config/schema.ts";
import { tenantNamed } from "../config/tenants.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { BerthError } from "../wire/errors.ts";
import type { Conversations } from "./conversations.ts";
import { stopIfIdle } from "./idle.ts";
import type { Sandbox } from "./sandbox.ts";
import type { Sandboxes } from "./sandboxes.ts";

export interface UpkeepOptions {
  sandboxes: Sandboxes;
  conversations: Conversations;
  runtime: Runtime;
  config: Config;
  instance: string;
  logger: Logger;
}

/** The stopped sandboxes with no name that a tenant keeps, from the latest used down to some point. */
interface Pile {
  count: number;
  bytes: number;
}

const TICK_MS = 1000;
const TICKS_PER_STRAYS = 10;
const TICKS_PER_SWEEP = 60;
const TICKS_PER_PRUNE = 600;
const MAX_STOPPED = 200;
/** Calls do not write the record, so its `last_used` may be this far behind when the gateway is killed. */
const LAST_USED_MS = 10_000;

/** What the server does between calls: adopt, stop what is idle, and remove what is old or stray. */
export class Upkeep {
  private readonly busy = new Set<unknown>();
  private readonly removals = pLimit(2);
  private timer?: NodeJS.Timeout;
  private ticks = 0;

  constructor(private readonly options: UpkeepOptions) {}

  start(): void {
    this.tick();
    this.timer = setInterval(() => this.tick(), TICK_MS).unref();
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private tick(): void {
    const { sandboxes } = this.options;
    const ticksPerPrune = Math.ceil(Math.min(TICKS_PER_PRUNE, this.options.config.audit_retention));
    if (this.ticks % ticksPerPrune === 0) this.attempt("prune", () => sandboxes.retention.sweep());
    if (this.ticks % TICKS_PER_STRAYS === 0) this.attempt("strays", () => this.removeStrays());
    if (this.ticks++ % TICKS_PER_SWEEP === 0) this.attempt("sweep", () => this.sweep());
    const stoppedByTenant = new Map<string, Pile>();
    const tended = sandboxes.all().filter(({ record }) => record.state !== "removed");
    for (const sandbox of tended.sort((a, b) => b.usedAt - a.usedAt)) {
      const { state, name, tenant, archived = 0 } = sandbox.record;
      if (state === "running") this.attempt(sandbox, () => this.tendRunning(sandbox));
      // Its first call was refused. The pool's container runs all the same, and must count and grow idle.
      else if (sandbox.aboutToStart && !sandbox.inUse) this.attempt(sandbox, () => sandbox.use(() => sandbox.guest()));
      else if (name === undefined) {
        const newer = stoppedByTenant.get(tenant) ?? { count: 0, bytes: 0 };
        const reason = this.whyRemove(sandbox, newer);
        if (reason) this.attempt(sandbox, () => this.removeStopped(sandbox, reason));
        else stoppedByTenant.set(tenant, { count: newer.count + 1, bytes: newer.bytes + archived });
      }
    }
  }

  private async tendRunning(sandbox: Sandbox): Promise<void> {
    const { ephemeral, shared, name, abandoned, last_used } = sandbox.record;
    if (!sandbox.connected)
      return ephemeral ? sandbox.remove("removed", "its Berth process ended") : this.adopt(sandbox);
    const stored = Date.parse(last_used);
    if (sandbox.usedAt > stored && Date.now() - stored > LAST_USED_MS) await sandbox.use(() => sandbox.update({}));
    const { idle_timeout } = this.timesOf(sandbox);
    const unwanted = abandoned && !shared && name === undefined;
    const seconds = unwanted ? Math.min(idle_timeout, this.options.config.ended_session_timeout) : idle_timeout;
    await stopIfIdle(sandbox, seconds * 1000, `it was idle for ${seconds} s`);
  }

  /** To take a stdio client's sandbox would lock that client out, so one that can stop itself whole is left to. */
  private async adopt(sandbox: Sandbox): Promise<void> {
    const { runtime } = this.options;
    const stopsItself = sandbox.record.private && runtime.keeps === "files";
    if (!stopsItself || (await runtime.state(sandbox.id)) !== "running") await sandbox.adopt();
  }

  private async removeStopped(sandbox: Sandbox, reason: string): Promise<void> {
    const { usedAt } = sandbox;
    if (sandbox.inUse) return;
    const state = sandbox.record.state === "new" ? "destroyed" : "removed";
    await this.removals(() => sandbox.remove(state, reason, () => sandbox.usedAt !== usedAt));
    if (sandbox.record.snapshot) await this.options.sandboxes.collectSnapshots();
  }

  private whyRemove(sandbox: Sandbox, { count, bytes }: Pile): string | undefined {
    const { idle_timeout, retention } = this.timesOf(sandbox);
    const { tenant, archived } = sandbox.record;
    if (Date.now() - sandbox.usedAt > (idle_timeout + retention) * 1000)
      return "it was unused for longer than its retention";
    if (count >= MAX_STOPPED) return `its tenant had ${MAX_STOPPED} newer stopped sandboxes`;
    // The other half is for the next stop, and for what was asked to be kept. The newest archive always stays.
    if (archived && bytes > 0 && bytes + archived > tenantNamed(this.options.config, tenant).max_archives / 2)
      return "with its tenant's newer stopped sandboxes, it took over half of max_archives";
    return undefined;
  }

  /** Removes the containers of ours that no sandbox owns: those of an earlier gateway's pool, for one. */
  private async removeStrays(): Promise<void> {
    const { sandboxes, runtime, instance } = this.options;
    for (const id of await runtime.list(instance)) if (sandboxes.isStray(id)) await runtime.remove(id);
  }

  private async sweep(): Promise<void> {
    const { sandboxes, conversations } = this.options;
    conversations.forgetDestroyed();
    sandboxes.refresh();
    await sandboxes.collectSnapshots();
  }

  /** A sandbox whose profile has left the configuration still ages. */
  private timesOf({ record }: Sandbox): Profile {
    const { profiles } = this.options.config;
    return (profiles.get(record.profile) ?? profiles.get("default")) as Profile;
  }

  /** One attempt at a time for each subject. What fails is tried again at a later tick. */
  private attempt(subject: unknown, work: () => Promise<unknown>): void {
    if (this.busy.has(subject)) return;
    this.busy.add(subject);
    work()
      .catch((err) => this.options.logger[err instanceof BerthError ? "debug" : "error"]({ err }, "upkeep failed"))
      .finally(() => this.busy.delete(subject));
  }
}
