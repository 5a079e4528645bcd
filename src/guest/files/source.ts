import { createHash, hash } from "node:crypto";
import { closeSync, constants, openSync, readSync, type Stats, statSync } from "node:fs";
import { BerthError } from "../../wire/errors.ts";
import { onDisk } from "../paths.ts";
import type { Job } from "./job.ts";

/** An open regular file. A small one is read once, whole, so that all that is said of it agrees. */
export class Source implements Disposable {
  readonly stats: Stats;
  readonly size: number;
  private readonly fd: number;
  private readonly whole?: Buffer;

  constructor(readonly path: string) {
    // Look before opening: merely opening a FIFO would release the process that waits to write to it.
    this.stats = mustBeFile(path, statSync(onDisk(path)));
    this.fd = openSync(onDisk(path), constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      if (this.stats.size <= SLICE) this.whole = this.readToEnd();
    } catch (error) {
      closeSync(this.fd);
      throw error;
    }
    this.size = this.whole?.length ?? this.stats.size;
  }

  read(position: number, length: number): Buffer {
    if (this.whole) return this.whole.subarray(position, position + length);
    return this.fill(Buffer.allocUnsafe(Math.max(0, Math.min(length, this.size - position))), position);
  }

  /** Visits the file in order until `visit` returns true. A slice is only good until the next. */
  async scan(job: Job, visit: (slice: Buffer, position: number) => unknown): Promise<void> {
    if (this.whole) return void visit(this.whole, 0);
    const buffer = Buffer.allocUnsafe(SLICE);
    for (let position = 0; position < this.size; position += SLICE) {
      if (visit(this.fill(buffer.subarray(0, this.size - position), position), position) === true) return;
      await job.pace();
    }
  }

  /** The digests of the file, in hex. */
  async hash(job: Job, algorithms: string[]): Promise<string[]> {
    const hashes = algorithms.map((algorithm) => createHash(algorithm));
    await this.scan(job, (slice) => {
      for (const hash of hashes) hash.update(slice);
    });
    return hashes.map((hash) => hash.digest("hex"));
  }

  /** Left out for a file so large that it would slow each call. */
  async sha256(job: Job): Promise<string | undefined> {
    return this.size > MAX_WHOLE ? undefined : (await this.hash(job, ["sha256"]))[0];
  }

  [Symbol.dispose](): void {
    closeSync(this.fd);
  }

  private fill(buffer: Buffer, position: number): Buffer {
    let length = 0;
    while (length < buffer.length) {
      const got = readSync(this.fd, buffer, length, buffer.length - length, position + length);
      if (got === 0) break;
      length += got;
    }
    return buffer.subarray(0, length);
  }

  /** The stated size is only a guess: files in /proc claim to be empty. */
  private readToEnd(): Buffer {
    for (let room = this.stats.size + 1; room <= MAX_WHOLE; room = Math.max(room * 4, 65_536)) {
      const bytes = this.fill(Buffer.allocUnsafe(room), 0);
      if (bytes.length < room) return bytes;
    }
    throw new BerthError("TOO_LARGE", `${this.path} does not end.`, { hint: "Read part of it with terminal." });
  }
}

/** The most that is hashed unasked, or held in memory to be changed. */
export const MAX_WHOLE = 50 * 2 ** 20;

/** The first bytes of what is known to be a file. */
export function startOf(path: string, length: number): Buffer {
  const fd = openSync(onDisk(path), constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, readSync(fd, bytes, 0, length, 0));
  } finally {
    closeSync(fd);
  }
}

export function mustBeFile(path: string, stats: Stats): Stats {
  if (stats.isFile()) return stats;
  throw stats.isDirectory()
    ? new BerthError("NOT_A_FILE", `${path} is a folder.`, { hint: "Name a file in it; list shows them." })
    : new BerthError("NOT_A_FILE", `${path} is a pipe, socket or device.`, { hint: "Use terminal for it." });
}

export function sha256(bytes: Buffer): string {
  return hash("sha256", bytes);
}

const SLICE = 2 ** 19;
