import { createReadStream, createWriteStream, existsSync, mkdirSync, rmSync, statfsSync, statSync } from "node:fs";
import { open, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Duplex, Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { BerthError } from "../../wire/errors.ts";
import { formatSize } from "../../wire/text/size.ts";
import type { Charge } from "../runtime.ts";
import { answerOf } from "./chores.ts";

const STALL_MS = 60_000;
const MAX_RESERVE = 5 * 2 ** 30;
const CHUNK = 256 * 1024;

/**
 * The workspaces of stopped sandboxes and of snapshots, in the data folder and by their ids. A sandbox wrote each of
 * them, so they are unpacked only inside another.
 */
export class Archives {
  private readonly folder: string;

  constructor(dataDir: string) {
    this.folder = join(dataDir, "workspaces");
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
  }

  has(id: string): boolean {
    return existsSync(this.files(id)[0]);
  }

  /** With the draft of one that is being saved, or was when a gateway was killed. */
  sizeOf(id: string): number {
    return this.files(id).reduce((sum, path) => sum + (statSync(path, { throwIfNoEntry: false })?.size ?? 0), 0);
  }

  /** Stores the whole of `tar`, or nothing. The pod is deleted next, so it must be on the disk, under its name. */
  async save(id: string, tar: Readable, maxBytes: number, charge: Charge): Promise<void> {
    const [path, draft] = this.files(id);
    let size = 0;
    const admit = (bytes: number): void => {
      size += bytes;
      if (size > maxBytes) throw new Error(`it is larger than ${formatSize(maxBytes)}`);
      if (bytes > this.room()) throw new Error("the gateway's volume is nearly full");
      charge(bytes);
    };
    try {
      rmSync(draft, { force: true });
      await pipeline(tar, watch(tar, admit), createWriteStream(draft, { mode: 0o600, flush: true }));
      await rename(draft, path);
      await syncFolder(this.folder);
    } catch (error) {
      await this.remove(id);
      if ((error as BerthError).code === "QUOTA_EXCEEDED") throw error;
      throw new BerthError("UNAVAILABLE", `The workspace could not be saved: ${(error as Error).message}`, {
        hint: "Its files are still in the sandbox. Delete or mend those that are in the way, and try again.",
      });
    }
  }

  async restore(id: string, tar: Duplex): Promise<void> {
    const file = createReadStream(this.files(id)[0], { highWaterMark: CHUNK });
    try {
      await pipeline(file, watch(tar), tar);
      await answerOf(tar);
    } catch (error) {
      throw new BerthError("UNAVAILABLE", `The workspace could not be put back: ${(error as Error).message}`);
    }
  }

  async remove(id: string): Promise<void> {
    await Promise.all(this.files(id).map((path) => rm(path, { force: true })));
  }

  /** A full volume would stop the audit, and with it every tenant's calls, so a tenth of it is kept free. */
  private room(): number {
    const { bavail, blocks, bsize } = statfsSync(this.folder);
    return bavail * bsize - Math.min((blocks * bsize) / 10, MAX_RESERVE);
  }

  private files(id: string): [whole: string, draft: string] {
    const path = join(this.folder, `${id}.tar`);
    return [path, `${path}.part`];
  }
}

/** A stage of a pipeline, which ends a copy that stalls, or a chunk of which `admit` refuses. */
function watch(tar: Readable, admit?: Charge): (chunks: AsyncIterable<Buffer>) => AsyncGenerator<Buffer> {
  return async function* (chunks) {
    const timer = setTimeout(() => tar.destroy(new Error(`nothing moved for ${STALL_MS / 1000} s`)), STALL_MS);
    try {
      for await (const chunk of chunks) {
        admit?.(chunk.length);
        timer.refresh();
        yield chunk;
      }
    } finally {
      clearTimeout(timer);
    }
  };
}

async function syncFolder(path: string): Promise<void> {
  // Windows cannot flush a folder.
  if (process.platform === "win32") return;
  const folder = await open(path);
  await folder.sync().finally(() => folder.close());
}
