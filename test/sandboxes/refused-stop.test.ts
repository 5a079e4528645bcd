import { expect, test } from "vitest";
import { CLUSTER } from "../fixtures/cluster.ts";
import { startGateway } from "../fixtures/gateway.ts";
import { startRelay } from "../fixtures/relay.ts";

/** A gateway with one running sandbox, whose stops the engine refuses. `refused` has the time of each. */
async function startRefusing(config) {
  const refused = [];
  let id;
  const relay = await startRelay((request) => {
    if (!request.startsWith(`POST /containers/berth-${id}/stop`)) return undefined;
    refused.push(Date.now());
    return "it will not stop";
  });
  const gateway = await startGateway({ config, env: { DOCKER_HOST: relay } });
  const session = await gateway.connect();
  id = (await session.run("echo kept > a")).sandbox;
  return Object.assign(gateway, { session, refused });
}

test.skipIf(CLUSTER)("a sandbox whose stop is refused still counts as running, and keeps its files", async () => {
  await using gateway = await startRefusing({ max_sandboxes: 1 });
  const { session } = gateway;
  const other = await gateway.connect();
  expect((await session.sandbox("stop")).error.message).toContain("it will not stop");
  expect((await other.run("true")).error).toMatchObject({ code: "QUOTA_EXCEEDED", quota: "max_sandboxes" });
  expect(await session.sh("cat a")).toBe("kept\n");
});

test.skipIf(CLUSTER)("a stop of the gateway's own that is refused is not tried again at once", async () => {
  await using gateway = await startRefusing({});
  const { session, refused } = gateway;
  await gateway.kill();
  // The gateway stops a sandbox that was made with another read_only.
  gateway.configure({ profiles: { default: { policy: { read_only: true } }, brief: { idle_timeout: "1s" } } });
  await gateway.start();
  await expect.poll(() => refused).not.toEqual([]);

  // Once this one has been stopped as idle, upkeep has come round again.
  const witness = await gateway.connect({ path: "/mcp?profile=brief" });
  await witness.sh("true");
  await expect.poll(() => gateway.stateOf(witness.id)).toBe("exited");
  expect(refused).toHaveLength(1);

  const { state, last_used } = await (await gateway.fetch(`/api/sandboxes/${session.id}`)).json();
  expect(state).toBe("running");
  expect(Date.parse(last_used), "it must grow idle afresh").toBeGreaterThanOrEqual(refused[0]);
});
