import { nameOf } from "../../paths.ts";
import { type FilePatch, linesBefore, malformed, type PatchHunk } from "./file-patch.ts";

/** Parses the output of `diff -u` or `git diff`. Text around the files' parts, such as a commit message, is skipped. */
export function parseUnified(lines: string[]): FilePatch[] {
  const files: FilePatch[] = [];
  let file: FilePatch | undefined;
  let inGitHeader = false;
  let commit = 0;
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] as string;
    if (line.startsWith("diff --git ")) {
      file = { ...withoutPrefixes(...gitNames(line.slice(11))), commit, hunks: [] };
      files.push(file);
      inGitHeader = true;
    } else if (opensFile(lines, index)) {
      const names = withoutPrefixes(headerName(line), headerName(lines[++index] as string));
      if (!inGitHeader) files.push({ hunks: [] });
      file = files.at(-1) as FilePatch;
      if (!file.relation) Object.assign(file, names);
      inGitHeader = false;
    } else if (line.startsWith("@@")) {
      if (!file) throw malformed(index, "opens a hunk, but no --- and +++ lines have named its file");
      const end = countedEnd(lines, index) ?? apparentEnd(lines, index);
      file.hunks.push(hunkOf(line, lines.slice(index + 1, end)));
      [index, inGitHeader] = [end - 1, false];
    } else if (/^(?:GIT binary patch|Binary files .* differ)$/.test(line) && (!inGitHeader || file?.to)) {
      throw malformed(index, "is about a binary file, which needs write with encoding base64");
    } else if (line === "-- ") [file, inGitHeader] = [undefined, false];
    else if (/^(?:From|commit) [0-9a-f]{40}/.test(line)) [commit, file, inGitHeader] = [commit + 1, undefined, false];
    else if (file && inGitHeader) readGitHeader(file, line, index);
    else if (file && /^[+-]/.test(line)) throw malformed(index, "is outside any hunk: a line before it lacks its sign");
  }
  return files;
}

function opensFile(lines: string[], index: number): boolean {
  return Boolean(lines[index]?.startsWith("--- ") && lines[index + 1]?.startsWith("+++ "));
}

function readGitHeader(file: FilePatch, line: string, index: number): void {
  const [, verb, side, name = ""] = /^(rename|copy) (from|to) (.+)/.exec(line) ?? [];
  if (side) Object.assign(file, { [side]: unquote(name), relation: verb === "copy" ? "copy" : "move" });
  const [, what, mode = ""] = /^(new|new file|deleted file) mode (\d+)/.exec(line) ?? [];
  if (what === "deleted file") file.to = undefined;
  else if (what ? !mode.startsWith("100") : /^index \S+ 1[26]0000/.test(line)) {
    throw malformed(index, "is about a link or a submodule, which needs git apply in terminal");
  } else if (what) file.mode = Number.parseInt(mode, 8) & 0o777;
  if (what === "new file") file.from = undefined;
}

/** Where a hunk ends by the counts in its header, if they fit what follows. Models often miscount. */
function countedEnd(lines: string[], header: number): number | undefined {
  const counts = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/.exec(lines[header] as string);
  if (!counts) return undefined;
  let [old, fresh, end] = [Number(counts[1] ?? 1), Number(counts[2] ?? 1), header + 1];
  for (; old > 0 || fresh > 0 || lines[end]?.startsWith("\\"); end++) {
    const sign = lines[end] === "" ? " " : lines[end]?.[0];
    if (!sign || !" +-\\".includes(sign)) return undefined;
    if (" -".includes(sign)) old--;
    if (" +".includes(sign)) fresh--;
  }
  const over = lines[end] === "-- " || apparentEnd(lines, end - 1) === end;
  return old === 0 && fresh === 0 && over ? end : undefined;
}

function apparentEnd(lines: string[], header: number): number {
  let end = header + 1;
  while (/^(?:[ +\\-]|$)/.test(lines[end] ?? "end") && !opensFile(lines, end)) end++;
  while (end > header + 1 && lines[end - 1] === "") end--;
  return end;
}

function hunkOf(header: string, body: string[]): PatchHunk {
  const lines: string[] = [];
  let unended = "";
  for (const line of body) {
    if (line.startsWith("\\")) unended += lines.at(-1)?.[0] ?? "";
    else lines.push(line || " ");
  }
  const first = /^@@ -(\d+)/.exec(header)?.[1];
  // A hunk with no old lines names the line that it follows.
  const onlyAdds = lines.every((line) => line[0] === "+");
  return { lines, unended, start: first ? linesBefore(Number(first) + Number(onlyAdds)) : undefined };
}

function headerName(line: string): string | undefined {
  const [name = "", time = ""] = line.slice(4).split("\t");
  // `diff -N` marks a missing file with the time zero.
  const missing = name.trim() === "/dev/null" || /^1970-01-01 00:00:00(?:\.0+)? \+0000/.test(time);
  return missing ? undefined : unquote(line.includes("\t") ? name : name.trim());
}

/** The names are the same unless later lines give them, so a name with spaces can be split in the middle. */
function gitNames(both: string): [string, string] {
  const middle = both.length >> 1;
  return [unquote(both.slice(0, middle)), unquote(both.slice(middle + 1))];
}

function withoutPrefixes(from?: string, to?: string): Pick<FilePatch, "from" | "to"> {
  const prefixed = (from?.startsWith("a/") ?? true) && (to?.startsWith("b/") ?? true);
  return prefixed ? { from: from?.slice(2), to: to?.slice(2) } : { from, to };
}

/** Git puts an unusual name in quotes, with C's escapes for its bytes. */
function unquote(name: string): string {
  if (!/^".*"$/s.test(name)) return name;
  const raw = Buffer.from(name.slice(1, -1)).toString("latin1");
  const bytes = raw.replace(/\\([0-7]{3}|.)/gs, (_, code: string) =>
    code.length === 3
      ? String.fromCharCode(Number.parseInt(code, 8))
      : ("\x07\b\t\n\v\f\r"["abtnvfr".indexOf(code)] ?? code),
  );
  return nameOf(Buffer.from(bytes, "latin1"));
}
