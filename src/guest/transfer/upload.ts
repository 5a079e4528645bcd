import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { BerthError } from "../../wire/errors.ts";
import { ownMounts } from "../../wire/mountinfo.ts";
import type { Stream } from "../../wire/stream.ts";
import type { Uploaded, UploadParams } from "../../wire/transfer.ts";
import { canReplace, makeFolders, mustBeWritable, temporaryBeside, undoable } from "../files/change/commit.ts";
import { explain } from "../files/explain.ts";
import type { ChangeJob, StartJob } from "../files/job.ts";
import { nameOf, onDisk, realPath, resolvePath } from "../paths.ts";

/** Takes a file, or a folder as tar. It is kept under a temporary name until all of it has come. */
export async function upload(startJob: StartJob, params: UploadParams, stream: Stream): Promise<void> {
  const cancel = new AbortController();
  stream.widen().once("close", () => cancel.abort());
  // Outside the workspace the history keeps a file that is replaced, but not all of a folder that is added to.
  const job = startJob({ number: params.call, signal: cancel.signal }, params.archive ? undefined : "path");
  try {
    const path = destination(params, job);
    const real = realPath(path);
    const size = await undoable((undo) => {
      makeFolders(dirname(real), undo);
      return params.archive ? receiveArchive(stream, real, job) : receiveFile(stream, real, params.mode, job);
    });
    stream.end(JSON.stringify({ path, size } satisfies Uploaded));
  } catch (error) {
    throw explain(error, job.context);
  }
}

function destination({ path, name, archive }: UploadParams, { context }: ChangeJob): string {
  const named = resolvePath(context, path);
  if (name !== undefined && (path.endsWith("/") || isFolder(named))) return resolvePath(context, join(named, name));
  if (archive || !path.endsWith("/")) return named;
  throw new BerthError("NOT_A_FILE", `${path} names a folder.`, { hint: "Add the file's name to the path." });
}

async function receiveFile(stream: Stream, path: string, mode: number | undefined, job: ChangeJob): Promise<number> {
  const temporary = onDisk(temporaryBeside(path));
  const fd = fs.openSync(temporary, "wx", mustBeWritable(path) ? 0o600 : mode);
  try {
    for await (const chunk of stream.iterator({ destroyOnReturn: false })) fs.writeFileSync(fd, chunk);
    await job.changing([path], async () => {
      const old = mustBeWritable(path);
      // A file with other names or another owner, or one that is a mount, must stay the same file.
      if (old && (!canReplace(path, old) || ownMounts().some(({ at }) => at === path)))
        return overwrite(temporary, path);
      if (old) fs.fchmodSync(fd, old.mode & 0o7777);
      fs.renameSync(temporary, onDisk(path));
    });
    return fs.fstatSync(fd).size;
  } finally {
    fs.closeSync(fd);
    fs.rmSync(temporary, { force: true });
  }
}

/** The file grows first, so that a full disk shows before an old byte is lost. */
async function overwrite(from: string | Buffer, path: string): Promise<void> {
  const file = onDisk(path);
  const copyFrom = (start: number): Promise<void> =>
    pipeline(fs.createReadStream(from, { start }), fs.createWriteStream(file, { start, flags: "r+" }));
  const { size } = fs.statSync(file);
  await undoable((undo) => {
    undo(() => fs.truncateSync(file, size));
    return copyFrom(size);
  });
  await copyFrom(0);
  fs.truncateSync(file, fs.statSync(from).size);
}

async function receiveArchive(stream: Stream, path: string, job: ChangeJob): Promise<number> {
  const { receiveFolder } = await import("../../wire/archive/receive.ts");
  return receiveFolder(stream, path, { nameOf, onDisk }, (merge) => job.changing([path], merge));
}

function isFolder(path: string): boolean {
  return fs.statSync(onDisk(path), { throwIfNoEntry: false })?.isDirectory() ?? false;
}
