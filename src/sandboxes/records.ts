import { createHash, randomBytes } from "node:crypto";
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Profile } from "../config/schema.ts";
import { jsonNames, readJson, readText, writeJson, writeOnce } from "../data/files.ts";
import { createPace } from "../wire/pace.ts";

export interface SandboxRecord {
  id: string;
  tenant: string;
  name?: string;
  profile: string;
  /**
   * `new`: it has no container yet. `removed`: its container is gone, but a call can still bring it back.
   * `destroyed`: only its audit is left.
   */
  state: "new" | "running" | "stopped" | "removed" | "destroyed";
  /** Why it was last stopped or removed. */
  reason?: string;
  created: string;
  last_used: string;
  /** The working directory, if it was changed. */
  cwd?: string;
  /** Hashes of the conversations whose own sandbox this is. */
  conversations: string[];
  /** The hash of the conversation that made it. */
  made_in?: string;
  /** The last session whose own it was has been ended. */
  abandoned?: boolean;
  /** It was reached by its id or name, so others than its conversation may want it. */
  shared?: boolean;
  /** It belongs to one process, and its container removes itself when it stops. */
  ephemeral?: boolean;
  /** It was last run by a process other than the server, which the next such process may want to go on with. */
  private?: boolean;
  /** What its container starts from. */
  snapshot?: string;
  /** The bytes of the data folder that hold its files while it is stopped. */
  archived?: number;
  /** The mounts, Docker network and `read_only` that its container was made with. */
  reach?: string;
  /** What its container keeps, whatever its profile says now. */
  made_with?: MadeWith;
  /** The guest process that was last seen in it. */
  boot?: string;
}

type MadeWith = Pick<Profile, "image" | "user" | "cpus" | "memory" | "pids">;

export function madeWith({ image, user, cpus, memory, pids }: Profile): MadeWith {
  return { image, user, cpus, memory, pids };
}

export function newSandboxId(): string {
  return `sb_${randomBytes(16).toString("hex")}`;
}

export function isSandboxId(text: string): boolean {
  return /^sb_[0-9a-f]{32}$/.test(text);
}

/** It has no container, and only its history can tell what its files were. */
export function isGone({ state }: SandboxRecord): boolean {
  return state === "removed" || state === "destroyed";
}

/** The sandboxes' records and names in a data folder, which several processes may share. */
export class Records {
  private readonly folder: string;

  constructor(dataDir: string) {
    this.folder = join(dataDir, "sandboxes");
  }

  read(id: string): SandboxRecord | undefined {
    return isSandboxId(id) ? readJson(join(this.folder, `${id}.json`)) : undefined;
  }

  /** A name goes on leading to its sandbox's record after `destroy`, until a new sandbox takes it. */
  named(tenant: string, name: string): SandboxRecord | undefined {
    const id = this.idNamed(tenant, name);
    return id === undefined ? undefined : this.read(id);
  }

  idNamed(tenant: string, name: string): string | undefined {
    return readText(this.namePath(tenant, name));
  }

  ids(): string[] {
    mkdirSync(this.folder, { recursive: true });
    return jsonNames(this.folder);
  }

  /** Reads them all, and lets other work run meanwhile. */
  async *each(onDamaged: (error: unknown) => void): AsyncGenerator<SandboxRecord> {
    const pace = createPace();
    for (const id of this.ids()) {
      await pace();
      try {
        const record = this.read(id);
        if (record) yield record;
      } catch (error) {
        onDamaged(error);
      }
    }
  }

  /** Stores a new record. False, with nothing stored, if its name is taken. */
  add(record: SandboxRecord): boolean {
    mkdirSync(join(this.folder, "names"), { recursive: true });
    this.write(record);
    if (record.name === undefined) return true;
    const path = this.namePath(record.tenant, record.name);
    if ((this.named(record.tenant, record.name)?.state ?? "destroyed") === "destroyed") rmSync(path, { force: true });
    if (writeOnce(path, record.id) === record.id) return true;
    rmSync(join(this.folder, `${record.id}.json`));
    return false;
  }

  write(record: SandboxRecord): void {
    writeJson(join(this.folder, `${record.id}.json`), record);
  }

  /** Forgets a sandbox for good. */
  remove({ id, tenant, name }: SandboxRecord): void {
    if (name !== undefined && this.idNamed(tenant, name) === id) rmSync(this.namePath(tenant, name));
    rmSync(join(this.folder, `${id}.json`));
  }

  /** Hashed, since some file systems take `a` and `A` for one name. */
  private namePath(tenant: string, name: string): string {
    return join(this.folder, "names", createHash("sha256").update(`${tenant}/${name}`).digest("hex").slice(0, 32));
  }
}
