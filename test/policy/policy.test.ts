import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, expect } from "vitest";
import { startsAnother } from "../../src/policy/launchers.ts";
import { splitWords } from "../../src/policy/words.ts";
import { fuzz } from "../fixtures/fuzz.ts";
import { startGateway } from "../fixtures/gateway.ts";
import { tarOf } from "../fixtures/tar.ts";
import { testWith } from "../fixtures/test.ts";

const source = mkdtempSync(join(tmpdir(), "berth-policy-"));
afterAll(() => rmSync(source, { recursive: true }));

const test = testWith({
  env: { GATEWAY_ONLY: "not-for-sandboxes" },
  config: {
    profiles: {
      listed: { policy: { preset: "restricted", allow_dirs: ["/workspace"] } },
      blocked: { policy: { block_commands: ["rm"] } },
      careful: { policy: { overwrite: false, allow_dirs: ["/workspace"], max_concurrent: 2 } },
    },
  },
});
const on = (gateway, profile) => gateway.connect({ path: `/mcp/${profile}?profile=${profile}` });
const ruleOf = async (call) => (await call).error?.rule;

test("read_only is held by the kernel, for root and in mounts too", async () => {
  const frozen = { user: "root", mounts: [{ source, target: "/mnt" }], policy: { read_only: true } };
  await using gateway = await startGateway({ config: { profiles: { frozen } } });
  const session = await on(gateway, "frozen");
  expect(await ruleOf(session.fs("write", { path: "a", content: "a" }))).toBe("read_only");
  for (const path of ["/workspace/a", "/mnt/a", "/etc/a"])
    expect((await session.run(`touch ${path}`)).output).toContain("Read-only file system");
  expect(await session.sh("echo a > /tmp/a; cat /tmp/a")).toBe("a\n");
  expect((await gateway.fetch("/api/sandboxes/frozen/files?path=/tmp/b", { method: "PUT", body: "b" })).status).toBe(
    403,
  );
  expect(readdirSync(source)).toEqual([]);
  expect(gateway.events(session.id).find(({ type }) => type === "call.denied")).toMatchObject({
    rule: "read_only",
    tool: "fs",
  });
});

test("with allow_commands, a listed program runs with no shell and nothing else does", async ({ gateway }) => {
  const session = await on(gateway, "listed");
  expect(await session.sh(`echo 'a; b' "c  d" * \\$HOME`)).toBe("a; b c  d * $HOME\n");
  for (const command of [
    "touch a",
    "./ls",
    "ls; id",
    "ls | id",
    "echo $(id)",
    "echo `id`",
    "ls\nid",
    "ls > a",
    "A=1 ls",
    "find . -exec id {} +",
    "sort --compress-program=id",
    "rg --pre id a",
  ])
    expect(await ruleOf(session.run(command)), command).toBe("allow_commands");
  for (const args of [{ env: { PATH: "." } }, { shell: "sh" }, { shell_name: "a" }])
    expect(await ruleOf(session.run("ls", args))).toBe("allow_commands");
  for (const command of ["cat /etc/passwd", "cat ../etc/passwd", "grep -f/etc/passwd a", "sort --output=/tmp/a"])
    expect(await ruleOf(session.run(command)), command).toBe("allow_dirs");
  expect(await ruleOf(session.python("1"))).toBe("tools");
  expect((await session.client.listTools()).tools.map(({ name }) => name)).not.toContain("js_exec");
  expect((await session.sandbox("info")).policy).toMatchObject({ allow_commands: expect.arrayContaining(["ls"]) });
});

test("with block_commands, no other program can be made to start a blocked one", async ({ gateway }) => {
  const session = await on(gateway, "blocked");
  const ways = [
    "rm a",
    "/bin/rm a",
    "r''m a",
    "env rm a",
    "xargs rm",
    "find . -delete",
    "bash -c 'rm a'",
    "timeout 1 rm a",
    "node a.js",
    "git -c alias.a='!rm a' a",
    "git rebase -x 'rm a'",
    `awk 'BEGIN{system("rm a")}'`,
    "sed '1e rm a' a",
    "tar --to-command=rm -xf a",
  ];
  for (const command of ways) expect(await ruleOf(session.run(command)), command).toBe("block_commands");
  expect(await ruleOf(session.run("rm", { args: ["a"] }))).toBe("block_commands");
  expect(await session.sh("sed s/a/b/", { stdin: "a\n" })).toBe("b\n");
  expect(await session.sh("env")).not.toMatch(/not-for-sandboxes|test-token/);
});

