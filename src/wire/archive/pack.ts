import * as fs from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { type Pack, pack } from "tar-stream";
import { SLICE, slicesOf } from "../transfer.ts";
import { type Names, utf8Names } from "./names.ts";

/**
 * What a folder holds, as tar. Links are stored and never followed; pipes, sockets and devices are left out.
 * Anything that cannot be read fails the stream.
 */
export function packFolder(root: string, { nameOf, onDisk }: Names = utf8Names): Readable {
  const archive = pack();
  const addAll = async (folder: string): Promise<void> => {
    const names = await readdir(onDisk(join(root, folder)), "buffer");
    for (const name of names.map((bytes) => folder + nameOf(bytes)).sort()) {
      const path = onDisk(join(root, name));
      const stats = fs.lstatSync(path, { throwIfNoEntry: false });
      // It was deleted since the folder was read.
      if (!stats) continue;
      const header = { name, mode: stats.mode & 0o777, mtime: stats.mtime };
      if (stats.isFile()) await addFile(archive, { ...header, size: stats.size }, path);
      else if (stats.isSymbolicLink()) {
        await add(archive, { ...header, type: "symlink", linkname: nameOf(fs.readlinkSync(path, "buffer")) });
      } else if (stats.isDirectory()) {
        await add(archive, { ...header, type: "directory", name: `${name}/` });
        await addAll(`${name}/`);
      }
    }
  };
  addAll("").then(
    () => archive.finalize(),
    (error) => {
      output.destroy(error);
      // The output cannot close while it waits for more.
      archive.destroy();
    },
  );
  const output = Readable.from(inSlices(archive), { objectMode: false });
  return output.on("close", () => archive.destroy());
}

/** Headers and small files are joined, since each chunk costs a frame and a system call further on. */
async function* inSlices(archive: Pack): AsyncGenerator<Buffer> {
  let pieces: Buffer[] = [];
  let length = 0;
  for await (const piece of archive as AsyncIterable<Buffer>) {
    pieces.push(piece);
    length += piece.length;
    if (length < SLICE / 4) continue;
    yield pieces.length === 1 ? piece : Buffer.concat(pieces);
    pieces = [];
    length = 0;
  }
  yield Buffer.concat(pieces);
}

type Header = Parameters<Pack["entry"]>[0];

function add(archive: Pack, header: Header, content: Buffer = Buffer.alloc(0)): Promise<void> {
  return new Promise((resolve, reject) => {
    archive.entry(header, content, (error) => (error ? reject(error) : resolve())).on("error", reject);
  });
}

async function addFile(archive: Pack, header: Header & { size: number }, path: string | Buffer): Promise<void> {
  if (header.size <= SLICE) return add(archive, header, fs.readFileSync(path));
  const fd = fs.openSync(path, "r");
  const read = (at: number, length: number): Buffer => {
    const slice = Buffer.allocUnsafe(length);
    return slice.subarray(0, fs.readSync(fd, slice, 0, length, at));
  };
  try {
    await pipeline(
      Readable.from(slicesOf(read, header.size, header.name), { objectMode: false }),
      archive.entry(header),
    );
  } finally {
    fs.closeSync(fd);
  }
}
