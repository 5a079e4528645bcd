import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { test } from "../fixtures/test.ts";
import { FINGERPRINT, hostFolder } from "../fixtures/trees.ts";

test("list, show and diff tell what each call changed", async ({ session, gateway }) => {
  await session.fs("write", { path: "a.txt", content: "one\n" });
  await session.run("echo two >> a.txt; mkdir d; ln -s a.txt l");
  await session.fs("read", { path: "a.txt" });
  const changes = [
    { path: "/workspace/a.txt", change: "modified" },
    { path: "/workspace/d", change: "added", type: "folder" },
    { path: "/workspace/l", change: "added", type: "link" },
  ];
  expect((await session.history("list")).calls).toMatchObject([
    { call: 1, tool: "fs", changes: [{ path: "/workspace/a.txt", change: "added" }] },
    { call: 2, tool: "terminal", changes },
    { call: 3, tool: "fs", changes: [] },
  ]);
  expect(await session.history("show", { call: 2 })).toMatchObject({ result: { exit_code: 0 }, changes });
  expect((await session.history("diff", { call: 2, path: "a.txt" })).diff).toBe(
    "diff --git a/a.txt b/a.txt\n--- a/a.txt\n+++ b/a.txt\n@@ -1 +1,2 @@\n one\n+two\n",
  );
  expect((await session.history("diff", { from: 2, to: 1 })).diff).toContain("\n-two\n");
  expect(gateway.events(session.id)).toContainEqual(expect.objectContaining({ type: "files.changed", call: 2 }));
});

test("the path of a diff starts at the working directory, and one with no changes is named", async ({ session }) => {
  await session.sh("mkdir pkg; echo x > pkg/m.py");
  await session.sandbox("workdir", { path: "pkg" });
  expect((await session.history("diff", { path: "m.py" })).diff).toContain("+++ b/pkg/m.py\n");
  expect((await session.history("diff", { path: "pkg" })).notice).toContain("/workspace/pkg/pkg");
});

test("long lists and diffs stay within a result's size, and say how to go on", async ({ box }) => {
  const { call } = await box.run("for n in {1..1500}; do printf '%s\\n' {1..20} > file-$n; done");
  for (const [action, args] of [["list"], ["show", { call }], ["diff", { call }], ["undo"]]) {
    const result = await box.history(action, args);
    expect(JSON.stringify(result).length).toBeLessThan(36_000);
    expect(JSON.stringify(result)).toContain('"total_changes":1500');
  }
});

test("the tool costs the model at most 1,300 characters", async ({ session }) => {
  const { tools } = await session.client.listTools();
  expect(JSON.stringify(tools.find(({ name }) => name === "history")).length).toBeLessThanOrEqual(1300);
});

test("the command line undoes, and exports a destroyed sandbox with no gateway", async ({ gateway }) => {
  const session = await gateway.connect({ path: "/mcp/past" });
  const { call } = await session.run(
    "umask 22; mkdir -p d/empty; printf 'a\\r\\nb' > 'd/é x'; seq 50000 > long; ln -s d l; : > none; chmod +x long",
  );
  const then = await session.sh(`cd d; ${FINGERPRINT}; cd ..; sha256sum long; readlink l`);
  await session.sh("rm -r d");
  expect((await gateway.cli(["audit", "undo", "past"])).stdout).toContain("added    /workspace/d/é x");
  await session.sh("sed -i 7d long; rm none");
  const last = await session.sh("sha256sum long d/é*; ls");
  const exported = await gateway.fetch("/api/sandboxes/past/export?format=patch");
  expect(await exported.text()).toBe(await (await gateway.fetch("/api/sandboxes/past/diff")).text());
  expect((await gateway.fetch("/api/sandboxes/past/diff?call=99")).status).toBe(404);
  await session.sandbox("destroy");
  await gateway.kill("SIGTERM");

  using folder = hostFolder();
  const tar = `${gateway.dataDir}/out.tar`;
  await gateway.cli(["audit", "export", "past", "--format", "workspace", "--call", String(call), "-o", tar]);
  execFileSync("tar", ["xpf", tar, "-C", folder.path]);
  expect(folder.sh(`cd d; ${FINGERPRINT}; cd ..; sha256sum long; readlink l`)).toBe(then);

  using patched = hostFolder();
  execFileSync("git", ["apply", "--whitespace=nowarn"], {
    cwd: patched.path,
    input: (await gateway.cli(["audit", "diff", "past"])).stdout,
  });
  expect(patched.sh("sha256sum long d/é*; ls")).toBe(last);
  const events = await gateway.cli(["audit", "export", "past"]);
  expect(events.stdout).toBe(readFileSync(gateway.eventsPath(session.id), "utf8"));
  await gateway.start();
});

test("an exported patch leaves out .git, and git names a binary file that it cannot apply", async ({
  session,
  gateway,
}) => {
  await session.sh("git init -q; echo one > z.txt; printf 'a\\0' > data.bin; git add .");
  await session.sh("printf 'b\\0' > data.bin; echo two > z.txt");
  const get = async (route) => (await gateway.fetch(`/api/sandboxes/${session.id}/${route}`)).text();
  using folder = hostFolder();
  const apply = (input, ...args) => execFileSync("git", ["apply", ...args], { cwd: folder.path, input, stdio: "pipe" });

  expect(await get("diff")).toContain("b/.git/HEAD");
  apply(await get("export?format=patch&call=1"), "--exclude=data.bin");
  folder.sh("printf 'a\\0' > data.bin");
  const second = await get("diff?call=2");
  expect(() => apply(second)).toThrow("cannot apply binary patch to 'data.bin'");
  apply(second, "--exclude=data.bin");
  expect(folder.sh("ls -A; cat z.txt")).toBe("data.bin\nz.txt\ntwo\n");
});

test("a diff shows the work before what git keeps for itself", async ({ gateway, session }) => {
  await session.sh("git init -q --template=; echo one > work.txt");
  const { stdout } = await gateway.cli(["audit", "diff", session.id]);
  expect(stdout).toMatch(/^diff --git a\/work.txt.*a\/.git\/HEAD/s);
});
