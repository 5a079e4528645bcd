import { type Caller, checkMayWork } from "../tenants/caller.ts";
import { profileFor, usualProfile } from "../tenants/profiles.ts";
import { BerthError } from "../wire/errors.ts";
import { checkNamed, checkRoom } from "./capacity.ts";
import { auditFailure } from "./claim.ts";
import { checkName, nameTaken } from "./names.ts";
import { newSandboxId, type SandboxRecord } from "./records.ts";
import type { Sandbox } from "./sandbox.ts";
import type { Sandboxes } from "./sandboxes.ts";

export interface NewSandbox {
  name?: string;
  profile?: string;
  snapshot?: string;
  /** The hash of the conversation that makes it. */
  conversation?: string;
}

/** Makes the record at once, so that calls that arrive together find it. Its first call starts the container. */
export function createSandbox(
  sandboxes: Sandboxes,
  caller: Caller,
  { name, conversation, ...wanted }: NewSandbox,
): Sandbox {
  const { config, records, isServer } = sandboxes.services;
  const snapshot = wanted.snapshot === undefined ? undefined : sandboxes.snapshotFor(caller, wanted.snapshot);
  const profile = profileFor(
    config,
    caller.tenant,
    wanted.profile ?? snapshot?.profile ?? usualProfile(config, caller.tenant),
  );
  checkMayMake(sandboxes, caller, profile.name, name);
  const warm = snapshot ? undefined : sandboxes.pool?.take(profile);
  sandboxes.pool?.stock(profile);

  const now = new Date().toISOString();
  const record: SandboxRecord = {
    id: warm?.id ?? newSandboxId(),
    tenant: caller.tenant,
    name,
    profile: profile.name,
    state: "new",
    created: now,
    last_used: now,
    cwd: snapshot?.cwd,
    conversations: [],
    made_in: conversation,
    ephemeral: (!isServer && name === undefined) || undefined,
    snapshot: snapshot?.id,
  };
  try {
    if (!records.add(record)) throw nameTaken(name);
  } catch (error) {
    warm?.link.close();
    throw error instanceof BerthError ? error : auditFailure(error);
  }
  return sandboxes.add(record, warm?.started);
}

/** Makes a sandbox and starts it. If it cannot start, nothing is left of it, and its name is free. */
export async function startSandbox(sandboxes: Sandboxes, caller: Caller, wanted: NewSandbox): Promise<Sandbox> {
  const sandbox = createSandbox(sandboxes, caller, wanted);
  try {
    await sandbox.use(() => sandbox.guest());
  } catch (error) {
    await sandbox.remove("destroyed", "it could not start").catch(() => {});
    throw error;
  }
  return sandbox;
}

/** A new sandbox with a copy of all the files of `source`. */
export async function forkSandbox(
  sandboxes: Sandboxes,
  caller: Caller,
  source: Sandbox,
  wanted: Pick<NewSandbox, "name" | "conversation">,
): Promise<Sandbox> {
  // An admin's fork stays with the tenant whose files it holds.
  const owner = { ...caller, tenant: source.record.tenant };
  checkMayMake(sandboxes, owner, source.record.profile, wanted.name);
  const snapshot = await sandboxes.snapshots.take(caller, source, "fork");
  try {
    return await startSandbox(sandboxes, owner, { ...wanted, snapshot: snapshot.id });
  } finally {
    sandboxes.snapshots.release(snapshot);
    await sandboxes.collectSnapshots();
  }
}

function checkMayMake(sandboxes: Sandboxes, caller: Caller, profile: string, name?: string): void {
  const { config } = sandboxes.services;
  checkMayWork(caller);
  if (name !== undefined) checkName(name);
  if (caller.sandbox !== undefined && name !== caller.sandbox) {
    throw new BerthError("DENIED", `This token reaches only the sandbox ${caller.sandbox}.`, {
      hint: `Use that one: pass sandbox: "${caller.sandbox}", or --sandbox ${caller.sandbox} on the command line.`,
      rule: "sandbox",
    });
  }
  if (name !== undefined && sandboxes.find(caller, name)) throw nameTaken(name);
  if (name !== undefined) checkNamed(caller.tenant, sandboxes.all(), config);
  checkRoom({ tenant: caller.tenant, profile }, sandboxes.all(), config);
}
