import { execFile } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { afterAll, beforeAll, expect, test } from "vitest";
import { installConda } from "../../scripts/setup/packages.ts";
import { connectEngine } from "../../src/runtime/docker/connect.ts";
import { imageState, STAND_IN } from "../../src/runtime/docker/images.ts";
import { copyCheckout, sh } from "../checkout.ts";
import { freePort } from "../free-port.ts";

const { docker, address } = connectEngine(process.env);
const checkout = mkdtempSync(join(tmpdir(), "berth-compose-"));
// Root's files would hide a gateway that writes as root.
const owner = process.getuid() || 4321;
const token = "a-token-for-the-compose-suite";
const port = await freePort();

const { root } = await installConda(["docker-compose"]);
const bridged = (await docker.listNetworks()).some(({ Name }) => Name === "bridge");
const standIn = (await imageState(docker, STAND_IN.image, "")) === "ready" ? STAND_IN.image : undefined;
const env = {
  ...process.env,
  DOCKER_HOST: address,
  COMPOSE_PROJECT_NAME: `berth-test-${port}`,
  COMPOSE_FILE: bridged ? "compose.yaml" : "compose.yaml:deploy/compose.no-bridge.yaml",
  BERTH_DOCKER_SOCKET: address.replace("unix://", ""),
  BERTH_DATA_DIR: "",
  BERTH_PORT: String(port),
  BERTH_TOKEN: token,
};

async function compose(...args) {
  return (await promisify(execFile)(join(root, "bin/docker-compose"), args, { env, cwd: checkout })).stdout;
}

async function sandboxes({ all }) {
  const { instance } = JSON.parse(readFileSync(join(checkout, "data/format.json"), "utf8"));
  return docker.listContainers({ all, filters: { label: [`berth.instance=${instance}`] } });
}

beforeAll(async () => {
  await copyCheckout(checkout);
  await sh(checkout, `chown -R ${owner} .`);
  // Only the gateway's own image is told of the stand-in: the gateway finds it by itself.
  if (standIn && !env.BERTH_BASE_IMAGE) await compose("build", "--build-arg", `BASE_IMAGE=${standIn}`);
  await compose("up", "--wait");
});

afterAll(async () => {
  await compose("down", "--rmi", "local");
  for (const { Id } of await sandboxes({ all: true })) await docker.getContainer(Id).remove({ force: true, v: true });
  rmSync(checkout, { recursive: true });
});

test("the port is published on loopback only", async () => {
  const { services } = JSON.parse(await compose("-f", "compose.yaml", "config", "--format", "json"));
  expect(services.berth.ports).toMatchObject([{ host_ip: "127.0.0.1", published: String(port), target: port }]);
});

test("the log gives the URL to connect to", async () => {
  expect(await compose("logs")).toContain(`http://127.0.0.1:${port}/mcp`);
});

test("a call runs, and its audit is in ./data as the host's user's", async () => {
  const client = new Client({ name: "compose-suite", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL(`http://127.0.0.1:${port}/k/${token}/mcp`)));
  const { structuredContent } = await client.callTool({ name: "sandbox", arguments: { action: "info" } });
  await client.close();

  expect(structuredContent).toMatchObject({ success: true });
  expect(
    readFileSync(join(checkout, "data/audit/default", structuredContent.sandbox, "events.jsonl"), "utf8"),
  ).toContain("call.finished");
  const files = [".", ...readdirSync(join(checkout, "data"), { recursive: true })];
  expect(files.filter((file) => statSync(join(checkout, "data", file)).uid !== owner)).toEqual([]);
});

test("berth's commands run beside the gateway", async () => {
  expect(await compose("exec", "-T", "berth", "berth", "doctor")).toMatch(/ok +gateway/);
});

test("within two minutes of down, no sandbox runs", async () => {
  expect(await sandboxes({ all: false })).not.toEqual([]);
  await compose("down");
  await expect.poll(() => sandboxes({ all: false }), { timeout: 120_000, interval: 1000 }).toEqual([]);
});
