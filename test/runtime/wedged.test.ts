import { once } from "node:events";
import { connect, createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { containerOf, docker, startGateway } from "../fixtures/gateway.ts";

/** The way to the engine, on which `refusals` answer the next starts. Only a kill at just the right moment brings them about. */
async function startRelay(refusals) {
  const server = createServer((client) => {
    const { socketPath: path, host, port } = docker.modem;
    const engine = connect({ path, host, port });
    for (const side of [client, engine]) side.on("error", () => {});
    engine.pipe(client);
    client.on("close", () => engine.destroy());
    client.on("data", (chunk) => {
      const message = /^POST \/containers\/[\w-]+\/start/.test(chunk) && refusals.shift();
      if (message) client.end(`HTTP/1.1 500 Error\r\nconnection: close\r\n\r\n${JSON.stringify({ message })}`);
      else engine.write(chunk);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `tcp://127.0.0.1:${server.address().port}`;
}

test("a container that the engine can never start again is replaced, with all its files", async () => {
  const refusals = [];
  await using gateway = await startGateway({ env: { DOCKER_HOST: await startRelay(refusals) } });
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
