import { createTwoFilesPatch, structuredPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { temporaryFolder } from "../fixtures/folder.ts";
import { fuzz, inProportion, mutated, pumped, textOf } from "../fixtures/fuzz.ts";
import { contentsOf, filesIn, fill } from "./files.ts";

const envelope = (body) => `*** Begin Patch\n${body}*** End Patch\n`;
const PIECES = [
  ...["*** Begin Patch\n", "*** End Patch\n", "*** Update File: a\n", "*** Add File: n\n", "*** Delete File: b\n"],
  ...["*** Move to: d/m\n", "*** End of File\n", "--- a\n+++ a\n", "--- /dev/null\n+++ n\n", "diff --git a/a b/a\n"],
  ...[
    "rename from b\nrename to m\n",
    "copy from a\ncopy to c\n",
    "new mode 100755\n",
    "@@\n",
    "@@ 2\n",
    "@@ -2 +2 @@\n",
  ],
  ...[`@@ -${"9".repeat(400)},1 +1 @@\n`, " 1\n", "-2\n", "+x\n", "\\ No newline\n", "-- \n", "\n", "\r\n", '"', " "],
];

/** Lines that differ from all others, so that each hunk has one place. */
const NUMBERS = Array.from({ length: 24 }, (_, index) => `${index + 1}\n`);
const FILES = { a: NUMBERS.join(""), b: "b\n" };
const changed = fc
  .array(fc.constantFrom(..."kkkkkkdi"), { minLength: 24, maxLength: 24 })
  .map((steps) => NUMBERS.map((line, at) => ({ k: line, d: "", i: `x\n${line}` })[steps[at]]).join(""))
  .filter((text) => text !== FILES.a);
const formats = [
  (after) => `${createTwoFilesPatch("a", "a", FILES.a, after)}--- b\n+++ /dev/null\n@@ -1 +0,0 @@\n-b\n`,
  (after) => {
    const hunks = structuredPatch("a", "a", FILES.a, after).hunks.map(({ lines }) => `@@\n${lines.join("\n")}\n`);
    return envelope(`*** Update File: a\n${hunks.join("")}*** Delete File: b\n`);
  },
];
const format = fc.constantFrom(...formats);

function patcher() {
  const folder = temporaryFolder();
  const fs = filesIn(folder);
  return async (content, files = FILES, dry_run = false) => {
    fill(folder, files);
    return { ...(await fs("patch", { content, dry_run })), after: contentsOf(folder) };
  };
}

test("a patch in either format gives the text that it was made from", () => {
  const patch = patcher();
  return fuzz(60, [changed, format], async (a, format) => expect((await patch(format(a))).after).toEqual({ a }));
});

test("another tool's diff of any two texts, with any line ends and context, turns one into the other", () => {
  const patch = patcher();
  const text = textOf(["a\n", "b\r\n", "c", "\n", "-- x\n", "++ y\n", "@@\n", "\\\n", "*** Begin Patch\n"], 16);
  return fuzz(150, [text, text, fc.nat(3)], async (a, wanted, context) => {
    // With no CR in the hunk, added lines take the file's own ends.
    fc.pre(a !== wanted && (!(a + wanted).includes("\r") || context === 3));
    const diff = createTwoFilesPatch("a", "a", a, wanted, "", "", { context: context === 3 ? 99 : context });
    const { after, error } = await patch(diff, { a });
    expect(error).toBeUndefined();
    expect(a === "" || a.includes("\r") ? after.a : after.a.replaceAll("\r", "")).toBe(
      a === "" || a.includes("\r") ? wanted : wanted.replaceAll("\r", ""),
    );
  });
});

test("a damaged patch changes nothing, or does what its dry run shows and loses no line that it does not remove", () => {
  const patch = patcher();
  const valid = fc.tuple(changed, format).map(([after, format]) => format(after));
  const heads = fc.constantFrom(
    (body) => body,
    (body) => `--- a\n+++ a\n${body}`,
    (body) => envelope(`*** Update File: a\n${body}`),
  );
  const rubbish = fc.tuple(heads, textOf(PIECES, 8)).map(([wrap, body]) => wrap(body));
  return fuzz(300, [fc.oneof(mutated(valid, PIECES), rubbish)], async (content) => {
    const [dry, { error, diff, after, files }] = [await patch(content, FILES, true), await patch(content)];
    expect(dry.after).toEqual(FILES);
    if (error) return expect(after).toEqual(FILES);
    expect(diff).toBe(dry.diff);
    expect(Object.keys(after).join()).not.toContain(".berth-");
    if (files.some(({ path, from, change }) => change !== "modified" && (from ?? path).endsWith("/a"))) return;
    const kept = NUMBERS.map((line) => line.trim()).filter((line) => !new RegExp(`^-${line}\\s*$`, "m").test(content));
    expect(after.a.split(/\r?\n/)).toEqual(expect.arrayContaining(kept));
    expect(after.a).not.toContain("undefined");
  });
});

test("a line number beyond all reason only says that the hunk is late in the file", async () => {
  const content = `--- a\n+++ a\n${["1", "2"].map((line) => `@@ -${"9".repeat(400)} +1 @@\n-${line}\n+x\n`).join("")}`;
  expect((await patcher()(content, { a: "0\n1\n2\n3\n" })).after).toEqual({ a: "0\nx\nx\n3\n" });
});

test("a long patch takes time in proportion to its length", async () => {
  const patch = patcher();
  await fuzz(5, [pumped(PIECES)], ({ text }) => patch(text, FILES, true));
  const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join("");
  const long = [
    envelope("").repeat(100_000),
    envelope(lines(6000, (index) => `*** Add File: ${index % 5999}\n`)),
    envelope(`*** Update File: a\n${lines(60_000, (index) => `@@ ${index}\n`)}-none\n`),
  ];
  const files = { a: lines(60_000, (index) => `${index}\n`) };
  for (const content of long) expect((await inProportion(() => patch(content, files, true))).error).toBeDefined();
});

test("a patch that would hold a large file in memory over and over is refused", async () => {
  const copies = Array.from({ length: 2000 }, () => "--- a\n+++ a\n@@ -0,0 +1 @@\n+x\n");
  const files = { a: `${"a".repeat(2 ** 22)}\n` };
  expect((await patcher()(copies.join(""), files)).error.code).toBe("TOO_LARGE");
});
