import { randomBytes } from "node:crypto";
import type Docker from "dockerode";
import { BerthError } from "../../wire/errors.ts";
import { demultiplexer, STDOUT } from "./exec.ts";
import { allow, CONFLICT, NOT_FOUND } from "./status.ts";

/** A short job of Berth's own on the engine's machine, which the gateway may have no other way to reach. */
export interface Chore {
  /** What it is for, as in "Could not …". */
  purpose: string;
  command: string[];
  image?: string;
  user?: string;
  env?: string[];
  capabilities?: string[];
  /** Where it gets an anonymous volume. One made through `Mounts` would not outlive it in a container that inherits it. */
  volume?: string;
  host?: Pick<Docker.HostConfig, "Mounts" | "VolumesFrom" | "Runtime">;
}

/** Holds the kit, and the tools that chores use. */
export const CHORE_IMAGE = "berth/node";

const NAME = "berth-chore-";
/** How the names of this process's chores begin. */
export const OWN_CHORES = NAME + randomBytes(6).toString("hex");
const TIMEOUT_MS = 300_000;
const STALE_SECONDS = 3600;

/** Runs a chore in a container of its own, and gives what it printed. */
export function runChore(docker: Docker, chore: Chore): Promise<string> {
  return withChore(docker, chore, (_container, run) => run());
}

/** Hands `use` the chore's container, not yet started, and removes it afterwards. */
export async function withChore<T>(
  docker: Docker,
  chore: Chore,
  use: (container: Docker.Container, run: () => Promise<string>) => Promise<T>,
): Promise<T> {
  const container = await docker.createContainer({
    name: OWN_CHORES + randomBytes(4).toString("hex"),
    Image: chore.image ?? CHORE_IMAGE,
    Entrypoint: chore.command,
    Cmd: [],
    User: chore.user ?? "0:0",
    Env: chore.env,
    Volumes: chore.volume ? { [chore.volume]: {} } : {},
    WorkingDir: "/",
    Healthcheck: { Test: ["NONE"] },
    // It starts sooner than with the network "none" alone. A runtime is probed with the network that a sandbox gets.
    NetworkDisabled: !chore.host?.Runtime,
    HostConfig: {
      NetworkMode: "none",
      CapDrop: ["ALL"],
      CapAdd: chore.capabilities,
      SecurityOpt: ["no-new-privileges"],
      LogConfig: { Type: "json-file", Config: {} },
      ...chore.host,
    },
  });
  try {
    return await use(container, () => runToEnd(container, chore));
  } finally {
    await discard(container);
  }
}

/** A bash script as a command. Its arguments stay text, whatever they hold. */
export function script(code: string, ...args: string[]): string[] {
  return ["bash", "-ec", code, "chore", ...args];
}

/** Removes what a process that was killed in mid-chore left behind. */
export async function removeStaleChores(docker: Docker): Promise<void> {
  for (const { Id, Created } of await docker.listContainers({ all: true, filters: { name: [NAME] } }))
    if (Date.now() / 1000 - Created > STALE_SECONDS) await discard(docker.getContainer(Id));
}

/** Removes the chores of one process, which has ended. `prefix` is its OWN_CHORES. */
export async function removeChores(docker: Docker, prefix: string): Promise<void> {
  for (const { Id } of await docker.listContainers({ all: true, filters: { name: [prefix] } }))
    await discard(docker.getContainer(Id));
}

async function runToEnd(container: Docker.Container, { purpose }: Chore): Promise<string> {
  await container.start();
  const { StatusCode } = await container.wait({ abortSignal: AbortSignal.timeout(TIMEOUT_MS) });
  const stdout: Buffer[] = [];
  const stderr: Buffer[] = [];
  const logs = await container.logs({ stdout: true, stderr: true, follow: false });
  demultiplexer((source, bytes) => (source === STDOUT ? stdout : stderr).push(bytes))(Buffer.from(logs));
  if (StatusCode === 0) return Buffer.concat(stdout).toString();
  const reason = Buffer.concat(stderr).toString().trim().slice(-1000) || `exit code ${StatusCode}`;
  throw new BerthError("UNAVAILABLE", `Could not ${purpose}: ${reason}`);
}

function discard(container: Docker.Container): Promise<void> {
  return container.remove({ force: true, v: true }).catch(allow(NOT_FOUND, CONFLICT));
}
