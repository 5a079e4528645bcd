import { expect } from "vitest";
import { test } from "../fixtures/test.ts";
import { treeOf } from "../fixtures/trees.ts";

const PROJECT = `mkdir -p src/deep empty locked && echo one > src/a.txt && echo two > src/deep/b.txt && : > nothing
  head -c 300000 /dev/urandom > blob.bin && ln -s src/a.txt link && ln -s /nowhere dangling && ln src/a.txt hard
  printf '#!/bin/sh\\n' > run.sh && chmod 755 run.sh && echo x > $'caf\\xe9' && echo y > $'new\\nline' && echo z > ./-dash
  echo kept > locked/in && chmod 444 locked/in && chmod 555 locked`;

for (const [what, command] of Object.entries({
  "rm -rf": "chmod u+w locked; rm -rf ./*",
  "sed -i": "sed -i s/o/0/ src/a.txt src/deep/b.txt",
  "a write through one of two hard links": "echo more >> hard",
  "chmod, even to no access": "chmod 000 blob.bin src/deep; chmod 700 empty; chmod -x run.sh",
  "a folder's move": "mv src lib; mv lib/deep .",
  "swaps of files, folders and links":
    "rm -r src link run.sh; ln -s empty src; mkdir link; echo a > link/a; mkdir run.sh",
  "a file in the place of a folder that held some": "rm -r src; echo new > src",
  "a write in a read-only folder": "chmod u+w locked; rm -f locked/in; echo new > locked/new; chmod u-w locked",
})) {
  test(`undo takes back ${what}`, async ({ box }) => {
    await box.sh(PROJECT);
    const before = await treeOf(box);
    const { call } = await box.run(command);
    expect(await box.history("undo")).toMatchObject({ success: true, undone: call, not_restored: [] });
    expect(await treeOf(box)).toBe(before);
  });
}

test("undo goes further back each time, and can itself be undone", async ({ box }) => {
  for (const content of ["1", "2", "3"]) await box.fs("write", { path: "a", content });
  await box.history("undo");
  const second = await box.history("undo");
  expect(await box.sh("cat a")).toBe("1");
  await box.history("undo", { call: second.call });
  expect(await box.sh("cat a")).toBe("2");
  await box.history("undo");
  expect(await box.sh("cat a")).toBe("1");
});

test("undo of an earlier call leaves later work alone", async ({ box }) => {
  const { call } = await box.run("mkdir d; echo 1 > d/a");
  await box.sh("echo 2 > d/b");
  expect(await box.history("undo", { call })).toMatchObject({ success: true, not_restored: ["/workspace/d"] });
  expect(await box.sh("ls d")).toBe("b\n");
});

test("undo changes nothing if a file has changed again", async ({ box }) => {
  const { call } = await box.run("echo 1 > a; echo 1 > b");
  await box.sh("echo 2 > b");
  const before = await treeOf(box);
  expect((await box.history("undo", { call })).error).toMatchObject({ code: "CONFLICT", paths: ["/workspace/b"] });
  expect(await treeOf(box)).toBe(before);
});

test("undo never writes through a link that has taken a folder's place", async ({ box }) => {
  await box.sh("mkdir d other; echo 1 > d/a");
  const { call } = await box.run("rm d/a");
  await box.sh("rmdir d; ln -s other d");
  expect((await box.history("undo", { call })).error.code).toBe("CONFLICT");
  expect(await box.sh("ls other")).toBe("");
});

test("rebuildable folders and huge files are never deleted, and are listed", async ({ box }) => {
  await box.sh("mkdir -p app/node_modules/x; touch app/node_modules/x/i.js app/main.js; truncate -s 101M huge");
  const { not_restored } = await box.history("undo");
  expect(not_restored).toEqual(["/workspace/app", "/workspace/app/node_modules", "/workspace/huge"]);
  expect(await box.sh("find . -type f | sort")).toBe("./app/node_modules/x/i.js\n./huge\n");
});

test("fs calls that run together are each undone alone", async ({ box }) => {
  const writes = await Promise.all([..."abcdefgh"].map((path) => box.fs("write", { path, content: path })));
  await box.history("undo", { call: writes[2].call });
  expect(await box.sh("echo *")).toBe("a b d e f g h\n");
});

test("a call that ran beside a task says that the task may have made its changes", async ({ box }) => {
  const task = await box.run("until [ -e go ]; do sleep 0.02; done; echo late > late", { run_in_background: true });
  const { call } = await box.run("touch go; until [ -e late ]; do sleep 0.02; done");
  expect((await box.call("history", { action: "undo", call })).notice).toContain(
    `Call ${task.call} ran at the same time`,
  );
});

test("a background task's change belongs to no call, and stays", async ({ box }) => {
  const task = await box.run("sleep 0.3; echo late > late", { run_in_background: true, wait_seconds: 0 });
  await box.call("terminal", { bg_status: task.task_id });
  await box.sh("echo mine > mine");
  await box.history("undo");
  expect(await box.sh("echo *")).toBe("late\n");
  const { outside } = await box.history("list");
  expect(outside.at(-1).changes).toEqual([{ path: "/workspace/late", change: "added" }]);
});

test("a write through mmap, which no watch sees, is undone", async ({ box }) => {
  await box.sh("echo hello > mapped; mkdir many; touch many/{1..300}");
  for (let calls = 0; calls < 3; calls++) await box.sh("sleep 0.03");
  const code = `import mmap; f = open("mapped", "r+b"); m = mmap.mmap(f.fileno(), 0); m[:1] = b"J"; m.close()`;
  const { call } = await box.run("python3", { args: ["-c", code] });
  expect(await box.history("undo")).toMatchObject({ undone: call });
  expect(await box.sh("cat mapped")).toBe("hello\n");
});

test("an upload is a call that can be undone", async ({ box, gateway }) => {
  await box.sh("echo old > a");
  await gateway.fetch(`/api/sandboxes/${box.id}/files?path=a`, { method: "PUT", body: "new" });
  expect(await box.sh("cat a")).toBe("new");
  await box.history("undo");
  expect(await box.sh("cat a")).toBe("old\n");
});

test("with nothing to undo, or no such call, undo says so", async ({ session }) => {
  expect((await session.history("undo")).error.code).toBe("NOT_FOUND");
  expect((await session.history("undo", { call: 99 })).error.code).toBe("NOT_FOUND");
  expect((await session.history("restore")).error.code).toBe("INVALID_ARGUMENT");
});

test("undo says so when all that it took back is git's index", async ({ box }) => {
  await box.sh("git init -q; echo 1 > a");
  await box.sh("git add a");
  await box.sh("touch -d 2001-01-01 a; git status");
  expect((await box.history("undo")).notice).toContain("only git's index");
  expect((await box.history("undo")).notice).toBeUndefined();
});
