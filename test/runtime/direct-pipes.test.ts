import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { Duplex } from "node:stream";
import { expect, onTestFinished } from "vitest";
import { openDirectExec } from "../../src/runtime/docker/direct-pipes.ts";
import { containerOf, startGateway } from "../fixtures/gateway.ts";
import { test } from "../fixtures/test.ts";

const logger = { debug() {} };
const GUEST = "$(pgrep -of '^/opt/berth/bin/node --max')";

const processes = () =>
  String(execFileSync("ps", ["-A", "-o", "pid=,ppid=,pgid=,stat="]))
    .split("\n")
    .map((line) => line.trim().split(/ +/))
    .filter(([, , , state]) => state && state[0] !== "Z");
/** Each is the leader of a group of processes that pass one sandbox's bytes on. */
const relaysOf = (gateway) => processes().flatMap(([pid, parent]) => (parent === `${gateway.process.pid}` ? pid : []));
const leftOf = (relays) => processes().filter(([, , group]) => relays.includes(group));
const canLookInto = async ({ id }) => existsSync(`/proc/${(await containerOf(id).inspect()).State.Pid}/fd/0`);

test("calls go past the engine wherever the gateway can look into the container, and leave no process", async () => {
  await using gateway = await startGateway();
  const session = await gateway.connect();
  await session.python("x = 1");
  const count = Number(await canLookInto(session));
  const seen = relaysOf(gateway);
  expect(seen).toHaveLength(count);

  await gateway.kill();
  await expect.poll(() => leftOf(seen)).toEqual([]);
  await gateway.start();
  expect((await session.python("x")).result).toBe(1);
  seen.push(...relaysOf(gateway));

  await session.run(`kill -9 ${GUEST}; sleep 5`);
  expect(await session.sh("echo on")).toBe("on\n");
  await expect.poll(() => relaysOf(gateway)).toHaveLength(count);
  seen.push(...relaysOf(gateway));
  expect(new Set(seen).size).toBe(3 * count);

  await session.sandbox("stop");
  await expect.poll(() => leftOf(seen)).toEqual([]);
});

test("with direct_pipes off they go through the engine, and outlive a restart there too", async () => {
  await using gateway = await startGateway({ config: { direct_pipes: false } });
  const session = await gateway.connect();
  await session.python("x = 1");
  expect(relaysOf(gateway)).toEqual([]);
  await gateway.kill();
  await gateway.start();
  expect((await session.python("x")).result).toBe(1);
  expect(relaysOf(gateway)).toEqual([]);
});

test("a host with no dd sends them through the engine too", async () => {
  await using gateway = await startGateway({ env: { PATH: "/nowhere", BERTH_LOG_LEVEL: "debug" } });
  expect(await (await gateway.connect()).sh("echo on")).toBe("on\n");
  expect(gateway.output).toContain("no direct pipes");
});

test("a program that ends without reading its input is reported with its own words", async ({ box }) => {
  await box.sh("true");
  for (let round = 0; round < 5; round++) {
    const stdio = await openDirectExec(containerOf(box.id), ["sh", "-c", "echo the cause >&2"], logger);
    stdio.resume().write(Buffer.alloc(400_000));
    expect((await once(stdio, "error"))[0].message).toBe("the cause");
  }
});

test("a sandbox that holds the lock of its guest's pipe holds up no other", async ({ gateway, session }) => {
  const neighbour = await gateway.connect();
  await neighbour.sh("true");
  // Until the socket has data, the kernel lets nobody else use the pipe.
  const code = `import os, socket, threading, time
quiet, other = socket.socketpair()
pipe = os.open("/proc/" + os.environ["GUEST"] + "/fd/0", os.O_WRONLY)
threading.Thread(target=os.splice, args=(quiet.fileno(), pipe, 1), daemon=True).start()
time.sleep(0.2); open("held", "w"); time.sleep(1000)`;
  await session.run(`GUEST=${GUEST} python -c "$code"`, { env: { code }, run_in_background: true });
  await expect.poll(() => containerOf(session.id).infoArchive({ path: "/workspace/held" })).toBeDefined();
  const stuck = session.run("true");
  for (let round = 0; round < 5; round++) expect(await neighbour.sh("sleep 0.1; echo on")).toBe("on\n");
  await containerOf(session.id).kill();
  await stuck;
});

test("a remote engine's process number leads to no process of this machine", async () => {
  const local = spawn("bash", ["-c", "exec 3<> <(:) 4<> <(:); read -u 3"]);
  onTestFinished(() => void local.kill());
  const told = [];
  const socket = new Duplex({ read() {}, write: (bytes, _encoding, done) => done(void told.push(String(bytes))) });
  socket.push(Buffer.from([1, 0, 0, 0, 0, 0, 0, 1, 10]));
  const exec = { start: async () => socket, inspect: async () => ({ Pid: local.pid, ContainerID: "f".repeat(64) }) };
  (await openDirectExec({ exec: async () => exec }, ["true"], logger)).destroy();
  expect(told).toEqual(["engine\n"]);
});
