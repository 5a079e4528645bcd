import { readlinkSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { BerthError } from "../wire/errors.ts";
import { SPOOL_DIR } from "../wire/layout.ts";
import { isWithin } from "../wire/within.ts";
import type { Context } from "./context.ts";
import { decodeEscaping, encodeEscaped } from "./escaped-bytes.ts";

/** A user's path, made absolute. Every path that a call names comes through here, and is held to `allow_dirs`. */
export function resolvePath(context: Context, given: string): string {
  const path = absolutePath(context, given);
  if (!isAllowed(context, path)) throw outsideAllowed(context, path);
  return path;
}

/** Both the entry itself and what it leads to must be inside. A result's `output_file` can always be read. */
export function isAllowed({ settings }: Context, path: string): boolean {
  const { allow_dirs } = settings.policy;
  if (!allow_dirs) return true;
  const folders = [SPOOL_DIR, ...allow_dirs.flatMap((folder) => [resolve(folder), realPath(resolve(folder))])];
  return [realEntry(path), realPath(path)].every((real) => folders.some((folder) => isWithin(folder, real)));
}

export function outsideAllowed({ settings }: Context, path: string): BerthError {
  return new BerthError("DENIED", `${path} is outside the allowed folders, or a link leads out of them.`, {
    hint: `The allowed folders are: ${settings.policy.allow_dirs?.join(", ") || "none"}.`,
    rule: "allow_dirs",
    allow_dirs: settings.policy.allow_dirs,
  });
}

/** Makes a user's path absolute. Links stay as named, except that `link/..` means what it means to a shell command. */
export function absolutePath({ settings }: Context, path: string): string {
  if (path.includes("\0")) throw new BerthError("INVALID_ARGUMENT", "A path cannot hold a NUL character.");
  if (path.length > MAX_PATH) throw new BerthError("INVALID_ARGUMENT", `A path holds at most ${MAX_PATH} bytes.`);
  const atHome = path === "~" || path.startsWith("~/");
  return follow(settings.cwd, atHome ? (settings.env.HOME ?? homedir()) + path.slice(1) : path);
}

/** Where an absolute path leads once every link is followed. Its end need not exist. */
export function realPath(path: string): string {
  try {
    return nameOf(realpathSync.native(onDisk(path), "buffer"));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
  }
  const entry = realEntry(path);
  const target = linkTarget(entry);
  return target === undefined ? entry : realPath(follow(dirname(entry), target));
}

/** Whether a folder is at this very path, with no link on the way to it. */
export function isRealFolder(path: string): boolean {
  try {
    return nameOf(realpathSync.native(onDisk(`${path}/`), "buffer")) === path;
  } catch {
    return false;
  }
}

/** Like `realPath`, but a link at the very end is the thing meant. */
export function realEntry(path: string): string {
  return join(realPath(dirname(path)), basename(path));
}

/**
 * A file name as text. A byte that is not UTF-8 becomes one of the private characters U+EF80 to U+EFFF,
 * which, unlike a lone surrogate, every client's JSON can carry there and back.
 */
export function nameOf(bytes: Buffer): string {
  const name = bytes.toString();
  if (!mayBeEscaped(name)) return name;
  return decodeEscaping(bytes, NAME_ESCAPES);
}

/** Undoes `nameOf`: the form of a path to give to `node:fs`. */
export function onDisk(path: string): string | Buffer {
  return /[\uef80-\uefff]/.test(path) ? encodeEscaped(path, NAME_ESCAPES) : path;
}

/** Whether a name that Node decoded by itself may differ from what `nameOf` gives. */
export function mayBeEscaped(name: string): boolean {
  return /[\ufffd\uef80-\uefff]/.test(name);
}

const MAX_PATH = 4096;
const NAME_ESCAPES = 0xef00;

function follow(start: string, path: string): string {
  if (!path.includes("..")) return resolve(start, path);
  let reached = path.startsWith("/") ? "/" : start;
  for (const part of path.split("/")) {
    if (part === ".." && linkTarget(reached) !== undefined) reached = realPath(reached);
    reached = resolve(reached, part);
  }
  return reached;
}

function linkTarget(path: string): string | undefined {
  try {
    return nameOf(readlinkSync(onDisk(path), "buffer"));
  } catch {
    return undefined;
  }
}
