import type { Config } from "../config/schema.ts";
import { tenantNamed } from "../config/tenants.ts";
import type { Caller } from "./caller.ts";
import { quotaExceeded } from "./quota.ts";
import type { Tokens } from "./tokens.ts";

const SWEEP_MS = 200;

/** Holds each tenant to its `max_streams`, and ends the requests whose token has been revoked or has expired. */
export class OpenRequests {
  private readonly open = new Map<() => void, Caller>();
  private readonly streams = new Map<string, number>();
  private sweeper?: NodeJS.Timeout;

  constructor(
    private readonly tokens: Tokens,
    private readonly config: Pick<Config, "tenants">,
  ) {}

  /** Gives the function to call once the request is over. */
  watch(caller: Caller, end: () => void): () => void {
    this.open.set(end, caller);
    this.sweeper ??= setInterval(() => this.sweep(), SWEEP_MS).unref();
    return () => this.open.delete(end);
  }

  /** Counts one more stream, or throws. Gives the function to call, once, when it is over. */
  countStream(tenant: string): () => void {
    const open = this.streams.get(tenant) ?? 0;
    if (open >= tenantNamed(this.config, tenant).max_streams) {
      const message = `Tenant ${tenant} has ${open} streams open, which is its max_streams.`;
      throw quotaExceeded("max_streams", message, "Close an event stream, shell, forward, transfer or preview.");
    }
    this.streams.set(tenant, open + 1);
    return () => {
      const left = (this.streams.get(tenant) ?? 1) - 1;
      if (left > 0) this.streams.set(tenant, left);
      else this.streams.delete(tenant);
    };
  }

  private sweep(): void {
    for (const [end, caller] of this.open) {
      if (!this.tokens.hasEnded(caller)) continue;
      this.open.delete(end);
      end();
    }
    if (this.open.size > 0) return;
    clearInterval(this.sweeper);
    this.sweeper = undefined;
  }
}
