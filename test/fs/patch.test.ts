import { expect } from "vitest";
import { test } from "../fixtures/test.ts";
import { get, put } from "./bytes.ts";

const envelope = (body) => `*** Begin Patch\n${body}\n*** End Patch\n`;
const update = (body) => envelope(`*** Update File: a\n${body}`);
const unified = (body) => `--- a/a\n+++ b/a\n${body}\n`;

test.for([
  ["keeps tabs and the lack of a final newline", "\ta\n\tb\n\tc", update("@@\n \ta\n-\tb\n+\tx"), "\ta\n\tx\n\tc"],
  [
    "keeps CRLF and a BOM",
    "\xef\xbb\xbfa\r\nb\r\n",
    unified("@@ -1,2 +1,3 @@\n-a\n+x\n+y\n b"),
    "\xef\xbb\xbfx\r\ny\r\nb\r\n",
  ],
  ["keeps a CR that it adds with no context", "a\n", unified("@@ -1,0 +2 @@\n+b\r"), "a\nb\r\n"],
  ["keeps bytes that do not decode", "\xe9\na\n", update("-a\n+b"), "\xe9\nb\n"],
  ["may itself have CRLF", "a\nb\n", unified("@@ -1 +1 @@\n-a\n+x").replaceAll("\n", "\r\n"), "x\nb\n"],
  [
    "follows an anchor",
    "def f():\n  x\ndef g():\n  x\n",
    update("@@ def g():\n-  x\n+  y"),
    "def f():\n  x\ndef g():\n  y\n",
  ],
  ["follows End of File", "x\ny\nx\n", update("-x\n+z\n*** End of File"), "x\ny\nz\n"],
  ["follows line numbers", "x\nx\nx\n", unified("@@ -2 +2 @@\n-x\n+y"), "x\ny\nx\n"],
  ["forgives wrong counts and bare empty lines", "a\n\nb\n", unified("@@ -7,1 +7,9 @@\n a\n\n-b\n+c"), "a\n\nc\n"],
  ["adds a final newline when told to", "a", unified("@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+a"), "a\n"],
  ["takes lines that look like headers", "-- a\nz\n", unified("@@ -1,2 +1,2 @@\n--- a\n+++ b\n z"), "++ b\nz\n"],
])("a patch %s", async ([, before, content, after], { box }) => {
  await put(box, "a", before);
  expect(await box.fs("patch", { content })).toMatchObject({ success: true });
  expect(await get(box, "a")).toBe(after);
});

test("an envelope adds, updates, moves and deletes", async ({ box }) => {
  await box.sh("echo one > a; chmod 755 a; echo x > b; ln -s a link");
  const content = envelope(
    "*** Add File: d/new\n+hi\n*** Update File: a\n*** Move to: d/a\n-one\n+two\n*** Delete File: b\n*** Delete File: link",
  );
  await box.fs("patch", { content, dry_run: true });
  expect(await box.sh("ls -A")).toBe("a\nb\nlink\n");
  const { files } = await box.fs("patch", { content });
  expect(files.map(({ change }) => change)).toEqual(["added", "moved", "deleted", "deleted"]);
  expect(await box.sh("ls -A; cat d/*; stat -c %a d/a")).toBe("d\ntwo\nhi\n755\n");
});

test("what git prints is applied as git would apply it", async ({ box }) => {
  const content = await box.sh(`git init -q 2>/dev/null; git config user.name t; git config user.email t@example.org
    seq 20 > 'old name'; printf 'a\\r\\nb\\r\\n' > crlf; echo x > gone; echo y > run; printf z > 'é "q"'; echo f > swap
    git add -A; git commit -qm one
    mv 'old name' 'new name'; echo 21 >> 'new name'; printf 'a\\nb\\r\\nc' > crlf; rm gone swap; chmod +x run; : > empty
    echo z > 'é "q"'; mkdir swap; echo inner > swap/f
    git add -A; git commit -qm 'two' -m '- a point'; git tag two; git reset -q --hard HEAD~; git format-patch -1 --stdout two`);
  expect(await box.fs("patch", { content })).toMatchObject({ success: true });
  expect(await box.sh("git add -A; git diff --cached two")).toBe("");
});

test("a copy is of the file as its commit found it, in each commit of a series", async ({ box }) => {
  const content = await box.sh(`git init -q 2>/dev/null; git config user.name t; git config user.email t@example.org
    save() { git add -A; git commit -qm "$1"; }
    seq 20 > a; seq 500 900 > z; save one
    cp a b; sed -i s/^2$/TWO/ a; sed -i s/^3$/THREE/ b; save two
    mv z y; cp a z; sed -i s/^9$/NINE/ a; save three
    git tag three; git reset -q --hard HEAD~2; git format-patch --no-signature -B -C --stdout HEAD..three`);
  expect(content.match(/^copy from a$/gm)).toHaveLength(2);
  expect(await box.fs("patch", { content })).toMatchObject({ success: true });
  expect(await box.sh("git add -A; git diff --cached three")).toBe("");
});

test.for([
  ["does not apply", "*** Update File: c\n-nope\n+x", "TEXT_NOT_FOUND"],
  ["could apply in two places", "*** Update File: c\n-c\n+x", "AMBIGUOUS_MATCH"],
  ["is missing", "*** Delete File: none", "NOT_FOUND"],
  ["exists", "*** Add File: c\n+x", "EXISTS"],
  ["cannot be written", "*** Add File: locked/x\n+x", "PERMISSION_DENIED"],
  ["needs a folder where another part puts a file", "*** Add File: d\n+x", "NOT_A_FILE"],
  ["is a file where another part needs a folder", "*** Add File: e\n+x\n*** Add File: e/f\n+x", "NOT_A_FILE"],
  ["has a line with no sign", "*** Update File: c\nc\n+x", "INVALID_ARGUMENT"],
])("nothing changes if the last file %s", async ([, last, code], { box }) => {
  await box.sh("echo a > a; echo b > b; printf 'c\\nc\\n' > c; mkdir -m 555 locked");
  const content = envelope(`*** Update File: a\n-a\n+x\n*** Delete File: b\n*** Add File: d/new\n+x\n${last}`);
  expect((await box.fs("patch", { content })).error.code).toBe(code);
  expect(await box.sh("ls -A; cat a b")).toBe("a\nb\nc\nlocked\na\nb\n");
});