test("allow_dirs holds after links are resolved", async ({ gateway }) => {
  const session = await on(gateway, "careful");
  await session.sh("ln -s /etc out; ln -s /tmp/new dangling; echo a > in; ln -s in near");
  for (const path of ["/etc/passwd", "out/passwd", "out/../etc/passwd", "/workspace-2/a"])
    expect(await ruleOf(session.fs("read", { path })), path).toBe("allow_dirs");
  expect(await ruleOf(session.fs("write", { path: "dangling", content: "a" }))).toBe("allow_dirs");
  expect(await ruleOf(session.fs("copy", { path: "in", destination: "/tmp/a" }))).toBe("allow_dirs");
  expect((await gateway.fetch("/api/sandboxes/careful/files?path=out/passwd")).status).toBe(403);
  const byName = await gateway.fetch("/api/sandboxes/careful/files?path=.&name=dangling", { method: "PUT", body: "a" });
  expect(byName.status).toBe(403);
  expect((await session.fs("read", { path: "near" })).content).toBe("a\n");
  expect(gateway.events(session.id).find(({ type }) => type === "call.denied")).toMatchObject({ rule: "allow_dirs" });
});

test("overwrite: false lets a file be made, and then keeps it", async ({ gateway }) => {
  const session = await on(gateway, "careful");
  const path = "kept/a";
  expect((await session.fs("write", { path, content: "a" })).success).toBe(true);
  expect((await session.fs("mkdir", { path: "kept" })).success).toBe(true);
  const changes = [
    ["write", { path, content: "b" }],
    ["edit", { path, edits: [{ old_text: "a", new_text: "b" }] }],
    ["delete", { path }],
    ["move", { path, destination: "b" }],
    ["rmdir", { path: "kept", recursive: true }],
  ];
  for (const [action, args] of changes) expect(await ruleOf(session.fs(action, args)), action).toBe("overwrite");
  expect((await gateway.fetch(`/api/sandboxes/careful/files?path=${path}`, { method: "PUT", body: "b" })).status).toBe(
    403,
  );
  expect((await session.fs("read", { path })).content).toBe("a");
});

test("overwrite: false lets an archive fill an empty folder, once", async ({ gateway }) => {
  await (await on(gateway, "careful")).fs("mkdir", { path: "empty" });
  const request = { method: "PUT", body: await tarOf([{ name: "a", content: "a" }]) };
  for (const status of [200, 403])
    expect((await gateway.fetch("/api/sandboxes/careful/archive?path=empty", request)).status).toBe(status);
});

test("a call that is refused after its start is in the history once, with its arguments", async ({ gateway }) => {
  const session = await on(gateway, "careful");
  const { call } = await session.fs("read", { path: "/etc/passwd" });
  expect((await session.history("list")).calls.filter((listed) => listed.call === call)).toHaveLength(1);
  expect((await session.history("show", { call })).args).toMatchObject({ path: "/etc/passwd" });
});

test("commands over max_concurrent wait their turn, and are refused once tasks fill it", async ({ gateway }) => {
  const session = await on(gateway, "careful");
  const counts = await Promise.all(
    Array.from({ length: 6 }, () => session.sh("mkdir -p on; touch on/$$; sleep 0.1; ls on | wc -l; rm on/$$")),
  );
  expect(Math.max(...counts.map(Number))).toBeLessThanOrEqual(2);
  for (const _ of [1, 2]) await session.run("sleep 99", { run_in_background: true });
  expect((await session.run("true")).error).toMatchObject({ code: "QUOTA_EXCEEDED", rule: "max_concurrent" });
});

test("a program's name of megabytes is judged at once", () => {
  expect(startsAnother(`ld-${".so".repeat(1e6)}\n`, [], false)).toBeDefined();
});

test("quoted words come back as they were", () => {
  const single = (word) => `'${word.replaceAll("'", "'\\''")}'`;
  const double = (word) => `"${word.replace(/["\\$`]/g, "\\$&")}"`;
  return fuzz(100, [fc.array(fc.string()), fc.constantFrom(single, double)], (words, quote) => {
    expect(splitWords(words.map(quote).join(" "))).toEqual(words);
  });
});
