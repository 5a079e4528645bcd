import { expect } from "vitest";
import { test } from "../fixtures/test.ts";
import { get, put, utf8, utf16 } from "./bytes.ts";

test.for([
  ["insert follows CRLF", "a\r\nb\r\n", { mode: "insert", offset: 2, content: "x\ny" }, "a\r\nx\r\ny\r\nb\r\n"],
  ["insert after an open last line", "a\r\nb", { mode: "insert", offset: 3, content: "x\n" }, "a\r\nb\r\nx"],
  ["insert stays behind a BOM", "\xef\xbb\xbfa\n", { mode: "insert", offset: 1, content: "x" }, "\xef\xbb\xbfx\na\n"],
  [
    "replace_lines follows CRLF",
    "a\r\nb\r\nc",
    { mode: "replace_lines", offset: 1, limit: 2, content: "x\n" },
    "x\r\nc",
  ],
  ["replace_lines adds no final newline", "a\nb", { mode: "replace_lines", offset: 2, content: "x" }, "a\nx"],
  ["replace_lines with nothing deletes", "a\nb\n", { mode: "replace_lines", offset: 1, content: "" }, "b\n"],
  ["append follows CRLF and UTF-16", utf16("a\r\n"), { mode: "append", content: "b\n" }, utf16("a\r\nb\r\n")],
  ["overwrite stays UTF-16", utf16("a"), { content: "é" }, utf16("é")],
  ["overwrite takes line ends as sent", "a\r\n", { content: "b\n" }, "b\n"],
  ["overwrite can empty a file", "a", { content: "" }, ""],
  ["a named encoding is used", utf16("a"), { content: "é", encoding: "latin1" }, "\xe9"],
])("%s", async ([, before, args, after], { box }) => {
  await put(box, "a", before);
  expect(await box.fs("write", { path: "a", ...args })).toMatchObject({ success: true, size: after.length });
  expect(await get(box, "a")).toBe(after);
});

test("a write that cannot be what was meant changes nothing", async ({ box }) => {
  await put(box, "a", "a\n");
  for (const args of [
    { offset: 1 },
    { mode: "insert", offset: 3 },
    { mode: "replace_lines", offset: 2 },
    { encoding: "base64" },
    { encoding: "latin1" },
  ]) {
    expect((await box.fs("write", { path: "a", content: "日本", ...args })).error.code).toBe("INVALID_ARGUMENT");
  }
  expect((await box.fs("delete", { path: "a", dry_run: true })).error.code).toBe("INVALID_ARGUMENT");
  expect(await get(box, "a")).toBe("a\n");
});

test.for(["600", "666", "4755"])("a file of mode %s keeps it, whatever the umask", async (mode, { box }) => {
  await box.sh(`echo one > a; chmod ${mode} a`);
  await box.call("fs", { action: "write", path: "a", content: "two\n" });
  expect(await box.sh("cat a; stat -c %a a")).toBe(`two\n${mode}\n`);
});

test("a file keeps its mode, and a read-only one is refused", async ({ box }) => {
  await box.sh("echo one > run; chmod 755 run; echo one > fixed; chmod 444 fixed");
  const edits = [{ old_text: "one", new_text: "two" }];
  await box.fs("edit", { path: "run", edits });
  await box.fs("write", { path: "run", content: "three" });
  expect(await box.fs("stat", { path: "run" })).toMatchObject({ permissions: "755", size: 5 });
  expect((await box.fs("edit", { path: "fixed", edits })).error.code).toBe("PERMISSION_DENIED");
  expect((await box.fs("write", { path: "fixed", content: "x" })).error.code).toBe("PERMISSION_DENIED");
});

test("a write goes through links of every kind, and into a folder that takes no new file", async ({ box }) => {
  await box.sh(
    "echo old > real; ln -s real soft; ln real hard; ln -s new/file dangling; mkdir d; : > d/f; chmod 555 d",
  );
  for (const path of ["soft", "dangling", "d/f"]) await box.fs("write", { path, content: "x" });
  expect(await box.sh("cat real hard new/file d/f; readlink soft dangling; ls -A d")).toBe("xxxxreal\nnew/file\nf\n");
});

test("a full disk leaves the old file whole, and nothing beside it", async ({ box }) => {
  await box.sh(
    "mkdir /dev/shm/d; cd /dev/shm/d; echo old > a; echo old > b; ln b c; cat /dev/zero > fill; truncate -s -1M fill",
  );
  const content = "x".repeat(2_000_000);
  const results = [];
  for (const args of [{ path: "a" }, { path: "b" }, { path: "a", mode: "append" }]) {
    results.push(await box.fs("write", { ...args, path: `/dev/shm/d/${args.path}`, content }));
  }
  expect(await box.sh("cd /dev/shm/d; rm fill; cat a b; ls -A; rm -r /dev/shm/d")).toBe("old\nold\na\nb\nc\n");
  expect(results.map(({ error }) => error.code)).toEqual(["DISK_FULL", "DISK_FULL", "DISK_FULL"]);
});

test.for([
  ["a.md", "```\nl’été — “oui”\n```\n"],
  ["a.py", 'text = "l’été — “oui”"\n'],
  ["tsconfig.json", '{\n  // why\n  "a": [1,],\n}\n'],
  ["empty.json", ""],
])("%s is stored as sent", async ([path, content], { box }) => {
  expect(await box.fs("write", { path, content })).not.toHaveProperty("autofix_applied");
  expect(await get(box, path)).toBe(utf8(content));
});

test("a file that does not parse is mended if it can be, and else refused", async ({ box }) => {
  const mended = await box.fs("write", { path: "a.json", content: "```json\n{“a”: 1}\n```" });
  expect(mended.autofix_applied).toHaveLength(2);
  expect(await get(box, "a.json")).toBe('{"a": 1}\n');
  for (const [path, content] of Object.entries({ "d/b.json": '{\n"a": }', "d/b.py": "x = 1\ndef f(:\n" })) {
    expect((await box.fs("write", { path, content })).error).toMatchObject({ code: "SYNTAX_ERROR", line: 2 });
    expect((await box.fs("stat", { path })).exists).toBe(false);
    expect((await box.fs("write", { path, content, validate: false })).success).toBe(true);
  }
});
