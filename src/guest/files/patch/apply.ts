import { splitLines, terminatorOf } from "../../../wire/text/lines.ts";
import type { Job } from "../job.ts";
import type { PatchHunk } from "./file-patch.ts";
import { placeHunks } from "./locate.ts";

/** Context keeps the file's own bytes, and added lines take the ends of those beside them. */
export async function applyHunks(text: string, hunks: PatchHunk[], path: string, job: Job): Promise<string> {
  if (hunks.length === 0) return text;
  const terminator = terminatorOf(text);
  const lines = splitLines(text);
  const bare = text.split(terminator === "\r" ? "\r" : /\r?\n|\r$/, lines.length);
  const endOf = (index: number): string | undefined =>
    lines[index]?.endsWith(terminator) ? lines[index].slice(bare[index]?.length) : undefined;
  let unended = text !== "" && !text.endsWith(terminator);
  let [result, copied] = ["", 0];
  // A line's end is held back until it is known that another line, or a final line end, follows.
  let pending = "";
  const emit = (content: string, end: string): void => {
    result += pending + content;
    pending = end;
  };
  const keep = (index: number): void => {
    const end = endOf(index);
    emit((end ? bare : lines)[index] as string, end ?? endOf(index - 1) ?? "\n");
  };
  const keepUpTo = (end: number): void => {
    if (copied >= end) return;
    emit(lines.slice(copied, end - 1).join(""), "");
    keep(end - 1);
    copied = end;
  };
  for (const { hunk, start, end } of await placeHunks(bare, inOrder(hunks), path, job)) {
    keepUpTo(start);
    const asSent = spellsOutEnds(hunk, lines.slice(start, end), text === "");
    // The next of the removed lines whose end an added line takes.
    let model = copied;
    for (const line of hunk.lines) {
      if (line[0] === " ") {
        keep(copied++);
        model = copied;
      } else if (line[0] === "-") copied++;
      else if (asSent) emit(line.slice(1), "\n");
      else {
        const near = Math.min(model++, Math.max(copied - 1, 0));
        emit(line.slice(1).replace(/\r$/, ""), endOf(near) ?? endOf(near - 1) ?? "\n");
      }
    }
    if (hunk.unended && end === lines.length) unended = /[ +]/.test(hunk.unended);
  }
  keepUpTo(lines.length);
  return unended ? result : result + pending;
}

function inOrder(hunks: PatchHunk[]): PatchHunk[] {
  if (hunks.some(({ start }) => start === undefined)) return hunks;
  return hunks.toSorted((a, b) => (a.start ?? 0) - (b.start ?? 0));
}

/** A hunk that has CRs, and just where the file has them, came from a tool: its added lines end as it says. */
function spellsOutEnds({ lines }: PatchHunk, covered: string[], fileIsEmpty: boolean): boolean {
  const old = lines.filter((line) => line[0] !== "+");
  if (!fileIsEmpty && !lines.some((line) => line.endsWith("\r"))) return false;
  return old.every((line, index) => line.slice(1) === covered[index]?.replace(/\n$/, ""));
}
