import type { Config } from "../config/schema.ts";
import { tenantNamed } from "../config/tenants.ts";
import { quotaExceeded } from "../tenants/quota.ts";
import type { BerthError } from "../wire/errors.ts";
import { formatSize } from "../wire/text/size.ts";
import { stopIfIdle } from "./idle.ts";
import type { SandboxRecord } from "./records.ts";
import type { Sandbox } from "./sandbox.ts";

const IDLE_ENOUGH_MS = 5 * 60_000;

type Wanted = Pick<SandboxRecord, "tenant" | "profile" | "made_with">;

/** Counts `sandbox` as running. At a limit, those under it that have been idle longest are stopped to make room. */
export async function admit(sandbox: Sandbox, sandboxes: { all(): Sandbox[] }, config: Config): Promise<void> {
  const asked = new Set<Sandbox>();
  for (;;) {
    const running = sandboxes.all().filter(({ takesRoom }) => takesRoom);
    const full = shortage(sandbox.record, running, config);
    if (!full) break;
    const [idlest] = full.among
      .filter((other) => isIdle(other) && !asked.has(other))
      .sort((a, b) => a.usedAt - b.usedAt);
    if (!idlest) throw full.error;
    asked.add(idlest);
    await stopIfIdle(idlest, IDLE_ENOUGH_MS, "it was idle, and another needed the room").catch(() => {});
  }
  // With no `await` since the count, so the limits hold for calls that arrive together.
  sandbox.admitted = true;
}

/** Throws if one more sandbox could not be admitted, so that nothing is made for one that would be refused. */
export function checkRoom(wanted: Wanted, sandboxes: Sandbox[], config: Config): void {
  const staying = sandboxes.filter((other) => (other.takesRoom ? !isIdle(other) : other.aboutToStart));
  const full = shortage(wanted, staying, config);
  if (full) throw full.error;
}

/** The first limit that one more would pass, and the sandboxes that count against it. */
function shortage(
  wanted: Wanted,
  running: Sandbox[],
  config: Config,
): { error: BerthError; among: Sandbox[] } | undefined {
  const memoryOf = ({ profile, made_with }: Wanted): number => (made_with ?? config.profiles.get(profile))?.memory ?? 0;
  const own = running.filter(({ record }) => record.tenant === wanted.tenant);
  const scopes = [
    { who: `Tenant ${wanted.tenant}`, limits: tenantNamed(config, wanted.tenant), among: own },
    { who: "The server", limits: config, among: running },
  ];
  const hint = "Stop or destroy one, or try again once one has been idle for five minutes.";
  for (const { who, limits, among } of scopes) {
    const { max_sandboxes, max_memory = Number.POSITIVE_INFINITY } = limits;
    if (among.length >= max_sandboxes) {
      const message = `${who} runs as many sandboxes as its max_sandboxes allows, ${max_sandboxes}.`;
      return { among, error: quotaExceeded("max_sandboxes", message, hint) };
    }
    const used = among.reduce((sum, { record }) => sum + memoryOf(record), 0);
    if (used + memoryOf(wanted) <= max_memory) continue;
    const message = `${who} has given ${formatSize(used)} of its max_memory of ${formatSize(max_memory)} to running sandboxes, and this one needs ${formatSize(memoryOf(wanted))}.`;
    const tooLarge = wanted.made_with
      ? "A sandbox keeps the memory that it was made with, so the operator must raise max_memory for it to start."
      : "Use a profile with less memory.";
    return memoryOf(wanted) > max_memory
      ? { among: [], error: quotaExceeded("max_memory", message, tooLarge) }
      : { among, error: quotaExceeded("max_memory", message, hint) };
  }
  return undefined;
}

function isIdle({ usedAt, inUse }: Sandbox): boolean {
  return !inUse && Date.now() - usedAt >= IDLE_ENOUGH_MS;
}

/** A named sandbox keeps its disk until it is destroyed, so these are limited even while stopped. */
export function checkNamed(tenant: string, sandboxes: Sandbox[], config: Config): void {
  const { max_named } = tenantNamed(config, tenant);
  if (sandboxes.filter(({ record }) => record.tenant === tenant && record.name !== undefined).length < max_named)
    return;
  const message = `Tenant ${tenant} keeps ${max_named} named sandboxes, which is its max_named.`;
  throw quotaExceeded("max_named", message, "Destroy one, or make this one with no name.");
}
