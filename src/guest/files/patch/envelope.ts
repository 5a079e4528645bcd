import { type FilePatch, linesBefore, malformed, type PatchHunk } from "./file-patch.ts";

/** Parses the patch whose "*** Begin Patch" is line `begin`. */
export function parseEnvelope(lines: string[], begin: number): FilePatch[] {
  const files: FilePatch[] = [];
  let hunk: PatchHunk | undefined;
  // An empty line is context only if more of its hunk follows.
  let blanks = 0;
  for (let index = begin + 1; index < lines.length; index++) {
    const line = lines[index] as string;
    const file = files.at(-1);
    const [, verb, path = ""] = /^\*\*\* (Add File|Update File|Delete File|Move to): (.+)/.exec(line.trimEnd()) ?? [];
    if (line === "") {
      blanks++;
      continue;
    }
    if (line.trimEnd() === "*** End Patch") {
      while (index < lines.length && !isBegin(lines[index] as string)) index++;
      if (index === lines.length) return files;
      hunk = undefined;
    } else if (verb === "Move to" && file?.from && file.to) Object.assign(file, { to: path, relation: "move" });
    else if (verb && verb !== "Move to") {
      files.push({
        from: verb === "Add File" ? undefined : path,
        to: verb === "Delete File" ? undefined : path,
        hunks: [],
      });
      hunk = undefined;
    } else if (!file) throw malformed(index, "comes before any Add File, Update File or Delete File");
    else if (line.trimEnd() === "*** End of File" && hunk) hunk.atEnd = true;
    else if (line.startsWith("@@") && (file.from || !hunk)) {
      if (!hunk || hunk.lines.length > 0) file.hunks.push({ lines: [], anchors: [] });
      hunk = file.hunks.at(-1) as PatchHunk;
      const [, start, anchor = ""] = /^@@(?: -(\d+)(?:,\d+)? \+[\d,]+ @@.*|(.*))/s.exec(line) ?? [];
      if (start) hunk.start = linesBefore(Number(start));
      else if (anchor.replace(/@@$/, "").trim()) hunk.anchors?.push(anchor.replace(/@@$/, "").trim());
    } else if (line.startsWith("\\") && hunk) hunk.unended = (hunk.unended ?? "") + (hunk.lines.at(-1)?.[0] ?? "");
    else if (file.from ? /^[ +-]/.test(line) : line.startsWith("+")) {
      if (!hunk) file.hunks.push({ lines: [] });
      hunk = file.hunks.at(-1) as PatchHunk;
      for (; blanks > 0 && hunk.lines.length > 0; blanks--) hunk.lines.push(file.from ? " " : "+");
      hunk.lines.push(line);
    } else throw malformed(index, file.from ? "does not open with a space, - or +" : "does not open with +");
    blanks = 0;
  }
  throw malformed(lines.length - 1, 'is its last, but is not "*** End Patch": it may have been cut short');
}

export function isBegin(line: string): boolean {
  return line.trimEnd() === "*** Begin Patch";
}
