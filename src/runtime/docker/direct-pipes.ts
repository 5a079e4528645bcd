// The engine passes an exec's bytes through two of its processes, which takes a sixth of a call's time. A gateway on
// the engine's machine can reach the program's pipes through /proc, and have `dd` pass them on.
//
// The gateway never reads or writes such a pipe itself, and shares no socket with a sandbox: through either, the
// sandbox could make the kernel hold the gateway's one thread for as long as it liked.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync, readlinkSync } from "node:fs";
import { type Duplex, finished } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type Docker from "dockerode";
import type { Logger } from "pino";
import { atMost } from "../../wire/at-most.ts";
import { BerthError } from "../../wire/errors.ts";
import { KIT } from "../../wire/layout.ts";
import { O_PATH } from "../../wire/o-path.ts";
import { openExec } from "./exec.ts";

/** In the sandbox: makes two pipes, says so, and runs the program on them if it is told to. A here-string is a pipe. */
const OFFER = `exec 3<<<"" 4<<<""; read -u 3; read -u 4; exec 4<>/proc/self/fd/4; echo
read -r way || exit; [[ $way == direct ]] && exec <&3 >/proc/self/fd/4; exec "$@" 3<&- 4<&-`;

/**
 * On the host: opens the pipes that 4 and 5 name, says so, and joins them to the socket 3 until the gateway ends that.
 * It does so even if the program is gone, whose exec is to say why. BusyBox's `cat` would keep a pipe locked while it
 * waits for more to write there, hence `dd`.
 */
const PASS_ON = `command -v dd || exit; exec 6>/proc/self/fd/4 7</proc/self/fd/5; echo >&3
dd bs=64k <&7 >&3 &
dd bs=64k <&3 >&6 || dd bs=64k <&3; kill $!; wait`;

const READY_MS = 60_000;
const MAX_PAUSE_MS = 1000;
const LAST_WORDS_MS = 1000;

/** As `openExec`, but past the engine where this process may look into the container: as root, or as its user. */
export async function openDirectExec(container: Docker.Container, command: string[], logger: Logger): Promise<Duplex> {
  const stdio = await openExec(container, [`${KIT}/bin/bash`, "--norc", "-pc", OFFER, "berth", ...command]);
  await ready(stdio);
  const direct = await withPid(stdio.exec)
    .then(joinPipes)
    .catch(({ message }) => logger.debug({ container: container.id, reason: message }, "no direct pipes"));
  stdio.write(direct ? "direct\n" : "engine\n");
  if (!direct) return stdio;
  // The exec still tells of the program's end, and with its stderr of the cause.
  finished(stdio.resume(), () => direct.destroy(stdio.errored ?? undefined));
  return direct.once("close", () => stdio.destroy());
}

/** The engine can pass on a program's first words before it has noted its number. */
async function withPid(exec: Docker.Exec): Promise<Docker.ExecInspectInfo> {
  for (let pause = 1; ; pause *= 2) {
    const found = await exec.inspect();
    if (found.Pid !== 0 || pause > MAX_PAUSE_MS) return found;
    await sleep(pause);
  }
}

async function joinPipes({ Pid, ContainerID }: Docker.ExecInspectInfo): Promise<Duplex> {
  using offer = hold(`/proc/${Pid}`);
  using input = hold(`${offer.path}/fd/3`);
  using output = hold(`${offer.path}/fd/4`);
  // The number may be one of another machine's, or that of gVisor itself. The sandbox may have swapped in other files.
  const isOffer =
    readFileSync(`${offer.path}/cgroup`, "utf8").includes(ContainerID) &&
    readlinkSync(`${offer.path}/exe`) === `${KIT}/bin/bash` &&
    [input, output].every(({ path }) => readlinkSync(path).startsWith("pipe:"));
  if (!isOffer) throw new Error("these are not the pipes that were offered");
  return await passOn(input.fd, output.fd);
}

async function passOn(input: number, output: number): Promise<Duplex> {
  const shell = spawn("/bin/sh", ["-c", PASS_ON], {
    stdio: ["ignore", "ignore", "ignore", "pipe", input, output],
    env: { PATH: process.env.PATH },
    cwd: "/",
    detached: true,
  });
  await once(shell, "spawn");
  const socket = shell.stdio[3] as Duplex;
  // A sandbox that reads nothing would keep `dd` from ever seeing the socket's end.
  const kill = (): unknown => shell.exitCode ?? shell.signalCode ?? process.kill(-(shell.pid as number), "SIGKILL");
  socket.once("close", () => setTimeout(kill, LAST_WORDS_MS).unref());
  shell.unref();
  await ready(socket);
  return socket;
}

/** Takes the empty line with which each script says that it is ready. */
async function ready(stream: Duplex): Promise<void> {
  await atMost(READY_MS, new Promise((heard) => finished(stream.once("readable", heard), heard)));
  const said = stream.read();
  if (String(said) === "\n") return;
  const cause = stream.errored?.message ?? String(said ?? "no answer").slice(0, 500);
  stream.destroy();
  throw new BerthError("UNAVAILABLE", `The sandbox could not start a program: ${cause.trim()}`);
}

function hold(path: string): { fd: number; path: string } & Disposable {
  const fd = openSync(path, O_PATH);
  return { fd, path: `/proc/self/fd/${fd}`, [Symbol.dispose]: () => closeSync(fd) };
}
