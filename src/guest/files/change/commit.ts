import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { draftName } from "../../../wire/drafts.ts";
import { BerthError } from "../../../wire/errors.ts";
import { onDisk } from "../../paths.ts";
import type { Job } from "../job.ts";
import { mustBeFile } from "../source.ts";
import { holdBriefly } from "./hold.ts";

/** What one file is to become. */
export interface Change {
  /** A real path. */
  path: string;
  /** Left out, the file is removed. */
  bytes?: Buffer;
  /** Left out, the file keeps its mode. */
  mode?: number;
}

/** Makes all of the changes or none. All that can fail is done first, beside the files or so that it can be undone. */
export async function commit(changes: Change[], job: Job): Promise<void> {
  const finishes: (() => void)[] = [];
  await undoable(async (undo) => {
    // Removals go first, to make way for a folder of the same name.
    for (const { path } of changes.filter(({ bytes }) => !bytes)) {
      const aside = setAside(path, undo);
      finishes.push(() => fs.unlinkSync(onDisk(aside)));
    }
    for (const { path, bytes, mode } of changes) if (bytes) finishes.push(await stage(path, bytes, mode, undo, job));
    // One file's new folder may have taken another's name.
    if (changes.length > 1) for (const { path, bytes } of changes) if (bytes) mustBeWritable(path);
  });
  for (const finish of finishes) finish();
}

/** Registers how to take back a step. */
export type Undo = (step: () => unknown) => void;

/** If `work` fails, its steps are taken back, the last first. */
export async function undoable<T>(work: (undo: Undo) => T | Promise<T>): Promise<T> {
  const steps: (() => unknown)[] = [];
  try {
    return await work((step) => steps.push(step));
  } catch (error) {
    for (const step of steps.reverse()) await Promise.allSettled([Promise.resolve().then(step)]);
    throw error;
  }
}

/** Makes a folder and those above it. Node's own `recursive` never ends below /proc, and cannot be undone. */
export function makeFolders(path: string, undo: Undo): void {
  if (fs.existsSync(onDisk(path))) return;
  makeFolders(dirname(path), undo);
  fs.mkdirSync(onDisk(path));
  undo(() => fs.rmdirSync(onDisk(path)));
}

/** Moves an entry out of the way, and says where to. */
export function setAside(path: string, undo: Undo): string {
  const aside = temporaryBeside(path);
  fs.renameSync(onDisk(path), onDisk(aside));
  undo(() => fs.renameSync(onDisk(aside), onDisk(path)));
  return aside;
}

export function temporaryBeside(path: string): string {
  return join(dirname(path), draftName());
}

/** Gives the stats of a file that may be changed, or nothing if there is none yet. */
export function mustBeWritable(path: string): fs.Stats | undefined {
  const stats = fs.statSync(onDisk(path), { throwIfNoEntry: false });
  if (!stats) return undefined;
  // Root may write to anything, and anyone may rename over a file: the mode is honoured all the same.
  if ((mustBeFile(path, stats).mode & 0o222) === 0) {
    throw new BerthError("PERMISSION_DENIED", `${path} is read-only.`, {
      hint: "If it is meant to change, run chmod u+w on it in terminal first.",
    });
  }
  fs.accessSync(onDisk(path), fs.constants.W_OK);
  return stats;
}

const SLICE = 2 ** 20;

async function stage(path: string, bytes: Buffer, mode: number | undefined, undo: Undo, job: Job): Promise<() => void> {
  const old = mustBeWritable(path);
  if (old && !canReplace(path, old)) return stageInPlace(path, bytes, mode, undo);
  if (!old) makeFolders(dirname(path), undo);
  const temporary = onDisk(temporaryBeside(path));
  const wanted = mode ?? old?.mode;
  const fd = fs.openSync(temporary, "wx", (wanted ?? 0o666) & 0o777);
  undo(() => fs.unlinkSync(temporary));
  try {
    // The folder's group and the umask seldom make it differ from the old one.
    const made = fs.fstatSync(fd);
    if (old && (made.uid !== old.uid || made.gid !== old.gid)) fs.fchownSync(fd, old.uid, old.gid);
    for (let at = 0; at < bytes.length; at += SLICE) {
      fs.writeFileSync(fd, bytes.subarray(at, at + SLICE));
      await job.pace();
    }
    if (wanted !== undefined && (made.mode ^ wanted) & 0o7777) fs.fchmodSync(fd, wanted & 0o7777);
  } finally {
    fs.closeSync(fd);
  }
  return () => {
    if (old) holdBriefly(path, old);
    try {
      fs.renameSync(temporary, onDisk(path));
    } catch (error) {
      fs.unlinkSync(temporary);
      // A file that is a mount of its own cannot be renamed over.
      if ((error as NodeJS.ErrnoException).code !== "EBUSY") throw error;
      stageInPlace(path, bytes, mode, () => {})();
    }
  };
}

/** Whether a new file can take this one's place unnoticed: with the same owner, and no other name left behind. */
export function canReplace(path: string, { nlink, uid, gid }: fs.Stats): boolean {
  if (nlink > 1 || uid !== process.geteuid?.() || gid !== process.getegid?.()) return false;
  try {
    fs.accessSync(onDisk(dirname(path)), fs.constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** Takes the room that the file will need first, so that a full disk shows before an old byte is lost. */
function stageInPlace(path: string, bytes: Buffer, mode: number | undefined, undo: Undo): () => void {
  const file = onDisk(path);
  const { size, mode: before } = fs.statSync(file);
  if (mode !== undefined && mode !== before) {
    fs.chmodSync(file, mode & 0o7777);
    undo(() => fs.chmodSync(file, before & 0o7777));
  }
  undo(() => fs.truncateSync(file, size));
  fs.appendFileSync(file, bytes.subarray(size));
  return () => {
    const fd = fs.openSync(file, fs.constants.O_WRONLY);
    try {
      fs.writeFileSync(fd, bytes);
      fs.ftruncateSync(fd, bytes.length);
    } finally {
      fs.closeSync(fd);
    }
  };
}
