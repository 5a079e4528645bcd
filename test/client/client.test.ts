import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { Berth, BerthError } from "berth-mcp";
import { expect, vi } from "vitest";
import { temporaryFolder } from "../fixtures/folder.ts";
import { testWith } from "../fixtures/test.ts";

const test = testWith({ config: { profiles: { default: { limits: { wait: "300ms" } } } } }).extend({
  berth: [async ({ gateway }, use) => use(new Berth(gateway)), { scope: "file" }],
  sandbox: [async ({ berth }, use) => use(await berth.create({ name: "shared" })), { scope: "file" }],
});

test("`await using` destroys a sandbox that it made, and leaves one that it found", async ({ berth }) => {
  const names = async () => (await berth.list()).map(({ name }) => name);
  {
    await using made = await berth.create({ name: "brief" });
    {
      await using found = await berth.get("brief");
      expect(found.id).toBe(made.id);
    }
    expect(await names()).toContain("brief");
  }
  expect(await names()).not.toContain("brief");
  for (const name of ["brief", "", ".", ".."])
    await expect(berth.get(name)).rejects.toMatchObject({ code: "SANDBOX_NOT_FOUND" });
});

test("files are written, read, listed and deleted, and a failure is a BerthError", async ({ sandbox }) => {
  const { files } = sandbox;
  const text = "\ufeffé\r\n".repeat(50_000);
  await files.write("notes/a b.txt", text);
  expect(await files.read("notes/a b.txt")).toBe(text);
  await files.delete("notes/a b.txt");
  expect(await files.exists("notes/a b.txt")).toBe(false);
  await expect(files.read("notes/a b.txt")).rejects.toBeInstanceOf(BerthError);
  await sandbox.run("cd notes; touch $(seq -f 'a-rather-long-name-%g' 3000)");
  expect(new Set(await files.list("notes")).size).toBe(3000);
});

test("`run` follows a command to its end, and gives all of its output", async ({ sandbox }) => {
  expect(await sandbox.run("echo $A; sleep 1; echo two; exit 3", { env: { A: "one" } })).toMatchObject({
    success: false,
    status: "failed",
    exit_code: 3,
    output: "one\ntwo\n",
  });
});

test("aborting `run` ends the command", async ({ sandbox }) => {
  const signal = AbortSignal.timeout(1500);
  await expect(sandbox.run("echo $$ > pid; sleep 99", { signal })).rejects.toThrow();
  await vi.waitFor(async () => expect((await sandbox.run("kill -0 $(cat pid)")).success).toBe(false), 10_000);
});

test("following events outlasts a restart of the gateway, and misses none", async ({ gateway, sandbox }) => {
  const stop = new AbortController();
  const seen = [];
  const following = (async () => {
    for await (const { seq } of sandbox.events({ follow: stop.signal })) seen.push(seq);
  })();
  await vi.waitFor(() => expect(seen).not.toEqual([]), 10_000);
  await gateway.kill();
  await gateway.start();
  await sandbox.run("true");
  await vi.waitFor(() => expect(seen).toEqual(gateway.events(sandbox.id).map(({ seq }) => seq)), 10_000);
  stop.abort();
  await following;
  expect(await sandbox.verify()).toMatchObject({ ok: true });
});

test("a project that installs the package gets its types", () => {
  const project = temporaryFolder();
  mkdirSync(join(project, "node_modules"));
  symlinkSync(resolve("."), join(project, "node_modules/berth-mcp"), "junction");
  symlinkSync(resolve("node_modules/@types"), join(project, "node_modules/@types"), "junction");
  const code = `import { Berth } from "berth-mcp";
    await using sandbox = await new Berth().create();
    const text: string = await sandbox.files.read("a");
    // @ts-expect-error
    await sandbox.run(text, { timeout: "soon" });`;
  writeFileSync(join(project, "use.mts"), code);
  const flags = "--noEmit --strict --module nodenext --target esnext --types node use.mts".split(" ");
  const tsc = resolve("node_modules/typescript/bin/tsc");
  expect(execFileSync(process.execPath, [tsc, ...flags], { cwd: project, encoding: "utf8" })).toBe("");
});
