import { randomBytes, randomUUID } from "node:crypto";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { dockerWorkshop } from "../../src/runtime/docker/docker-workshop.ts";
import { docker } from "../fixtures/gateway.ts";
import { suiteOf, task } from "./suite.ts";

test("tasks share the steps that they have in common, which go with the last of them", {
  timeout: 120_000,
}, async () => {
  const label = `test-${randomUUID()}`;
  const stamped = (name) =>
    task({
      "environment/Dockerfile": `FROM berth/node\nLABEL ${label}=1\nRUN date +%s%N > stamp\nENV NAME=${name}`,
      "solution/solve.sh": "cat stamp && touch /tmp/done",
    });
  using suite = suiteOf({ a: stamped("a"), b: stamped("b") });
  const { results } = await suite.run(["--agent", "oracle", "--concurrency", "1"]);
  expect(results.passed).toBe(2);
  expect(suite.read("trials/b/1/agent.log")).toBe(suite.read("trials/a/1/agent.log"));
  expect(await docker.listImages({ all: true, filters: { label: [label] } })).toEqual([]);
});

test("a build outlives the removal of an image whose steps it shares", { timeout: 120_000 }, async () => {
  const name = `berth-test-${randomUUID()}`;
  const shared = `FROM scratch\nLABEL ${name}=1\n`;
  using suite = suiteOf({
    a: { Dockerfile: `${shared}ENV A=1` },
    // No container holds the shared step during a COPY, and a large one leaves time for the removal.
    b: { Dockerfile: `${shared}COPY large /`, large: randomBytes(8 * 2 ** 20) },
  });
  // The engine keeps the COPY of the try that fails, as an image with no name that it never reports to the builder.
  onTestFinished(async () => {
    for (const { Id } of await docker.listImages({ filters: { label: [name] } })) await docker.getImage(Id).remove();
  });
  const workshop = dockerWorkshop("");
  const build = (tag, progress) => workshop.build(join(suite.tasks, tag), `${name}:${tag}`, { progress });
  await build("a", () => {});
  let removed;
  await build("b", (line) => {
    if (line.includes("COPY")) removed ??= workshop.removeImage(`${name}:a`);
  });
  await removed;
  expect(await workshop.inspect(`${name}:b`)).toBeDefined();
  await workshop.removeImage(`${name}:b`);
});
