import { expect } from "vitest";
import { containerOf } from "../fixtures/gateway.ts";
import { test } from "../fixtures/test.ts";

const GUEST = "$(pgrep -of '^/opt/berth/bin/node --max')";

test.concurrent("a call that kills the guest fails clearly, and the next works with its files", async ({
  session,
  expect,
}) => {
  const killing = await session.run(`echo once >> a; kill -9 ${GUEST}; sleep 5`);
  expect(killing.error).toMatchObject({ code: "UNAVAILABLE", message: expect.stringContaining("guest was killed") });
  expect(killing.notice).toContain("has been replaced");
  expect(await session.sh("cat a")).toBe("once\n");
});

// On a starved machine the gateway waits for up to a minute.
test.concurrent("a stuck guest is replaced before the next call is sent", { timeout: 120_000 }, async ({
  session,
  expect,
}) => {
  await session.sh(`echo kept > a; (sleep 0.2; kill -STOP ${GUEST}) &`);
  await new Promise((resolve) => setTimeout(resolve, 1500));
  expect(await session.call("terminal", { command: "cat a" }, { timeout: 110_000 })).toMatchObject({
    output: "kept\n",
    notice: expect.stringContaining("stopped answering"),
  });
});

test.concurrent("killing every process, over and over, does not lose the sandbox", async ({ session, expect }) => {
  await session.run("echo kept > a; while :; do kill -9 -1; sleep 0.2; done");
  await expect.poll(async () => (await session.run("sleep 1; cat a")).output, { timeout: 50_000 }).toBe("kept\n");
});

test.concurrent("rubbish on the channel harms no other sandbox, and not its own for long", async ({
  gateway,
  session,
  expect,
}) => {
  const neighbour = await gateway.connect();
  await neighbour.python("x = 1");
  await session.run(`echo kept > a; head -c 100000 /dev/urandom > /proc/${GUEST}/fd/1`);
  expect(await session.sh("cat a")).toBe("kept\n");
  expect((await neighbour.python("x")).result).toBe(1);
});

test("a container that was stopped from outside starts again", async ({ session }) => {
  await session.sh("echo kept > a");
  await containerOf(session.id).stop();
  expect(await session.run("cat a")).toMatchObject({
    output: "kept\n",
    notice: expect.stringContaining("processes are gone"),
  });
});
