import { createHash } from "node:crypto";
import { createReadStream, existsSync, lstatSync, readdirSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { utf8Names } from "../../wire/archive/names.ts";

/** A hash of the names, modes and contents of those of these files and folders that `root` holds. */
export async function digestOf(root: string, entries: string[]): Promise<string> {
  const hash = createHash("sha256");
  const add = async (name: string): Promise<void> => {
    const path = join(root, name);
    const stats = lstatSync(path);
    hash.update(`\0${name}\0${stats.mode}\0`);
    if (stats.isSymbolicLink()) hash.update(readlinkSync(path));
    if (stats.isFile()) for await (const chunk of createReadStream(path)) hash.update(chunk);
    // An entry itself may be a link to a folder that tasks share.
    if (stats.isDirectory() || (entries.includes(name) && existsSync(`${path}/`)))
      for (const child of readdirSync(path, "buffer").map(utf8Names.nameOf).sort()) await add(`${name}/${child}`);
  };
  for (const name of entries) if (existsSync(join(root, name))) await add(name);
  return hash.digest("hex");
}
