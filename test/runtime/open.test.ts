import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { temporaryFolder } from "../fixtures/folder.ts";
import { startGateway } from "../fixtures/gateway.ts";

test("a gateway on Docker never loads Kubernetes' client", async () => {
  // At its exit, Node lists there each script that it has loaded.
  const NODE_V8_COVERAGE = temporaryFolder();
  await using gateway = await startGateway({ env: { NODE_V8_COVERAGE } });
  await gateway.kill("SIGTERM");
  const scripts = readdirSync(NODE_V8_COVERAGE)
    .flatMap((file) => JSON.parse(readFileSync(join(NODE_V8_COVERAGE, file), "utf8")).result)
    .flatMap(({ url }) => (url.startsWith("file:") ? [readFileSync(new URL(url), "utf8")] : []));
  const loaded = (text) => scripts.some((script) => script.includes(text));
  expect([loaded("No Docker engine answers"), loaded("listNamespacedPod")]).toEqual([true, false]);
});
