import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, test } from "vitest";
import { findEngine } from "../../src/runtime/docker/find-engine.ts";
import { temporaryFolder } from "../fixtures/folder.ts";
import { CLI } from "../fixtures/gateway.ts";
import { openSession } from "../fixtures/session.ts";

/** A socket that leads to the engine, but passes nothing on until it is released, as if a build went on. */
async function heldEngine(path) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const server = createServer({ allowHalfOpen: true }, async (client) => {
    await released;
    pipeline(client, connect(findEngine(process.env).address.replace("unix://", "")), client, () => {});
  });
  await once(server.listen(path), "listening");
  onTestFinished(() => void server.close());
  return { address: `unix://${path}`, release };
}

test("while the image is not ready, tools are listed and calls say so, and then the same call works", async () => {
  const folder = temporaryFolder();
  const engine = await heldEngine(join(folder, "engine.sock"));
  writeFileSync(join(folder, "berth.yaml"), "profiles: {default: {limits: {wait: 200ms}}}");
  const env = { ...process.env, DOCKER_HOST: engine.address, BERTH_DATA_DIR: folder };
  const session = await openSession(new StdioClientTransport({ command: process.execPath, args: [CLI, "stdio"], env }));
  onTestFinished(() => session.client.close());

  expect((await session.client.listTools()).tools).not.toEqual([]);
  const call = () => session.run("echo x >> n; cat n", { wait_seconds: 30 });
  expect((await call()).error).toMatchObject({
    code: "UNAVAILABLE",
    message: "The image berth/python is being built or pulled.",
    hint: expect.stringContaining("again"),
  });
  engine.release();
  await expect.poll(async () => (await call()).output).toBe("x\n");
});
