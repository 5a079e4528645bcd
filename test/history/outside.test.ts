import { expect } from "vitest";
import { test } from "../fixtures/test.ts";

test("a call that names a folder outside the workspace is not blamed for what was in it", async ({ session }) => {
  await session.sh("mkdir -p /tmp/d/sub; echo kept > /tmp/d/f");
  for (const action of ["mkdir", "touch", "delete", "rmdir"]) {
    const { call } = await session.fs(action, { path: "/tmp/d" });
    expect((await session.history("show", { call })).changes).toEqual([]);
  }
  await session.history("undo");
  expect(await session.sh("ls /tmp/d")).toBe("f\nsub\n");
});

test("an undo or a restore outside the workspace can itself be undone", async ({ session }) => {
  const look = () => session.sh("cat m/f /tmp/m/f ~/cfg 2>/dev/null; ls -d m /tmp/m 2>/dev/null; true");
  const { call } = await session.run("echo first > ~/cfg; mkdir m; echo data > m/f");
  const first = await look();
  await session.fs("move", { path: "m", destination: "/tmp/m" });
  const moved = await look();
  const undo = await session.history("undo");
  expect(await look()).toBe(first);
  await session.history("undo", { call: undo.call });
  expect(await look()).toBe(moved);

  await session.fs("write", { path: "~/cfg", content: "second\n" });
  await session.sh("echo precious >> ~/cfg");
  const last = await look();
  const restore = await session.history("restore", { call });
  expect(await look()).toBe(first);
  await session.history("undo", { call: restore.call });
  expect(await look()).toBe(last);
});

test("fs changes outside the workspace are undone too", async ({ box }) => {
  await box.sh("mkdir -p /tmp/out/sub; echo old > /tmp/out/a; echo deep > /tmp/out/sub/b");
  const look = () => box.sh("cd /tmp/out; find . | sort; cat a sub/b");
  const before = await look();
  await box.fs("write", { path: "/tmp/out/a", content: "new" });
  await box.fs("write", { path: "/tmp/out/x/y/z", content: "new" });
  await box.fs("rmdir", { path: "/tmp/out/sub", recursive: true });
  for (let times = 0; times < 3; times++) expect(await box.history("undo")).toMatchObject({ success: true });
  expect(await look()).toBe(before);

  const { call } = await box.fs("write", { path: "/tmp/out/a", content: "new" });
  await box.sh("echo later > /tmp/out/a");
  expect((await box.history("undo", { call })).error.code).toBe("CONFLICT");
});

test("nothing is put back through a link, or a file, that has taken a folder's place", async ({ session }) => {
  const { call } = await session.run("mkdir /tmp/a /tmp/d; echo only > /tmp/a/f; touch /tmp/d/f");
  await session.fs("copy", { path: "/tmp/a", destination: "/tmp/b" });
  await session.fs("delete", { path: "/tmp/d/f" });
  await session.sh("rm -r /tmp/b /tmp/d; ln -s a /tmp/b; echo newer > /tmp/a/f; touch /tmp/d; chmod 600 /tmp/d");
  expect(await session.history("restore", { call })).toMatchObject({ success: true, not_restored: ["/tmp/d/f"] });
  expect(await session.sh("cat /tmp/a/f; stat -c %a /tmp/d")).toBe("newer\n600\n");
});

test("a file comes back into a folder that has taken a file's place", async ({ session }) => {
  await session.fs("write", { path: "/tmp/p", content: "a file" });
  await session.sh("rm /tmp/p; mkdir /tmp/p; echo kept > /tmp/p/f");
  await session.fs("delete", { path: "/tmp/p/f" });
  await session.history("undo");
  expect(await session.sh("cat /tmp/p/f")).toBe("kept\n");
});

test("a folder that holds a later file stays, and undo goes on past it", async ({ session }) => {
  await session.sh("touch first");
  await session.fs("write", { path: "/tmp/q/f", content: "1" });
  await session.sh("touch /tmp/q/g");
  expect(await session.history("undo")).toMatchObject({ success: true, not_restored: ["/tmp/q"] });
  await session.history("undo");
  expect(await session.sh("ls; ls /tmp/q")).toBe("g\n");
});

test("a folder's move is undone whole while the workspace is watched", async ({ session }) => {
  await session.sh("touch $(seq 300); mkdir /tmp/m; echo 1 > /tmp/m/f");
  await session.history("list");
  await session.sh("sleep 0.1");
  await session.fs("move", { path: "/tmp/m", destination: "/tmp/n" });
  await session.history("undo");
  expect(await session.sh("cat /tmp/m/f; test ! -e /tmp/n")).toBe("1\n");
});

test("writes that arrive together can all be taken back", async ({ session }) => {
  const { call } = await session.run("echo first > /tmp/s");
  const append = (line) => session.fs("write", { path: "/tmp/s", content: `${line}\n`, mode: "append" });
  const calls = (await Promise.all([1, 2, 3, 4].map(append))).map((result) => result.call);
  for (const one of calls) expect((await session.history("show", { call: one })).changes).toHaveLength(1);
  await session.history("restore", { call });
  expect(await session.sh("cat /tmp/s")).toBe("first\n");
});
