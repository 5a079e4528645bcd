import * as fs from "node:fs";
import { copyFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { BerthError } from "../../../wire/errors.ts";
import type { ToolOutput } from "../../../wire/output.ts";
import { isWithin } from "../../../wire/within.ts";
import { onDisk, realEntry, realPath, resolvePath } from "../../paths.ts";
import { readFolder, walk } from "../find/walk.ts";
import type { Args, ChangeJob, Job } from "../job.ts";
import { mustBeFile } from "../source.ts";
import { makeFolders, mustBeWritable, setAside, temporaryBeside, type Undo, undoable } from "./commit.ts";
import { mustBeExpendable, mustBeRemovable, removeAll } from "./entries.ts";

type TransferArgs = Args<"path" | "destination">;

/** As with `cp`, a link that is named is followed, at either end; links inside a folder are copied as links. */
export function copy(args: TransferArgs, job: ChangeJob): Promise<ToolOutput> {
  const named = ends(args, job);
  const [from, to] = [realPath(named.source), realPath(named.destination)];
  return job.changing([to], async () => {
    mustHaveRoom(from, realEntry(named.destination), to, args);
    await rearrange(to, job, async (steps) => {
      const staged = await copyBeside(from, to, steps.undo, job);
      const old = look(to);
      if (!old?.isFile() || old.nlink === 1 || !look(staged)?.isFile()) return put(staged, to, steps, job);
      // The file's other names must see the change too.
      mustBeWritable(to);
      await copyFile(onDisk(staged), onDisk(to));
      steps.leftovers.push(staged);
    });
    return named;
  });
}

/** A link is moved, or replaced, as a link. */
export function move(args: TransferArgs, job: ChangeJob): Promise<ToolOutput> {
  const named = ends(args, job);
  const [from, to] = [realEntry(named.source), realEntry(named.destination)];
  mustBeExpendable(from, job.context);
  return job.changing([from, to], async () => {
    mustHaveRoom(from, to, to, args);
    try {
      await rearrange(to, job, (steps) => put(from, to, steps, job));
    } catch (error) {
      // Another device, or a folder that an overlay holds in a lower layer.
      if ((error as NodeJS.ErrnoException).code !== "EXDEV") throw error;
      await mustBeRemovable(from, job);
      await rearrange(to, job, async (steps) => {
        await put(await copyBeside(from, to, steps.undo, job, { keepTimes: true }), to, steps, job);
        steps.leftovers.push(from);
      });
    }
    return named;
  });
}

interface Steps {
  undo: Undo;
  /** What to remove once all has gone well. */
  leftovers: string[];
}

async function rearrange(to: string, job: Job, work: (steps: Steps) => Promise<void>): Promise<void> {
  const leftovers: string[] = [];
  await undoable((undo) => {
    makeFolders(dirname(to), undo);
    return work({ undo, leftovers });
  });
  for (const path of leftovers) await removeAll(path, job);
}

/** A destination that ends in a slash is a folder to put the source in. */
function ends({ path, destination }: TransferArgs, { context }: Job): { source: string; destination: string } {
  const source = resolvePath(context, path);
  const target = resolvePath(context, destination);
  return { source, destination: destination.endsWith("/") ? join(target, basename(source)) : target };
}

/** `entry` is the name that leads to `to`. */
function mustHaveRoom(from: string, entry: string, to: string, { overwrite }: TransferArgs): void {
  const source = fs.lstatSync(onDisk(from));
  const old = look(to);
  if (!overwrite && (old || entry !== to)) {
    const hint = old?.isDirectory() ? INTO_FOLDER : "Pass overwrite: true to replace it.";
    throw new BerthError("EXISTS", `${entry} already exists.`, { hint });
  }
  const leadsThere = source.isSymbolicLink() && fs.existsSync(onDisk(from)) && realPath(from) === to;
  if (isWithin(from, to) || isWithin(to, from) || leadsThere) {
    throw new BerthError("INVALID_ARGUMENT", `${from} and ${to} are the same, or one holds the other.`, {
      hint: "Choose a destination outside the source.",
    });
  }
}

const INTO_FOLDER = "To put it inside, end destination with a slash. To merge two folders, pass overwrite: true.";

/** Renames an entry over another. Two folders are merged, so that what only the destination has is kept. */
async function put(from: string, to: string, steps: Steps, job: Job): Promise<void> {
  const old = look(to);
  const isFolder = fs.lstatSync(onDisk(from)).isDirectory();
  if (old?.isDirectory()) {
    if (!isFolder) throw new BerthError("NOT_A_FILE", `A file cannot replace the folder ${to}.`, { hint: INTO_FOLDER });
    for (const { name, path } of await readFolder(from)) {
      await put(path, join(to, name), steps, job);
      await job.pace();
    }
    steps.leftovers.push(from);
    return;
  }
  if (old) {
    if (isFolder)
      throw new BerthError("NOT_A_DIRECTORY", `A folder cannot replace ${to}.`, { hint: "Delete it first." });
    if (!old.isSymbolicLink()) mustBeWritable(to);
    steps.leftovers.push(setAside(to, steps.undo));
  }
  fs.renameSync(onDisk(from), onDisk(to));
  steps.undo(() => fs.renameSync(onDisk(to), onDisk(from)));
}

function look(path: string): fs.Stats | undefined {
  return fs.lstatSync(onDisk(path), { throwIfNoEntry: false });
}

/** Makes the whole copy under a temporary name, so that a failure leaves no part of one. */
async function copyBeside(from: string, to: string, undo: Undo, job: Job, { keepTimes = false } = {}): Promise<string> {
  const staged = temporaryBeside(to);
  undo(() => removeAll(staged, job));
  const folders: [string | Buffer, fs.Stats][] = [];
  const copyOne = async (path: string): Promise<boolean> => {
    const [source, target] = [onDisk(path), onDisk(staged + path.slice(from.length))];
    const stats = fs.lstatSync(source);
    if (stats.isDirectory()) {
      fs.mkdirSync(target, 0o700);
      folders.push([target, stats]);
    } else if (stats.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(source, "buffer"), target);
    else if (mustBeFile(path, stats).size > 2 ** 20) await copyFile(source, target, fs.constants.COPYFILE_FICLONE);
    else fs.writeFileSync(target, fs.readFileSync(source), { mode: 0o600 });
    if (stats.isFile()) settle(target, stats);
    return stats.isDirectory();
  };
  const settle = (target: string | Buffer, stats: fs.Stats): void => {
    fs.chmodSync(target, stats.mode & 0o7777);
    if (keepTimes) fs.utimesSync(target, stats.atime, stats.mtime);
  };
  if (await copyOne(from)) await walk(from, job, { strict: true }, (entry) => copyOne(entry.path));
  // A folder gets its mode last, as it may forbid writing.
  for (const [target, stats] of folders.reverse()) settle(target, stats);
  return staged;
}
