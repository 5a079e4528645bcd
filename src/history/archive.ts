import { dirname } from "node:path/posix";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import { type Pack, pack } from "tar-stream";
import { createPace } from "../wire/pace.ts";
import type { Blobs } from "./blobs.ts";
import { blobOf, byPath, type Stored } from "./timeline.ts";

const SMALL = 64 * 1024;

/** A state of the workspace as a tar archive, none of whose entries can land outside the folder it is unpacked in. */
export function archiveOf(tree: Map<string, Stored>, blobs: Blobs): AsyncIterable<Buffer> {
  const archive = pack();
  fill(archive, tree, blobs).catch((error) => archive.destroy(error));
  return archive as AsyncIterable<Buffer>;
}

async function fill(archive: Pack, tree: Map<string, Stored>, blobs: Blobs): Promise<void> {
  const pace = createPace();
  const addWhole = promisify<Parameters<Pack["entry"]>[0], Buffer, void>(archive.entry.bind(archive));
  const folders = new Set(["."]);
  const links: { name: string; linkname: string }[] = [];
  for (const { path: name, entry } of [...tree].map(([path, entry]) => ({ path, entry })).sort(byPath)) {
    // This leaves out what is outside the workspace, and whatever a guest claims to have below a link.
    if (name === "." || !folders.has(dirname(name))) continue;
    if (entry.type === "link") links.push({ name, linkname: entry.target });
    else if (entry.type === "folder") {
      folders.add(name);
      archive.entry({ name: `${name}/`, type: "directory", mode: entry.mode & 0o777 });
    } else if (entry.type === "file") {
      const header = { name, size: entry.size, mode: entry.mode & 0o777 };
      const chunks = blobs.read(blobOf(entry) as string);
      // Setting up a pipeline costs more than a small file does.
      if (entry.size > SMALL) await pipeline(Readable.from(chunks), archive.entry(header));
      else await addWhole(header, Buffer.concat([...chunks]));
    }
    await pace();
  }
  // Links come last, so that nothing is written through one where `a` and `A` are one name.
  for (const link of links) archive.entry({ ...link, type: "symlink" });
  archive.finalize();
}
