import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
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
