import * as fs from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { BerthError } from "../errors.ts";
import { createPace } from "../pace.ts";
import { type Names, utf8Names } from "./names.ts";

/**
 * Moves the folder `from` to `to`, all of it or none. Folders that exist are added to. Files and links that exist are
 * replaced and never followed; they end up beside `from`, for the caller to remove.
 */
export async function merge(from: string, to: string, { nameOf, onDisk }: Names = utf8Names): Promise<void> {
  const moves: [from: string, to: string][] = [];
  const pace = createPace();
  const plan = async (source: string, target: string): Promise<void> => {
    const old = fs.lstatSync(onDisk(target), { throwIfNoEntry: false });
    if (old && old.isDirectory() !== fs.lstatSync(onDisk(source)).isDirectory()) throw clash(target, old);
    if (old?.isDirectory()) {
      for (const name of (await readdir(onDisk(source), "buffer")).map(nameOf)) {
        await plan(join(source, name), join(target, name));
      }
      return;
    }
    if (old) moves.push([target, `${from}.${moves.length}`]);
    moves.push([source, target]);
    await pace();
  };
  await plan(from, to);

  let done = 0;
  try {
    for (const [source, target] of moves) {
      fs.renameSync(onDisk(source), onDisk(target));
      done++;
      await pace();
    }
  } catch (error) {
    for (const [source, target] of moves.slice(0, done).reverse()) fs.renameSync(onDisk(target), onDisk(source));
    if ((error as NodeJS.ErrnoException).code !== "EXDEV") throw error;
    throw new BerthError(
      "INVALID_ARGUMENT",
      `A part of the copy lies in another mount below ${to}, so nothing changed.`,
      {
        hint: "Copy that part on its own, or leave it out.",
      },
    );
  }
}

function clash(path: string, old: fs.Stats): BerthError {
  const hint = "Nothing was changed. Move it out of the way, or copy to another folder.";
  return old.isDirectory()
    ? new BerthError("NOT_A_FILE", `${path} is a folder, which a file cannot replace.`, { hint })
    : new BerthError("NOT_A_DIRECTORY", `${path} is a file or a link, which a folder cannot replace.`, { hint });
}
