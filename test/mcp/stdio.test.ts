import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished } from "vitest";
import { CLI, containerOf } from "../fixtures/gateway.ts";
import { openSession } from "../fixtures/session.ts";
import { testWith } from "../fixtures/test.ts";

const test = testWith({ config: { orphan_timeout: "6s" } });

async function stdio(gateway, ...args) {
  const env = { ...process.env, ...gateway.env };
  const session = await openSession(
    new StdioClientTransport({ command: process.execPath, args: [CLI, "stdio", ...args], env }),
  );
  onTestFinished(() => session.client.close());
  return session;
}

const exists = (sandbox) =>
  containerOf(sandbox)
    .inspect()
    .then(Boolean, () => false);

test("several run beside a server, each with a recorded sandbox that ends with it", async ({ gateway }) => {
  const [one, two] = await Promise.all([stdio(gateway), stdio(gateway)]);
  await Promise.all([one.python("x = 1"), two.python("x = 2")]);
  expect([(await one.python("x")).result, (await two.python("x")).result]).toEqual([1, 2]);
  expect(gateway.events(one.id)).toContainEqual(
    expect.objectContaining({ type: "call.started", actor: "stdio", args: { code: "x = 1" } }),
  );
  await one.client.close();
  await expect.poll(() => exists(one.id)).toBe(false);
  expect((await two.python("x")).result).toBe(2);
});

test("one that is killed leaves no container", async ({ gateway }) => {
  const session = await stdio(gateway);
  await session.sh("true");
  process.kill(session.transport.pid, "SIGKILL");
  await expect.poll(() => exists(session.id)).toBe(false);
});

test("a named sandbox outlives its process, and serves one process at a time", async ({ gateway }) => {
  const [first, second] = await Promise.all([stdio(gateway, "--sandbox", "mine"), stdio(gateway, "--sandbox", "mine")]);
  await first.sh("echo kept > a");
  expect((await second.run("cat a")).error).toMatchObject({
    code: "BUSY",
    message: expect.stringContaining("another Berth process"),
  });
  await first.client.close();
  expect(await second.run("cat a")).toMatchObject({ sandbox: first.id, output: "kept\n", call: 2 });
  expect((await gateway.cli(["audit", "verify", "mine"])).code).toBe(0);
});

test("a server leaves a named sandbox to the next process, and sees it stop itself", async ({ gateway }) => {
  const first = await stdio(gateway, "--sandbox", "left");
  await first.sh("true");
  await first.client.close();
  // A list has the server read its records again.
  const state = async () =>
    (await (await gateway.fetch("/api/sandboxes")).json()).sandboxes.find(({ id }) => id === first.id).state;
  await expect.poll(state, { timeout: 45_000 }).toBe("stopped");
  expect(gateway.events(first.id).map(({ type }) => type)).not.toContain("sandbox.adopted");
});
