import { setTimeout } from "node:timers/promises";
import { KEPT, startGateway } from "../fixtures/gateway.ts";
import { testWith } from "../fixtures/test.ts";

const test = testWith({
  config: { profiles: { default: { idle_timeout: "2s" }, brief: { idle_timeout: "1s", retention: "1s" } } },
});

const patiently = { timeout: 30_000 };

test.concurrent("an idle sandbox is stopped, and the next call starts it with its files", async ({
  gateway,
  session,
  expect,
}) => {
  await session.python(`x = 1; open('a', 'w').write('kept'); open('${KEPT}/b', 'w').write('too')`);
  await expect.poll(() => gateway.stateOf(session.id), patiently).toBe("exited");
  expect(await session.run(`cat a ${KEPT}/b`)).toMatchObject({
    output: "kepttoo",
    notice: expect.stringMatching(/idle.*variables and processes are gone/),
  });
  expect((await session.python("x")).error.type).toBe("NameError");
});

test.concurrent("a silent task keeps its sandbox running", async ({ session, expect }) => {
  const { task_id } = await session.run("sleep 60", { run_in_background: true });
  await setTimeout(5000);
  expect((await session.call("terminal", { bg_status: task_id, wait_seconds: 0 })).status).toBe("running");
});

test.concurrent("retention removes an unnamed sandbox, and keeps a named one", async ({ gateway, expect }) => {
  const named = await gateway.connect({ path: "/mcp/kept?profile=brief" });
  const unnamed = await gateway.connect({ path: "/mcp?profile=brief" });
  await named.sh("true");
  await unnamed.sh("true");
  await expect.poll(() => gateway.stateOf(unnamed.id), patiently).toBe("gone");
  await expect.poll(() => gateway.stateOf(named.id), patiently).toBe("exited");
});

test.concurrent("the limit on running sandboxes is exact, and a stopped one does not count", async ({ expect }) => {
  await using gateway = await startGateway({ config: { max_sandboxes: 2 } });
  const sessions = await Promise.all([1, 2, 3, 4].map(() => gateway.connect()));
  const codes = (await Promise.all(sessions.map((session) => session.run("true")))).map(({ error }) => error?.code);
  expect(codes.toSorted()).toEqual(["QUOTA_EXCEEDED", "QUOTA_EXCEEDED", undefined, undefined]);
  expect((await gateway.fetch("/health")).status).toBe(503);
  await sessions[codes.indexOf(undefined)].sandbox("stop");
  expect((await sessions[codes.indexOf("QUOTA_EXCEEDED")].run("true")).success).toBe(true);
});

test.concurrent("ending a session soon stops its sandbox, but not one that was reached by its id or made beside it", async ({
  expect,
}) => {
  await using gateway = await startGateway({ config: { ended_session_timeout: "1s" } });
  const [ended, reached] = await Promise.all([gateway.connect(), gateway.connect()]);
  const { sandbox } = await reached.run("true");
  await reached.sh("true", { sandbox });
  const beside = await reached.run("true", { sandbox: "new" });
  await reached.transport.terminateSession();
  await ended.sh("true");
  await ended.transport.terminateSession();
  await expect.poll(() => gateway.stateOf(ended.id), patiently).toBe("exited");
  expect([await gateway.stateOf(sandbox), await gateway.stateOf(beside.sandbox)]).toEqual(["running", "running"]);
});
