import { expect, test } from "vitest";
import { startGateway } from "../fixtures/gateway.ts";
import { startRelay } from "../fixtures/relay.ts";

/** A gateway with one running sandbox, whose stops the engine refuses. `refused` has the time of each. */
async function startRefusing(config, refusesExecs = () => false) {
  const refused = [];
  let id;
  const relay = await startRelay((request) => {
    if (refusesExecs() && request.startsWith(`POST /containers/berth-${id}/exec`)) return "it runs nothing";
    if (!request.startsWith(`POST /containers/berth-${id}/stop`)) return undefined;
    refused.push(Date.now());
    return "it will not stop";
  });
  const gateway = await startGateway({ config, env: { DOCKER_HOST: relay } });
  const session = await gateway.connect();
  id = (await session.run("echo kept > a")).sandbox;
  return Object.assign(gateway, { session, refused });
}

test("a sandbox whose stop is refused still counts as running, and keeps its files", async () => {
  await using gateway = await startRefusing({ max_sandboxes: 1 });
  const { session } = gateway;
  const other = await gateway.connect();
  expect((await session.sandbox("stop")).error.message).toContain("it will not stop");
  expect((await other.run("true")).error).toMatchObject({ code: "QUOTA_EXCEEDED", quota: "max_sandboxes" });
  expect(await session.sh("cat a")).toBe("kept\n");
});

test.for([
  ["was made with another read_only", true],
  ["does not answer", false],
])("a refused stop of a sandbox that %s is not tried again at once", async ([, read_only]) => {
  let restarted = false;
  await using gateway = await startRefusing({}, () => restarted);
  const { session, refused } = gateway;
  await gateway.kill();
  restarted = true;
  const profiles = { default: { policy: { read_only } }, brief: { idle_timeout: "1s" } };
  gateway.configure({ profiles });
  await gateway.start();
  await expect.poll(() => refused).not.toEqual([]);

  // Once this one has been stopped as idle, upkeep has come round again.
  const witness = await gateway.connect({ path: "/mcp?profile=brief" });
  await witness.sh("true");
  await expect.poll(() => gateway.stateOf(witness.id)).toBe("exited");
  expect(refused).toHaveLength(1);
  expect((await witness.sandbox("info")).quotas).toMatchObject({ running: 2 });

  const { state, last_used } = await (await gateway.fetch(`/api/sandboxes/${session.id}`)).json();
  expect(state).toBe("running");
  expect(Date.parse(last_used), "it must grow idle afresh").toBeGreaterThanOrEqual(refused[0]);
});
