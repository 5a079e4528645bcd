import { createHash } from "node:crypto";
import { closeSync, constants, openSync, readSync, type Stats } from "node:fs";
import { CHUNK, type Entry, type FileEntry } from "../../wire/changes.ts";
import { onDisk } from "../paths.ts";
import type { Visit } from "./survey.ts";

/** A file that grew from less than this is sent whole. */
const MIN_EXTENDED = 4096;

/** Sends the chunks of a file that the gateway lacks, and says what the file holds. Undefined if it is unreadable. */
export async function readContents(
  path: string,
  stats: Stats,
  old: Entry | undefined,
  { send, pace }: Visit,
): Promise<{ entry: FileEntry; extends?: true } | undefined> {
  const seen = { type: "file", mode: stats.mode & 0o7777, stamp: stampOf(stats) } as const;
  const before = old?.type === "file" ? old : undefined;
  let file: number;
  try {
    file = openSync(onDisk(path), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EACCES") throw error;
    return before && hasSameContents(before, stats) ? { entry: { ...before, ...seen }, extends: true } : undefined;
  }

  try {
    let hash = createHash("sha256");
    let size = 0;
    const buffer = Buffer.allocUnsafe(Math.min(CHUNK, stats.size));
    const readUpTo = async (end: number, take?: (chunk: Buffer) => Promise<void>): Promise<void> => {
      while (size < end) {
        const chunk = buffer.subarray(0, readSync(file, buffer, 0, Math.min(CHUNK, end - size), size));
        if (chunk.length === 0) return;
        size += chunk.length;
        hash.update(chunk);
        await take?.(chunk);
        await pace();
      }
    };

    let extended = false;
    if (before && (before.size === stats.size || (before.size >= MIN_EXTENDED && before.size < stats.size))) {
      await readUpTo(before.size);
      extended = hash.copy().digest("hex") === before.sha256;
      // What was read is still at hand if it was all one chunk.
      if (!extended && size === stats.size && size <= CHUNK) await send(buffer);
      else if (!extended) [hash, size] = [createHash("sha256"), 0];
    }
    await readUpTo(stats.size, send);
    return { entry: { ...seen, size, sha256: hash.digest("hex") }, extends: extended || undefined };
  } catch (error) {
    if (!(error as NodeJS.ErrnoException).syscall) throw error;
    return undefined;
  } finally {
    closeSync(file);
  }
}

export function stampOf(stats: Stats): string {
  return `${writeStampOf(stats)}${stats.ctimeMs}`;
}

/** Going by the stamp less its ctime, which a chmod changes, and so does the removal of another of the file's names. */
export function hasSameContents({ stamp }: FileEntry, stats: Stats): boolean {
  return stamp?.startsWith(writeStampOf(stats)) ?? false;
}

/** Whether any later change must give the file another stamp. Some file systems count in whole seconds, or in two. */
export function isSettled({ ctimeMs }: Stats): boolean {
  return Date.now() - ctimeMs > (ctimeMs % 1000 === 0 ? 2000 : 20);
}

function writeStampOf({ ino, size, mtimeMs }: Stats): string {
  return `${ino}:${size}:${mtimeMs}:`;
}
