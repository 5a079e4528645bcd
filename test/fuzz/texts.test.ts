import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { openPolicy } from "../../src/config/policy.ts";
import { globMatcher } from "../../src/guest/files/find/glob.ts";
import { RipgrepOutput } from "../../src/guest/files/find/ripgrep-output.ts";
import { languages } from "../../src/guest/files/read/languages.ts";
import { asArgv } from "../../src/policy/commands.ts";
import { splitWords } from "../../src/policy/words.ts";
import { BerthError } from "../../src/wire/errors.ts";
import { temporaryFolder } from "../fixtures/folder.ts";
import { anyBytes, chunking, fuzz, mutated, pumped, textOf } from "../fixtures/fuzz.ts";
import { contentsOf, filesIn, fill } from "./files.ts";

/** What `work` gives, or nothing if it refuses with a BerthError. */
function unlessRefused(work) {
  try {
    return work();
  } catch (error) {
    expect(error).toBeInstanceOf(BerthError);
  }
}

const SHELL = [..."'\"\\ \t\n$;é=", "x", "\\\n"];

test("a command that needs no shell is split into the words that bash finds in it", () =>
  fuzz(5, [fc.array(textOf(SHELL, 8), { minLength: 100, maxLength: 100 })], (texts) => {
    const plain = texts.map((text) => `x ${text} x`).filter((text) => Array.isArray(splitWords(text)));
    const script = `while IFS= read -rd '' text; do eval "set -- $text"; printf '%s\\0' "$@"; printf '\\1'; done`;
    const printed = execFileSync("bash", ["-rc", script], { input: plain.map((text) => `${text}\0`).join("") });
    const found = printed.toString().split("\x01");
    for (const [index, text] of plain.entries())
      expect(splitWords(text), text).toEqual(found[index].split("\0").slice(0, -1));
  }));

test("a command of any length is refused, or is run as an allowed program", () => {
  const policy = { ...openPolicy, allow_commands: ["sed", "tar", "git", "awk", "find"] };
  const pieces = [...SHELL, ..."-/{1e", "-C ", "ld-", ".so", "rm "];
  return fuzz(40, [fc.constantFrom("", ...policy.allow_commands), pumped(pieces)], (program, { text }) => {
    const call = unlessRefused(() => asArgv(policy, { command: `${program} ${text}` }));
    if (call) expect(policy.allow_commands).toContain(call.command);
  });
});

function readRipgrep(chunks, width) {
  const output = new RipgrepOutput(width);
  for (const chunk of chunks) output.write(chunk);
  return { rows: output.rows, binaries: output.binaries };
}

const row = fc.record({
  file: textOf(["a", ":", "-", "1", "\n", "é"]).map((name) => `./${name}`),
  line: fc.integer({ min: 1 }),
  column: fc.constantFrom(1, undefined),
  text: textOf(["a", ":", "1", "\0", "😀"], 30),
  binary: fc.boolean(),
});
const printRows = (rows) =>
  Buffer.from(
    rows
      .map(({ file, line, column, text, binary }) =>
        binary
          ? `${file}: binary file matches (found "\\0" byte)\n`
          : `${file}\0${line}${column ? `:${column}:` : "-"}${text}\n`,
      )
      .join(""),
  );

test("ripgrep's output gives its rows, in any chunks", () =>
  fuzz(200, [fc.array(row), chunking], (rows, cut) => {
    expect(readRipgrep(cut(printRows(rows)), 60)).toEqual({
      rows: rows.filter(({ binary }) => !binary).map(({ binary: _, ...row }) => row),
      binaries: rows.filter(({ binary }) => binary).map(({ file }) => file),
    });
  }));

test("any bytes in its place read the same in any chunks, as rows no wider than asked", () =>
  fuzz(
    200,
    [fc.oneof(anyBytes(), mutated(fc.array(row).map(printRows), ["\0", "\n", ":99:"])), chunking],
    (bytes, cut) => {
      const read = readRipgrep([bytes], 8);
      expect(readRipgrep(cut(bytes), 8)).toEqual(read);
      for (const { text } of read.rows) expect(text.length).toBeLessThanOrEqual(8);
    },
  ));

test("a glob matches what a plain search for it does", () => {
  const matches = (glob, name) =>
    glob[0] === "*"
      ? matches(glob.slice(1), name) || (name !== "" && matches(glob, name.slice(1)))
      : glob === "" || name === ""
        ? glob === name
        : (glob[0] === "?" || glob[0] === name[0]) && matches(glob.slice(1), name.slice(1));
  return fuzz(500, [textOf("a1*?.$", 6), textOf("a1.$", 6)], (glob, name) => {
    expect(globMatcher(glob)(name, () => name)).toBe(matches(glob, name));
  });
});

test("any glob is refused or matched, in little time", () =>
  fuzz(100, [pumped([..."a*?[]!-{},/\\(^", "**/", "\ud800"], 900)], ({ text }) => {
    const matcher = unlessRefused(() => globMatcher(text));
    expect(matcher?.("a".repeat(255), () => "a/".repeat(2000)) ?? false).toBeTypeOf("boolean");
  }));

const CODE = [..."\"'`\\\n (<:=#“”‘’[{a", "/*", '"""', "```", "class ", "const a", "pub", '\\"\n'];

test("the outline of any text takes time in proportion to its length", () => {
  const folder = temporaryFolder();
  const fs = filesIn(folder);
  const name = fc.constantFrom(...languages.map(({ suffixes }) => `a.${suffixes.split(" ")[0]}`));
  return fuzz(30, [name, pumped(CODE)], async (path, { text }) => {
    fill(folder, { [path]: text });
    expect((await fs("outline", { path })).symbols).toBeDefined();
  });
});

test("JSON is written as sent, or mended and said to be, or not at all", () => {
  const folder = temporaryFolder();
  const fs = filesIn(folder);
  const content = fc.oneof(
    mutated(fc.json(), CODE).map((text) => ({ text })),
    pumped(CODE),
  );
  return fuzz(40, [content], async ({ text }) => {
    fill(folder, { "a.json": "old" });
    const { error, autofix_applied } = await fs("write", { path: "a.json", content: text });
    const written = contentsOf(folder)["a.json"];
    if (error) expect([error.code, written]).toEqual(["SYNTAX_ERROR", "old"]);
    else expect(written === text.toWellFormed()).toBe(!autofix_applied);
  });
});
