import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "vitest";
import { CLUSTER } from "../fixtures/cluster.ts";
import { containerOf, startGateway } from "../fixtures/gateway.ts";
import { test } from "../fixtures/test.ts";

const idsIn = async (gateway) => (await gateway.containers()).map(({ Labels }) => Labels["berth.sandbox"]);
const isRunning = async (sandbox) => (await containerOf(sandbox).inspect()).State.Running;

test("after kill -9, the same session has its variables and its task, and the old pool is removed", async () => {
  await using gateway = await startGateway({ config: { profiles: { default: { pool: 1 } } } });
  const session = await gateway.connect();
  await session.python("x = 41");
  const { task_id } = await session.run("echo before; until [ -e go ]; do sleep 0.05; done; echo after", {
    wait_seconds: 2,
  });
  await expect.poll(() => idsIn(gateway)).toHaveLength(2);
  const pooled = (await idsIn(gateway)).find((id) => id !== session.id);

  for (let round = 0; round < 2; round++) {
    await gateway.kill();
    await gateway.start();
    const result = await session.python("x + 1");
    expect([result.result, result.notice]).toEqual([42, undefined]);
  }
  await session.sh("touch go");
  expect(await session.call("terminal", { bg_status: task_id })).toMatchObject({
    status: "completed",
    output: expect.stringMatching(/after\n$/),
  });
  await expect
    .poll(() => idsIn(gateway))
    .toSatisfy((ids) => ids.length === 2 && ids.includes(session.id) && !ids.includes(pooled));
  expect((await gateway.cli(["audit", "verify", session.id])).code).toBe(0);
});

test.for(["SIGKILL", "SIGTERM"])("a call that %s cut off runs once, and its end is recorded", async (signal) => {
  await using gateway = await startGateway({ config: { profiles: { default: { pool: 1 } } } });
  const session = await gateway.connect();
  await session.sh("true");
  const cut = session.run("echo ran >> count; until [ -e go ]; do sleep 0.05; done; echo done").catch(() => {});
  await expect.poll(async () => (await session.fs("stat", { path: "count" })).exists).toBe(true);
  await gateway.kill(signal);
  await cut;
  await gateway.start();
  await session.sh("touch go");
  const ends = () =>
    gateway.events(session.id).filter(({ type, result }) => type === "call.finished" && result.output === "done\n");
  await expect.poll(ends).toHaveLength(1);
  expect(await session.sh("cat count")).toBe("ran\n");
});

test("a restart does not count as use", async ({ gateway, session }) => {
  await session.sh("true");
  await session.sh("true");
  const lastUsed = async () => (await (await gateway.fetch(`/api/sandboxes/${session.id}`)).json()).last_used;
  const before = await lastUsed();
  const stored = () => JSON.parse(readFileSync(join(gateway.dataDir, "sandboxes", `${session.id}.json`), "utf8"));
  await expect.poll(() => stored().last_used).toBe(before);
  await gateway.kill();
  await gateway.start();
  await expect.poll(() => gateway.events(session.id).at(-1).type).toBe("sandbox.adopted");
  expect(await lastUsed()).toBe(before);
});

test("a sandbox with no gateway stops itself, and keeps its files", async () => {
  await using gateway = await startGateway({ config: { orphan_timeout: "4s" } });
  const session = await gateway.connect();
  await session.sh("echo kept > a; sleep 6");
  await gateway.kill();
  await expect.poll(() => isRunning(session.id)).toBe(false);
  await gateway.start();
  expect(await session.run("cat a")).toMatchObject({
    output: "kept\n",
    notice: expect.stringContaining("variables and processes are gone"),
  });
});

test("two gateways share an engine, and neither touches the other's containers", async ({ session }) => {
  await session.python("x = 1");
  await using other = await startGateway();
  const stranger = await other.connect();
  expect((await stranger.run("true", { sandbox: session.id })).error.code).toBe("SANDBOX_NOT_FOUND");
  await stranger.sh("true");
  await other.kill();
  await other.start();
  await stranger.sandbox("destroy");
  expect((await session.python("x")).result).toBe(1);
});

test("sandboxes count from the first moment of a restart, and with the memory that they were made with", async () => {
  const settings = (memory) => ({ max_memory: "600m", profiles: { default: { memory } } });
  await using gateway = await startGateway({ config: settings("256m") });
  const [first, second] = [await gateway.connect(), await gateway.connect()];
  await Promise.all([first.sh("true"), second.sh("true")]);
  await gateway.kill();
  gateway.configure(settings("128m"));
  const started = gateway.start();
  await expect.poll(() => first.sandbox("create"), { interval: 1 }).toBeDefined();
  await started;
  expect((await first.sandbox("create")).error.message).toContain("has given 512 MiB");
  expect(await idsIn(gateway)).toHaveLength(2);
  await first.sandbox("stop");
  // A stopped container is started again, while a pod is made anew.
  expect((await first.sandbox("info")).limits.memory).toBe((CLUSTER ? 128 : 256) * 2 ** 20);
});

test("a sandbox whose profile has been removed is stopped, and can be destroyed", async () => {
  await using gateway = await startGateway({ config: { profiles: { old: {} } } });
  const session = await gateway.connect({ path: "/mcp?profile=old" });
  await session.sh("true");
  await gateway.kill();
  gateway.configure({});
  await gateway.start();
  await expect.poll(() => gateway.stateOf(session.id)).toBe("exited");
  for (const command of ["stop", "rm"]) expect(await gateway.cli([command, session.id])).toMatchObject({ code: 0 });
  await expect.poll(() => gateway.stateOf(session.id)).toBe("gone");
});

test("a container whose record is damaged is left alone", async () => {
  await using gateway = await startGateway({ config: { profiles: { default: { pool: 1 } } } });
  const session = await gateway.connect();
  await session.sh("true");
  await expect.poll(() => idsIn(gateway)).toHaveLength(2);
  const pooled = (await idsIn(gateway)).find((id) => id !== session.id);
  await gateway.kill();
  writeFileSync(join(gateway.dataDir, "sandboxes", `${session.id}.json`), "{");
  await gateway.start();
  await expect.poll(() => idsIn(gateway)).not.toContain(pooled);
  expect((await session.run("true", { sandbox: session.id })).error.message).toContain("is damaged");
  expect(await idsIn(gateway)).toContain(session.id);
});

test("a sandbox loses a mount that the operator takes away, and works again once it is back", async ({
  onTestFinished,
}) => {
  const source = mkdtempSync(join(tmpdir(), "berth-mount-"));
  onTestFinished(() => rmSync(source, { recursive: true }));
  await using gateway = await startGateway({ env: { BERTH_WORKSPACE: source } });
  const session = await gateway.connect();
  await session.sh("echo mine > a");
  const restartWith = async (BERTH_WORKSPACE) => {
    await gateway.kill();
    Object.assign(gateway.env, { BERTH_WORKSPACE });
    await gateway.start();
  };
  await restartWith("");
  expect((await session.run("cat a")).error).toMatchObject({
    code: "CONFLICT",
    message: expect.stringContaining("other mounts"),
  });
  await expect.poll(() => isRunning(session.id)).toBe(false);
  await restartWith(source);
  expect(await session.sh("cat a")).toBe("mine\n");
});
