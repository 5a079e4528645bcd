import { createReadStream, createWriteStream, existsSync, mkdirSync, statfsSync, statSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Duplex, Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { BerthError } from "../../wire/errors.ts";
import { formatSize } from "../../wire/text/size.ts";
import { answerOf } from "./chores.ts";

const STALL_MS = 60_000;
const MAX_RESERVE = 5 * 2 ** 30;
const CHUNK = 256 * 1024;

/**
 * The workspaces of stopped sandboxes and of snapshots, in the data folder and by their ids. A sandbox wrote each of
 * them, so they are unpacked only inside another.
 */
export class Archives {
  constructor(private readonly dataDir: string) {}

  has(id: string): boolean {
    return existsSync(this.path(id));
  }

  sizeOf(id: string): number {
    return statSync(this.path(id)).size;
  }

  /** Stores the whole of `tar`, or nothing. */
  async save(id: string, tar: Readable, maxBytes: number): Promise<void> {
    const draft = `${this.path(id)}.part`;
    mkdirSync(dirname(draft), { recursive: true, mode: 0o700 });
    try {
      // The pod is deleted next, so this must be on the disk.
      const file = createWriteStream(draft, { mode: 0o600, flush: true });
      await pipeline(tar, watch(tar, Math.min(maxBytes, this.room())), file);
      await rename(draft, this.path(id));
    } catch (error) {
      await rm(draft, { force: true });
      throw new BerthError("UNAVAILABLE", `The workspace could not be saved: ${(error as Error).message}`, {
        hint: "Its files are still in the sandbox. Delete or mend those that are in the way, and try again.",
      });
    }
  }

  async restore(id: string, tar: Duplex): Promise<void> {
    const file = createReadStream(this.path(id), { highWaterMark: CHUNK });
    try {
      await pipeline(file, watch(tar, Number.POSITIVE_INFINITY), tar);
      await answerOf(tar);
    } catch (error) {
      throw new BerthError("UNAVAILABLE", `The workspace could not be put back: ${(error as Error).message}`);
    }
  }

  async remove(id: string): Promise<void> {
    await Promise.all([this.path(id), `${this.path(id)}.part`].map((path) => rm(path, { force: true })));
  }

  /** A full volume would stop the audit, and with it every tenant's calls, so a tenth of it is kept free. */
  private room(): number {
    const { bavail, blocks, bsize } = statfsSync(this.dataDir);
    return Math.max(0, bavail * bsize - Math.min((blocks * bsize) / 10, MAX_RESERVE));
  }

  private path(id: string): string {
    return join(this.dataDir, "workspaces", `${id}.tar`);
  }
}

/** A stage of a pipeline, which ends a copy that stalls or outgrows `maxBytes`. */
function watch(tar: Readable, maxBytes: number): (chunks: AsyncIterable<Buffer>) => AsyncGenerator<Buffer> {
  return async function* (chunks) {
    const timer = setTimeout(() => tar.destroy(new Error(`nothing moved for ${STALL_MS / 1000} s`)), STALL_MS);
    let size = 0;
    try {
      for await (const chunk of chunks) {
        size += chunk.length;
        if (size > maxBytes) throw new Error(`there is room for only ${formatSize(maxBytes)}`);
        timer.refresh();
        yield chunk;
      }
    } finally {
      clearTimeout(timer);
    }
  };
}
