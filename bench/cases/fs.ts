import { createHash } from "node:crypto";
import type { Table } from "./case.ts";
import { fresh, line, makeTree, printText, text } from "./inputs.ts";

export const fsCases: Table = (n) => {
  const lines = 10 * n;
  const content = text(lines);
  const sha256 = createHash("sha256").update(content).digest("hex");
  // A tenth as many changes as there are files, spread over the text.
  const places = Array.from({ length: n / 10 }, (_, index) => 100 * index + 50);
  const changed = content.replace(/^value_(\d*50) /gm, "other_$1 ");
  const hunks = places.map((at) => `@@ -${at} +${at} @@\n-${line(at)}+${line(at).replace("value", "other")}`);
  const renew = "cp text work";
  const wasChanged = `test $(grep -c ^other_ work) = ${places.length}`;
  const hasFiles = (folder: string): string => `test $(find ${folder} -type f | wc -l) = ${n}`;

  return {
    setUp: ({ sh }) =>
      sh(`${makeTree(n)}; ${printText(lines)} > text; sed -E 's/^value_([0-9]*50) /other_\\1 /' text > changed
        seq -f 'def name_%.0f():\n    return 1' ${n} > code.py; mkdir flat; cd flat; seq ${n} | xargs touch`),
    cases: {
      "fs read": { args: { path: "text" }, gives: { sha256, total_lines: lines } },
      "fs read, the last line": { args: { path: "text", offset: lines }, gives: { content: line(lines) } },
      "fs read, 20 paths": { args: { paths: Array(20).fill("text") }, gives: { files: /value_1 / } },
      "fs read, as base64": { args: { path: "text", encoding: "base64" }, gives: { content: /^dmFsdWVf/ } },
      "fs head": { args: { path: "text" }, gives: { content: text(10) } },
      "fs tail": { args: { path: "text", lines: 1 }, gives: { content: line(lines) } },
      "fs write": { args: () => ({ path: "work", content: `${fresh()}\n${content}` }), gives: { sha256: /./ } },
      "fs write, checked Python": {
        args: () => ({ path: "work.py", content: `${fresh()} = 1\n${content}` }),
        gives: { sha256: /./ },
      },
      "fs write, checked JSON": {
        args: () => ({ path: "work.json", content: JSON.stringify([fresh(), ...content.split("\n")]) }),
        gives: { sha256: /./ },
      },
      "fs write, append": {
        before: renew,
        args: { path: "work", mode: "append", content: "end\n" },
        gives: { size: content.length + 4 },
      },
      "fs write, insert": {
        before: renew,
        args: { path: "work", mode: "insert", offset: lines / 2, content: "new\n" },
        gives: { size: content.length + 4 },
      },
      "fs write, replace_lines": {
        before: renew,
        args: { path: "work", mode: "replace_lines", offset: lines, limit: 1, content: "new\n" },
        gives: { size: content.length + 4 - line(lines).length },
      },
      "fs edit": {
        before: renew,
        args: { path: "work", edits: [{ old_text: "value_50 ", new_text: "other_50 " }] },
        gives: { diff: /\+other_50 / },
      },
      "fs edit, many edits": {
        before: renew,
        args: { path: "work", edits: places.map((at) => ({ old_text: `value_${at} `, new_text: `other_${at} ` })) },
        gives: { edits_applied: places.length },
        after: wasChanged,
      },
      "fs edit, every line": {
        before: renew,
        args: { path: "work", edits: [{ old_text: "sixty", new_text: "60", replace_all: true }] },
        gives: { diff: /some 60|sixty/ },
        after: "! grep -q sixty work",
      },
      "fs patch": {
        before: renew,
        args: { content: `--- a/work\n+++ b/work\n${hunks.join("")}` },
        gives: { diff: /\+other_50 / },
        after: wasChanged,
      },
      "fs patch, an envelope": {
        before: renew,
        args: {
          content: `*** Begin Patch\n*** Update File: work\n${hunks.join("").replace(/^@@.*/gm, "@@")}*** End Patch\n`,
        },
        gives: { diff: /\+other_50 / },
        after: wasChanged,
      },
      "fs delete": { before: renew, args: { path: "work" }, gives: { path: /work$/ }, after: "test ! -e work" },
      "fs mkdir": { args: { path: "made/a/b" }, gives: { path: /b$/ }, after: "rmdir -p made/a/b", fixed: true },
      "fs touch": { args: { path: "touched" }, gives: { path: /touched$/ }, after: "rm touched", fixed: true },
      "fs rmdir": {
        before: "cp -r tree copy",
        args: { path: "copy", recursive: true, confirm: true },
        gives: { items_removed: /^[1-9]/ },
        after: "test ! -e copy",
      },
      "fs copy": { args: { path: "text", destination: "copy" }, gives: {}, after: "cmp text copy; rm copy" },
      "fs copy, a folder": {
        args: { path: "tree", destination: "copy" },
        gives: {},
        after: `${hasFiles("copy")}; rm -r copy`,
      },
      "fs move": {
        args: { path: "tree", destination: "moved" },
        gives: {},
        after: `${hasFiles("moved")}; mv moved tree`,
      },
      "fs list": { args: { path: "flat" }, gives: { items: /^\["1","10"/ } },
      "fs list, with metadata": { args: { path: "flat", include_metadata: true }, gives: { items: /"mtime"/ } },
      "fs tree": { args: { path: "tree" }, gives: { tree: /0/ } },
      "fs search": { args: { path: "tree", pattern: "0/*.txt" }, gives: { count: 10 } },
      "fs search, latest first": {
        args: { path: "tree", pattern: "*.txt", sort: "modified", max_results: 5 },
        gives: { count: 5 },
      },
      "fs grep": { args: { path: "tree", pattern: "file 3." }, gives: { count: 2 } },
      "fs grep, every line": {
        args: { path: "text", pattern: "value_\\d+", regex: true, context_lines: 2 },
        gives: { matches: /value_1 / },
      },
      "fs stat": { args: { path: "text" }, gives: { size: content.length } },
      "fs diff": { args: { path_a: "text", path_b: "changed" }, gives: { added_lines: places.length } },
      "fs diff, two texts": {
        args: { content_a: content, content_b: changed.slice(0, 2 ** 20) },
        gives: { changed: true },
      },
      "fs hash": { args: { path: "text" }, gives: { hashes: { sha256 } } },
      "fs duplicates": { args: { path: "tree" }, gives: { duplicates: /\.txt/, wasted_bytes: /^[1-9]/ } },
      "fs outline": { args: { path: "code.py" }, gives: { symbols: /"name_1"/ } },
    },
  };
};
