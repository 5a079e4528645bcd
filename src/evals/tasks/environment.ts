import { existsSync } from "node:fs";
import { totalmem } from "node:os";
import { join } from "node:path";
import type { Network } from "../../config/hosts.ts";
import { BerthError } from "../../wire/errors.ts";
import { digestOf } from "./digest.ts";
import type { Manifest } from "./manifest.ts";

/** What a sandbox is made from. */
export interface Environment {
  image: { name: string; timeout: number } | { context: string; digest: string; timeout: number };
  /** A folder to copy to the working directory, for a ready image. */
  files?: string;
  workdir?: string;
  resources: { cpus: number; memory: number; disk: number };
  healthcheck: Section["healthcheck"];
  /** Until a phase begins. */
  network: Network;
  env: Record<string, string>;
}

/** A verifier's own. Unless its image `holdsTests`, they are copied in. */
export type Separate = Environment & { holdsTests: boolean };

type Section = Manifest["environment"];

/** Where a task sets no limit, the format has none. The engine's cores are the limit in any case. */
const UNLIMITED = { cpus: 1024, memory: totalmem(), disk: 2 ** 40 };

export async function environmentOf(folder: string, section: Section, warnings: string[]): Promise<Environment> {
  return { ...settingsOf(section, warnings), ...(await imageOf(folder, section)) };
}

/** A verifier's own image is the one that it names, else built from tests/, else the agent's. */
export async function separateOf(
  folder: string,
  manifest: Manifest,
  agents: Environment,
  warnings: string[],
): Promise<Separate | undefined> {
  const { environment: own, environment_mode } = manifest.verifier;
  if (!own && environment_mode !== "separate") return undefined;
  refuseCompose(folder, "tests");
  const settings = own ? settingsOf(own, warnings) : agents;
  const has = (file: string): boolean => existsSync(join(folder, "tests", file));
  if (!own?.docker_image && !has("Dockerfile")) return { ...settings, image: agents.image, holdsTests: false };
  const { image } = await imageOf(folder, own ?? { ...manifest.environment, docker_image: undefined }, "tests");
  return { ...settings, image, files: undefined, holdsTests: has("Dockerfile") || !has("test.sh") };
}

function settingsOf(section: Section, warnings: string[]): Omit<Environment, "image" | "files"> {
  return {
    workdir: section.workdir,
    resources: {
      cpus: section.cpus ?? UNLIMITED.cpus,
      memory: section.memory_mb ?? section.memory ?? UNLIMITED.memory,
      disk: section.storage_mb ?? section.storage ?? UNLIMITED.disk,
    },
    healthcheck: section.healthcheck,
    network: networkOf(section) ?? (section.allow_internet === false ? "none" : "public"),
    env: fillIn(section.env, warnings),
  };
}

async function imageOf(
  folder: string,
  section: Section,
  part = "environment",
): Promise<Pick<Environment, "image" | "files">> {
  const { docker_image: name, build_timeout_sec: timeout } = section;
  const context = join(folder, part);
  refuseCompose(folder, part);
  const buildable = existsSync(join(context, "Dockerfile"));
  if (name) return { image: { name, timeout }, files: !buildable && existsSync(context) ? context : undefined };
  if (buildable) return { image: { context, digest: await digestOf(folder, [part]), timeout } };
  throw new BerthError("NOT_FOUND", `${part}/Dockerfile is missing, and task.toml names no docker_image.`);
}

function refuseCompose(folder: string, part: string): void {
  const file = ["docker-compose.yaml", "docker-compose.yml"].find((name) => existsSync(join(folder, part, name)));
  if (file) throw new BerthError("INVALID_ARGUMENT", `${part}/${file}: Berth does not support Docker Compose.`);
}

export function networkOf({
  network_mode,
  allowed_hosts = [],
}: Pick<Manifest["agent"], "network_mode" | "allowed_hosts">): Network | undefined {
  return network_mode === "allowlist" ? allowed_hosts : network_mode === "no-network" ? "none" : network_mode;
}

/** A value that is `${NAME}` or `${NAME:-default}` as a whole comes from the runner's own environment. */
export function fillIn(env: Record<string, string>, warnings: string[]): Record<string, string> {
  const filled = Object.entries(env).map(([key, written]) => {
    const [, name, fallback] = /^\$\{(\w+)(?::-(.*))?\}$/s.exec(written) ?? [];
    if (name === undefined) return [key, written];
    if (name in process.env) warnings.push(`the value of $${name} is taken from this machine`);
    const value = process.env[name] ?? fallback;
    if (value === undefined)
      throw new BerthError("NOT_FOUND", `task.toml: ${key} needs the variable ${name}, which is not set.`);
    return [key, value];
  });
  return Object.fromEntries(filled);
}
