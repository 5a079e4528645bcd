import { expect } from "vitest";
import { CLUSTER } from "../fixtures/cluster.ts";
import { containerOf, KEPT, startGateway } from "../fixtures/gateway.ts";
import { test } from "../fixtures/test.ts";

test("info tells the limits, the working directory and the versions", async ({ box }) => {
  expect(await box.sandbox("info")).toMatchObject({
    profile: "default",
    workdir: "/workspace",
    limits: { memory: 2 ** 31, pids: 512, timeout: 600 },
    versions: { python: expect.stringMatching(/^3\./), node: expect.any(String) },
  });
});

test("list, stop, destroy and drop_snapshot make no sandbox", async ({ gateway, session }) => {
  const before = (await gateway.containers()).length;
  expect((await session.sandbox("list")).success).toBe(true);
  expect((await session.sandbox("drop_snapshot", { snapshot: "snap_0" })).error.code).toBe("SANDBOX_NOT_FOUND");
  expect((await session.sandbox("stop")).error.code).toBe("SANDBOX_NOT_FOUND");
  expect((await session.sandbox("destroy")).error.code).toBe("SANDBOX_NOT_FOUND");
  expect(await gateway.containers()).toHaveLength(before);
});

test("list gives the named sandboxes and this conversation's, not another's", async ({ gateway, session, box }) => {
  await box.sh("true");
  const named = await (await gateway.connect()).sandbox("create", { name: "listed" });
  const own = await session.sandbox("create");
  expect((await session.sandbox("list")).sandboxes.map(({ id }) => id)).toEqual([own.sandbox, named.sandbox]);
});

test("a name is taken until its sandbox is destroyed, whose id is then unknown", async ({ gateway, session }) => {
  const { sandbox } = await session.sandbox("create", { name: "once" });
  expect((await session.sandbox("create", { name: "once" })).error.code).toBe("EXISTS");
  expect((await session.sandbox("destroy")).success).toBe(true);
  expect((await session.run("true", { sandbox })).error.code).toBe("SANDBOX_NOT_FOUND");
  expect((await gateway.containers()).map(({ Labels }) => Labels["berth.sandbox"])).not.toContain(sandbox);
  expect((await gateway.cli(["audit", "log", "once"])).stdout).toContain("sandbox.destroyed");
  const again = await session.sandbox("create", { name: "once" });
  expect(again.sandbox).not.toBe(sandbox);
  expect((await session.run("true")).sandbox).toBe(again.sandbox);
});

test.for(["new", "a/b", "-x", `sb_${"0".repeat(32)}`])("%j cannot name a sandbox", async (name, { session }) => {
  expect((await session.sandbox("create", { name })).error.code).toBe("INVALID_ARGUMENT");
});

test("workdir moves every tool, and outlasts a stop", async ({ session }) => {
  await session.python("import os; os.mkdir('sub'); open('sub/a', 'w').write('here')");
  expect((await session.sandbox("workdir", { path: "sub/a" })).error.code).toBe("NOT_A_DIRECTORY");
  expect((await session.sandbox("workdir", { path: "sub" })).path).toBe("/workspace/sub");
  expect((await session.python("os.getcwd()")).result).toBe("/workspace/sub");
  expect((await session.fs("read", { path: "a" })).content).toBe("here");
  await session.sandbox("stop");
  expect(await session.sh("pwd")).toBe("/workspace/sub\n");
});

test("a fork has all the files and goes its own way, and its snapshot ends with it", async ({ gateway, session }) => {
  const { sandbox } = await session.python(`x = 1; open('a', 'w').write('1'); open('${KEPT}/b', 'w').write('2')`);
  const { fork } = await session.sandbox("fork", { name: "copy" });
  expect(await session.run(`cat a ${KEPT}/b; echo 3 > a`, { sandbox: "copy" })).toMatchObject({
    sandbox: fork,
    output: "12",
  });
  expect(await session.python("open('a').read(), x")).toMatchObject({ sandbox, result: expect.anything() });
  expect(await session.sh("cat a")).toBe("1");
  // A pod has a copy, and needs it no longer.
  expect(await gateway.snapshots()).toHaveLength(CLUSTER ? 0 : 1);
  await session.sandbox("destroy", { sandbox: fork });
  expect(await gateway.snapshots()).toEqual([]);
});

test("a snapshot outlives its sandbox, and a wrong one is not found", async ({ session }) => {
  await session.sh("echo then > a");
  const { snapshot } = await session.sandbox("snapshot");
  await session.sandbox("destroy");
  await session.sandbox("create", { snapshot });
  expect(await session.sh("cat a")).toBe("then\n");
  expect((await session.sandbox("create", { snapshot: "berth/python" })).error.code).toBe("NOT_FOUND");
});

test("a sandbox comes from the pool, which fills again, and a pooled container that died is passed over", async () => {
  await using gateway = await startGateway({ config: { profiles: { default: { pool: 1 } } } });
  const running = async () => (await gateway.containers()).filter(({ State }) => State === "running");
  await expect.poll(running).toHaveLength(1);
  const [first] = await running();
  expect((await (await gateway.connect()).run("true")).sandbox).toBe(first.Labels["berth.sandbox"]);
  await expect.poll(running).toHaveLength(2);
  const ids = (await running()).map(({ Labels }) => Labels["berth.sandbox"]);
  await containerOf(ids.find((id) => id !== first.Labels["berth.sandbox"])).remove({ force: true });
  expect(await (await gateway.connect()).sh("echo fine")).toBe("fine\n");
});
