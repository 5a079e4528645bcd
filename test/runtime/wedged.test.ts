import { expect, test } from "vitest";
import { containerOf, docker, startGateway } from "../fixtures/gateway.ts";
import { startRelay } from "../fixtures/relay.ts";

test("a container that the engine can never start again is replaced, with all its files", async () => {
  // These answer the next starts. Only a kill at just the right moment brings them about.
  const refusals = [];
  const relay = await startRelay((request) => /^POST \/containers\/[\w-]+\/start/.test(request) && refusals.shift());
  await using gateway = await startGateway({ env: { DOCKER_HOST: relay } });
  const session = await gateway.connect();
  await session.sh("echo kept > /tmp/a");
  await session.sandbox("stop");
  const { Id } = await containerOf(session.id).inspect();

  refusals.push("no space left on device", `task ${Id}: already exists`);
  expect((await session.run("true")).error.message).toContain("no space left");
  expect((await containerOf(session.id).inspect()).Id).toBe(Id);
  expect(await session.sh("cat /tmp/a")).toBe("kept\n");
  expect((await containerOf(session.id).inspect()).Id).not.toBe(Id);

  await session.sandbox("destroy");
  expect(await docker.listImages({ filters: gateway.filters() })).toEqual([]);
});
