import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { finished, type Readable } from "node:stream";
import { type ExtractEvents, extract } from "tar-stream";
import { BerthError } from "../errors.ts";
import { createPace } from "../pace.ts";
import { type Names, utf8Names } from "./names.ts";

const BLOCK = 512;

/**
 * Unpacks a tar that nobody vouches for into `folder`, which it makes, and gives the size of its files.
 * Nothing is written elsewhere: no name may lead out, and symbolic links are made last, so none is ever followed.
 */
export async function unpack(source: Readable, folder: string, names: Names = utf8Names): Promise<number> {
  const { onDisk } = names;
  const links: { target: string; path: string }[] = [];
  let size = 0;
  const pace = createPace();
  let parent = folder;
  fs.mkdirSync(onDisk(folder));

  for await (const { entry, name, linkname } of entriesOf(source, names)) {
    const { type, mode } = entry.header;
    const path = within(folder, name);
    if (path !== folder && dirname(path) !== parent) {
      parent = dirname(path);
      fs.mkdirSync(onDisk(parent), { recursive: true });
    }
    if (type === "directory") fs.mkdirSync(onDisk(path), { recursive: true, mode: (mode & 0o777) | 0o700 });
    else if (type === "symlink") links.push({ target: linkname, path });
    else if (type === "link") fs.linkSync(onDisk(within(folder, linkname)), onDisk(path));
    else if (type === "file" || type === "contiguous-file") size += await save(entry, onDisk(path));
    else if (type !== "fifo" && !String(type).endsWith("device"))
      throw invalid(`${JSON.stringify(name)} is of a kind that is not taken, such as a sparse file`);
    entry.resume();
    await pace();
  }

  // The folder of each link is a real one by now, so a link that another lies below finds its name taken.
  for (const { target, path } of links) {
    if (fs.existsSync(onDisk(path)))
      throw invalid(`${JSON.stringify(path.slice(folder.length + 1))} is a link, and also not one`);
    fs.symlinkSync(onDisk(target), onDisk(path));
    await pace();
  }
  return size;
}

async function* entriesOf(
  source: Readable,
  { nameOf }: Names,
): AsyncGenerator<{ entry: Entry; name: string; linkname: string }> {
  // Read as Latin-1, a name keeps its bytes. Those in a pax header are UTF-8 by definition.
  const archive = extract({ filenameEncoding: "latin1" } as object);
  const decode = (text?: string | null): string => nameOf(Buffer.from(text ?? "", "latin1"));
  let broken: Error | null | undefined;
  let received = 0;
  let lastEnd = 0;
  finished(source, { writable: false }, (error) => {
    broken = error;
    if (error) archive.destroy(error);
  });
  source.on("data", (chunk: Buffer) => (received += chunk.length)).pipe(archive);
  try {
    for await (const entry of archive) {
      const { name, linkname, size, byteOffset, pax } = entry.header as Entry["header"] & Extras;
      if (pax?.["GNU.sparse.major"] ?? pax?.["GNU.sparse.size"]) throw new Error("it holds a sparse file");
      lastEnd = byteOffset + Math.ceil(size / BLOCK) * BLOCK;
      yield { entry, name: pax?.path ?? decode(name), linkname: pax?.linkpath ?? decode(linkname) };
    }
  } catch (error) {
    throw broken ?? invalid((error as Error).message);
  }
  if (received < lastEnd + BLOCK) throw invalid("its end is missing");
}

type Entry = ExtractEvents["entry"][1];

/** What tar-stream gives, and its types leave out. */
interface Extras {
  byteOffset: number;
  pax: Record<string, string> | null;
}

async function save(entry: Entry, path: string | Buffer): Promise<number> {
  const { mode, mtime, size } = entry.header;
  const fd = fs.openSync(path, "w", mode & 0o777);
  try {
    for await (const chunk of entry as AsyncIterable<Buffer>) fs.writeFileSync(fd, chunk);
    fs.futimesSync(fd, mtime, mtime);
  } catch (error) {
    throw error instanceof BerthError || Object(error).syscall ? error : invalid((error as Error).message);
  } finally {
    fs.closeSync(fd);
  }
  return size;
}

function within(folder: string, name: string): string {
  const parts = name.split("/").filter((part) => part !== "" && part !== ".");
  if (name.startsWith("/") || parts.includes("..")) throw invalid(`${JSON.stringify(name)} leads out of its folder`);
  // Windows reads these as a separator, a drive, a stream or a device, and drops a final dot or space.
  if (
    process.platform === "win32" &&
    parts.some((part) => /[\\:]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i.test(part))
  ) {
    throw invalid(`${JSON.stringify(name)} cannot name a file on Windows`);
  }
  return join(folder, parts.join("/"));
}

function invalid(fault: string): BerthError {
  return new BerthError(
    "INVALID_ARGUMENT",
    `The archive was refused, and nothing changed: ${fault.replace(/\.$/, "")}.`,
    {
      hint: "It must be a whole, uncompressed tar with relative names.",
    },
  );
}
