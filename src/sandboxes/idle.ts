import type { Sandbox } from "./sandbox.ts";

/** Those whose streams a restart cut off have this long to come back. */
const GRACE_MS = 60_000;

/** Stops a sandbox that has had no call, stream or task for `idleMs`. */
export async function stopIfIdle(sandbox: Sandbox, idleMs: number, reason: string): Promise<void> {
  const recent = (): boolean => Date.now() - sandbox.usedAt < idleMs;
  if (!sandbox.connected || sandbox.inUse || recent() || sandbox.connectedMs < Math.min(idleMs, GRACE_MS)) return;
  if ((await sandbox.tasks()) > 0) sandbox.usedAt = Date.now();
  else await sandbox.stop(reason, recent);
}
