import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { privateEnginePid } from "../../src/runtime/docker/find-engine.ts";
import { startGateway } from "../../test/fixtures/gateway.ts";
import { SIDE_FOLDER, startSideEngine } from "../side-engine.ts";

export const POOL = 2;

/** An engine and a gateway that the soak starts, and so may end and start again. */
export async function startRig(report) {
  if (privateEnginePid(SIDE_FOLDER))
    throw new Error(`Another run uses the engine in ${SIDE_FOLDER}, or was killed in the last two minutes.`);
  const holds = [await startSideEngine()];
  const [{ docker, env }] = holds;

  const BERTH_DATA_DIR = join(report.folder, "data");
  const NODE_OPTIONS = `--expose-gc --import=${new URL("probe.mjs", import.meta.url)}`;
  mkdirSync(BERTH_DATA_DIR);
  const config = { profiles: { default: { pool: POOL } }, direct_pipes: true };
  const gateway = await startGateway({
    config,
    env: { ...env, BERTH_DATA_DIR, NODE_OPTIONS },
  });
  const watchGateway = () => {
    const child = gateway.process;
    child.once("exit", (code, signal) => {
      appendFileSync(join(report.folder, "gateway.log"), gateway.output);
      if (!child.killed) report.problem("gateway", `it ended by itself (${signal ?? code})`);
      // A gateway that starts while the engine is down is right to say so.
      for (const line of gateway.output.match(/^(\{"level":[56]0|\(node:\d+\)).*/gm) ?? [])
        if (!line.includes("No sandbox can be made yet")) report.problem("gateway", `it logged ${line}`);
    });
  };
  watchGateway();

  // A restart that is under way must end before the rig can be closed, and none may begin after.
  const [gatewayTurn, engineTurn] = [pLimit(1), pLimit(1)];
  const containers = () => docker.listContainers({ all: true, filters: gateway.filters() });
  return {
    docker,
    gateway,
    containers,
    restartGateway: (downMs) =>
      gatewayTurn(async () => {
        await gateway.kill();
        await sleep(downMs);
        config.direct_pipes = !config.direct_pipes;
        gateway.configure(config);
        await gateway.start().then(watchGateway);
      }),
    restartEngine: (signal) =>
      engineTurn(async () => {
        process.kill(privateEnginePid(SIDE_FOLDER), signal);
        while (privateEnginePid(SIDE_FOLDER)) await sleep(50);
        holds.push(await startSideEngine());
      }),
    async close() {
      const holdForGood = (inTurn) => new Promise((held) => inTurn(() => new Promise(() => held())));
      await Promise.all([gatewayTurn, engineTurn].map(holdForGood));
      await gateway.kill();
      for (const { Id } of await containers())
        await docker
          .getContainer(Id)
          .remove({ force: true, v: true })
          .catch(() => {});
      for (const hold of holds) await hold.release();
      if (!privateEnginePid(SIDE_FOLDER)) endStrandedShims();
    },
  };
}

/** An engine that is killed during a start forgets that container's shim, which would wait for good with its child. */
function endStrandedShims() {
  const processes = execFileSync("ps", ["-eww", "-o", "pid=,ppid=,args="], { encoding: "utf8", maxBuffer: 2 ** 28 })
    .split("\n")
    .map((line) => line.trim().split(/ +/));
  const isOwnShim = ([, , program, ...args]) =>
    program?.endsWith("/containerd-shim-runc-v2") && args.join(" ").includes(`-address ${SIDE_FOLDER}/run/`);
  const shims = processes.filter(isOwnShim).map(([pid]) => pid);
  for (const [pid, parent] of processes)
    if (shims.includes(pid) || shims.includes(parent)) process.kill(+pid, "SIGKILL");
}
