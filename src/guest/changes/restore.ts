import * as fs from "node:fs";
import { dirname, resolve } from "node:path";
import {
  type Entry,
  lastingReasons,
  type NotRestored,
  type Order,
  RecordWriter,
  readRecords,
} from "../../wire/changes.ts";
import { createPace } from "../../wire/pace.ts";
import type { Stream } from "../../wire/stream.ts";
import { isRealFolder, onDisk } from "../paths.ts";
import { DRAFT, type Survey } from "./survey.ts";

const MAX_FAILURES = 1000;

/**
 * Carries out the gateway's orders, and answers with those that failed. Each path goes from its old state to its new in
 * one step, and only if the old is stored. So this can be cut off anywhere, and run again.
 */
export async function restore(survey: Survey, stream: Stream, changing: (path: string) => void): Promise<void> {
  const records = readRecords(stream);
  const next = async (): Promise<unknown> => (await records.next()).value;
  const pace = createPace();
  const folders = new Folders();
  const failures: NotRestored[] = [];
  try {
    for (let record = await next(); record !== "end"; record = await next()) {
      // What is left of a file that failed.
      if (Buffer.isBuffer(record) || record === "damaged") continue;
      const order = record as Order;
      try {
        const path = resolve(survey.root, order.path);
        changing(path);
        await carryOut(path, order, { survey, folders, next });
      } catch (error) {
        if (stream.destroyed) throw error;
        const { code, message } = error as NodeJS.ErrnoException;
        const reason = code === "ENOTEMPTY" ? lastingReasons.holdsFiles : message;
        if (failures.length < MAX_FAILURES) failures.push({ path: order.path, reason });
      }
      await pace();
    }
  } finally {
    folders.close();
  }
  await new RecordWriter(stream).finish(failures);
}

interface Tools {
  survey: Survey;
  folders: Folders;
  next(): Promise<unknown>;
}

async function carryOut(path: string, { expect, entry }: Order, { survey, folders, next }: Tools): Promise<void> {
  const target = onDisk(path);
  const check = (): fs.Stats | undefined => {
    const stats = fs.lstatSync(target, { throwIfNoEntry: false });
    if (!survey.isStoredAs(path, stats, expect)) throw new Error("it changed meanwhile");
    return stats;
  };
  folders.open(dirname(path));
  if (!entry) return check()?.isDirectory() ? fs.rmdirSync(target) : fs.unlinkSync(target);
  if (entry.type === "folder") {
    if (!check()) fs.mkdirSync(target, entry.mode | 0o700);
    return folders.setMode(path, entry.mode);
  }

  const draft = onDisk(`${dirname(path)}/${DRAFT}`);
  try {
    await writeDraft(draft, entry, next);
    const old = check();
    if (old && process.geteuid?.() === 0) fs.lchownSync(draft, old.uid, old.gid);
    if (old && entry.type === "file" && entry.mode & 0o6000) fs.chmodSync(draft, entry.mode);
    fs.renameSync(draft, target);
  } catch (error) {
    try {
      // A file that is a mount of its own cannot be renamed over.
      if ((error as NodeJS.ErrnoException).code !== "EBUSY" || entry.type !== "file") throw error;
      fs.copyFileSync(draft, target);
    } finally {
      fs.rmSync(draft, { force: true });
    }
  }
}

async function writeDraft(draft: string | Buffer, entry: Entry, next: Tools["next"]): Promise<void> {
  if (entry.type === "link") fs.symlinkSync(onDisk(entry.target), draft);
  if (entry.type !== "file") return;
  const file = fs.openSync(draft, "wx", 0o600);
  try {
    for (let size = 0; size < entry.size; ) {
      const chunk = await next();
      if (!Buffer.isBuffer(chunk)) throw new Error("its stored contents are damaged");
      fs.writeFileSync(file, chunk);
      size += chunk.length;
    }
    fs.fchmodSync(file, entry.mode);
  } finally {
    fs.closeSync(file);
  }
}

/** Keeps folders writable while the work goes on, and gives each its own mode at the end. */
class Folders {
  private readonly opened = new Set<string>();
  private readonly modes = new Map<string, number>();

  open(folder: string): void {
    if (this.opened.has(folder)) return;
    if (!isRealFolder(folder)) throw new Error(lastingReasons.noFolder);
    const { mode, uid } = fs.statSync(onDisk(folder));
    if ((mode & 0o700) !== 0o700 && uid === process.geteuid?.()) this.setMode(folder, mode & 0o7777);
    // One that an earlier attempt left, if that was cut off.
    const draft = onDisk(`${folder}/${DRAFT}`);
    if (fs.lstatSync(draft, { throwIfNoEntry: false })) fs.unlinkSync(draft);
    this.opened.add(folder);
  }

  setMode(folder: string, mode: number): void {
    fs.chmodSync(onDisk(folder), mode | 0o700);
    if ((mode & 0o700) === 0o700) this.modes.delete(folder);
    else this.modes.set(folder, mode);
  }

  close(): void {
    for (const [folder, mode] of [...this.modes].sort(([a], [b]) => b.length - a.length)) {
      if (fs.lstatSync(onDisk(folder), { throwIfNoEntry: false })?.isDirectory()) fs.chmodSync(onDisk(folder), mode);
    }
  }
}
