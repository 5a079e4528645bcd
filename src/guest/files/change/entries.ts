import * as fs from "node:fs";
import { dirname } from "node:path";
import { BerthError } from "../../../wire/errors.ts";
import { ownMounts } from "../../../wire/mountinfo.ts";
import type { ToolOutput } from "../../../wire/output.ts";
import { createPace } from "../../../wire/pace.ts";
import { isWithin } from "../../../wire/within.ts";
import type { Context } from "../../context.ts";
import { absolutePath, onDisk, realEntry, realPath, resolvePath } from "../../paths.ts";
import { walk } from "../find/walk.ts";
import type { Args, ChangeJob, Job } from "../job.ts";
import { makeFolders, undoable } from "./commit.ts";

export function deleteFile(args: Args<"path">, job: ChangeJob): Promise<ToolOutput> {
  const path = resolvePath(job.context, args.path);
  const real = realEntry(path);
  return job.changing([real], () => {
    if (fs.lstatSync(onDisk(real)).isDirectory()) {
      throw new BerthError("NOT_A_FILE", `${path} is a folder.`, {
        hint: "Use rmdir, with recursive if it holds files.",
      });
    }
    fs.unlinkSync(onDisk(real));
    return { path };
  });
}

export function mkdir(args: Args<"path">, job: ChangeJob): Promise<ToolOutput> {
  return create(args, job, (real, stats) => {
    if (!stats?.isDirectory()) fs.mkdirSync(real);
  });
}

export function touch(args: Args<"path">, job: ChangeJob): Promise<ToolOutput> {
  return create(args, job, (real, stats) => {
    if (stats) fs.utimesSync(real, new Date(), new Date());
    else fs.writeFileSync(real, "", { flag: "a" });
  });
}

export function rmdir({ recursive, confirm, ...args }: Args<"path">, job: ChangeJob): Promise<ToolOutput> {
  const path = resolvePath(job.context, args.path);
  const real = realEntry(path);
  mustBeExpendable(real, job.context);
  return job.changing([real], async () => {
    const stats = fs.lstatSync(onDisk(real));
    if (!stats.isDirectory()) {
      const what = stats.isSymbolicLink() ? "a link, which rmdir never follows" : "not a folder";
      throw new BerthError("NOT_A_DIRECTORY", `${path} is ${what}.`, { hint: "Remove it with delete." });
    }
    if (!recursive && fs.readdirSync(onDisk(real)).length > 0) {
      throw new BerthError("NOT_EMPTY", `${path} is not empty.`, { hint: "Pass recursive: true to remove it all." });
    }
    const items = await mustBeRemovable(real, job);
    if (items > MAX_UNCONFIRMED && !confirm) {
      throw new BerthError("CONFIRM_REQUIRED", `${path} holds ${items} items.`, {
        hint: "Pass confirm: true to remove them all.",
        items,
      });
    }
    await removeAll(real, job);
    return { path, items_removed: items };
  });
}

/** Refuses the folders that the sandbox cannot do without, and those that hold them. */
export function mustBeExpendable(real: string, context: Context): void {
  const vital = [context.settings.workspace, absolutePath(context, "~")];
  if (!vital.some((folder) => isWithin(real, realPath(folder)))) return;
  throw new BerthError("PERMISSION_DENIED", `${real} is, or holds, the workspace or the home folder.`, {
    hint: "Name the things inside it instead.",
  });
}

/** Counts what lies below an entry, having seen that all of it can go: a removal must not stop half way. */
export async function mustBeRemovable(path: string, job: Job): Promise<number> {
  fs.accessSync(onDisk(dirname(path)), fs.constants.W_OK);
  const mount = ownMounts().find(({ at }) => isWithin(path, at))?.at;
  if (mount)
    throw new BerthError("BUSY", `${mount} is a mount.`, { hint: "Leave it, and name the things in or beside it." });
  if (!fs.lstatSync(onDisk(path)).isDirectory()) return 0;
  let items = 0;
  let checked = "";
  await walk(path, job, { strict: true }, (entry) => {
    items++;
    if (entry.parent !== checked) fs.accessSync(onDisk(entry.parent), fs.constants.W_OK);
    checked = entry.parent;
    return true;
  });
  return items;
}

/** Removes an entry and all below it, following no link. Once begun, it is not cancelled. */
export async function removeAll(path: string, job: Job): Promise<void> {
  if (!fs.lstatSync(onDisk(path)).isDirectory()) return fs.unlinkSync(onDisk(path));
  const pace = createPace();
  const folders = [path];
  await walk(path, { ...job, pace }, { strict: true }, (entry) => {
    if (entry.type === "directory") folders.push(entry.path);
    else fs.unlinkSync(onDisk(entry.path));
    return true;
  });
  for (const folder of folders.reverse()) {
    fs.rmdirSync(onDisk(folder));
    await pace();
  }
}

const MAX_UNCONFIRMED = 50;

function create(
  args: Args<"path">,
  job: ChangeJob,
  make: (real: string | Buffer, stats?: fs.Stats) => void,
): Promise<ToolOutput> {
  const path = resolvePath(job.context, args.path);
  const real = realPath(path);
  return job.changing([real], () =>
    undoable((undo) => {
      if (args.create_parents !== false) makeFolders(dirname(real), undo);
      const stats = fs.statSync(onDisk(real), { throwIfNoEntry: false });
      make(onDisk(real), stats);
      return { path, created: !stats };
    }),
  );
}
