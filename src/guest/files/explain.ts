import { dirname } from "node:path";
import { beforeDraft } from "../../wire/drafts.ts";
import { asBerthError, BerthError } from "../../wire/errors.ts";
import type { Context } from "../context.ts";

/** Puts a system error in plain words, with what to do next. */
export function explain(thrown: unknown, { settings }: Context): BerthError {
  const error = asBerthError(thrown);
  const { code = "", path: failed, dest, name } = Object(thrown) as NodeJS.ErrnoException & { dest?: string };
  if (name === "AbortError") return new BerthError("UNAVAILABLE", "The call was cancelled.");
  if (thrown instanceof BerthError) return error;
  // A failure on a temporary file is one of the folder that was to hold it.
  const [path = "the file", other] = [failed, dest].map((named) => named && beforeDraft(named));
  const either = other ? `${path} or ${other}` : path;
  const denied: Words = [`Permission denied: ${either}`, `Check its mode with stat, or work in ${settings.workspace}.`];
  const words: Record<string, Words> = {
    ENOENT: [`No such file or folder: ${path}`, `List ${dirname(path)}. Relative paths start at ${settings.cwd}.`],
    ENOTDIR: [`A file stands where a folder is needed: ${path}`, "Check each part of the path with stat."],
    EISDIR: [`${path} is a folder.`, "Name a file in it; list shows them."],
    EEXIST: [`${path} already exists.`, "Choose another name, or remove it first."],
    EACCES: denied,
    EPERM: denied,
    EROFS: [`${either} is on a read-only mount.`, "Write somewhere else, such as /tmp."],
    ENOSPC: ["The disk is full, so nothing was changed.", "Delete what is not needed, and try again."],
    ELOOP: [`${path} leads through a loop of links.`, "Remove the link with delete."],
  };
  const [message = error.message, hint] = words[code] ?? [];
  return new BerthError(error.code, message, { hint });
}

type Words = [message: string, hint: string];
