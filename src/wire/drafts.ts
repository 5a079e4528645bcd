import { randomUUID } from "node:crypto";

/** The name of a file or folder of Berth's own, which is about to be renamed into place. */
export function draftName(): string {
  return `.berth-${randomUUID()}`;
}

/** A path cut off at the draft in it, if there is one: the folder that holds the draft. */
export function beforeDraft(path: string): string {
  return path.replace(/\/\.berth-[0-9a-f-]{36}.*/s, "") || "/";
}

export function isDraft(path: string): boolean {
  return /(^|\/)\.berth-[0-9a-f-]{36}$/.test(path);
}
