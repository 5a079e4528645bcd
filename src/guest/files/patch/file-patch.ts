import { BerthError } from "../../../wire/errors.ts";

/** What a patch, in either form, asks for one file. A file to add has no `from`, and one to delete no `to`. */
export interface FilePatch {
  from?: string;
  to?: string;
  /** What differing names mean. Left out, they are two names for one file, as in `diff -u a.orig a`. */
  relation?: "move" | "copy";
  mode?: number;
  /** Which of a series of git's commits it belongs to. */
  commit?: number;
  hunks: PatchHunk[];
}

export interface PatchHunk {
  /** Each opens with its sign, and has no LF. */
  lines: string[];
  /** How many lines are said to lie before it. */
  start?: number;
  /** Lines that lie before it, in order, such as those that open its class and its function. */
  anchors?: string[];
  atEnd?: boolean;
  /** The signs of the lines that are marked as having no line end. */
  unended?: string;
}

/** A hunk's `start`, from the number of its first line. However wrong that is, this stays a number to reckon with. */
export function linesBefore(first: number): number {
  return Math.min(Math.max(first - 1, 0), 2 ** 31);
}

export function malformed(index: number, problem: string): BerthError {
  return new BerthError("INVALID_ARGUMENT", `Line ${index + 1} of the patch ${problem}.`, {
    hint: 'Nothing was changed. Send a unified diff (---, +++, @@), or "*** Begin Patch", "*** Update File: path", "@@", lines that open with a space, - or +, and "*** End Patch".',
  });
}
