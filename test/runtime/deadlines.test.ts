import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test, vi } from "vitest";
import { DockerRuntime } from "../../src/runtime/docker/docker-runtime.ts";

/** A runtime whose engine is a server that answers as `answer` does, on a clock that the test moves. */
async function runtimeOn(answer) {
  const server = createServer(answer).listen(0, "127.0.0.1");
  await once(server, "listening");
  vi.stubEnv("DOCKER_HOST", `tcp://127.0.0.1:${server.address().port}`);
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => {
    vi.useRealTimers();
    vi.unstubAllEnvs();
    server.close();
  });
  return { server, runtime: new DockerRuntime({ baseImage: "", dataDir: "", progress: () => {} }) };
}

test.for([
  ["says nothing", () => {}],
  ["stops in mid-answer", (_request, response) => response.write("{")],
])("a request to an engine that %s fails after a minute, and its connection is closed", async ([, answer]) => {
  const { server, runtime } = await runtimeOn(answer);
  const asked = runtime.state("sb_1").catch((error) => error);
  const [{ socket }] = await once(server, "request");
  const closed = new Promise((resolve) => socket.on("close", resolve));
  vi.advanceTimersByTime(60_000);
  expect(await asked).toMatchObject({ code: "UNAVAILABLE", message: expect.stringContaining("said nothing for 60 s") });
  await closed;
});

test("a snapshot may take longer", async () => {
  const { server, runtime } = await runtimeOn(() => {});
  const taken = runtime.snapshot("sb_1", "snap_1");
  const [, response] = await once(server, "request");
  vi.advanceTimersByTime(600_000);
  response.writeHead(201).end("{}");
  await expect(taken).resolves.toBeUndefined();
});
