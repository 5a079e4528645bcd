import { existsSync } from "node:fs";
import type { Duplex } from "node:stream";
import type Docker from "dockerode";
import type { Logger } from "pino";
import { DEFAULT_USER } from "../../config/profiles.ts";
import type { Profile } from "../../config/schema.ts";
import { BerthError } from "../../wire/errors.ts";
import { Queues } from "../../wire/queues.ts";
import { INSTANCE_LABEL, SANDBOX_LABEL } from "../labels.ts";
import type { ContainerSpec, Runtime } from "../runtime.ts";
import { connectEngine } from "./connect.ts";
import { containerName, containerOptions, SNAPSHOT_REPOSITORY } from "./container-options.ts";
import { withDeadlines } from "./deadlines.ts";
import { openDirectExec } from "./direct-pipes.ts";
import { attachToFirst, openExec } from "./exec.ts";
import { HIDDEN, hiddenBytes, makeMountPoints, withHiding } from "./hide.ts";
import { guardByPath, type OffLimits } from "./mount-guard.ts";
import {
  bind,
  guardNested,
  type HostMount,
  mountsOf,
  needsTenant,
  ownerToFollow,
  type SurveyedMount,
  surveyMount,
} from "./mounts.ts";
import { allow, CONFLICT, complaint, NOT_FOUND, NOT_MODIFIED } from "./status.ts";
import { Supplies } from "./supplies.ts";

export interface DockerOptions extends Omit<OffLimits, "socket"> {
  baseImage: string;
  directPipes: boolean;
  logger: Logger;
  /** Gets each line of a build or a pull. */
  progress: (line: string) => void;
}

const CHECK_MS = 5000;
/** An engine that is killed while it starts a container leaves a task of that id, and can never start it again. */
const WEDGED = /\b[0-9a-f]{64}\W+(already|file) exists|id already in use|container with id exists/;

export class DockerRuntime implements Runtime {
  readonly keeps = "files";
  private readonly docker: Docker;
  private readonly address: string;
  private readonly supplies: Supplies;
  private readonly offLimits: OffLimits;
  /** A measurement never overlaps a removal: the engine would leave behind the volume that it has mounted. */
  private readonly inTurn = new Queues(1);
  private cores?: number;

  constructor(private readonly options: DockerOptions) {
    const { dataDir, configFile } = options;
    const { docker, address } = connectEngine(process.env);
    this.docker = withDeadlines(docker);
    this.address = address;
    this.supplies = new Supplies(this.docker, options);
    this.offLimits = { dataDir, configFile, socket: /^(?:unix|npipe):\/\/(.+)/.exec(this.address)?.[1] };
  }

  async check(): Promise<void> {
    // dockerode takes the signal, though its types do not say so.
    const ping: (options: object) => Promise<unknown> = this.docker.ping.bind(this.docker);
    await this.ask(ping({ abortSignal: AbortSignal.timeout(CHECK_MS) }));
  }

  /** With no engine, what only it can tell waits until a container is made, when all is checked again. */
  async vet(profiles: Profile[]): Promise<void> {
    const mounts = profiles.flatMap((profile) => mountsOf(profile)).filter((mount) => !needsTenant(mount));
    const runtimes = profiles.flatMap(({ oci_runtime }) => oci_runtime ?? []);
    if (mounts.length + runtimes.length === 0) return;
    const info = await this.check().then(
      () => this.ask(this.docker.info()),
      () => undefined,
    );
    // Under compose, and with a remote engine, the gateway does not have the engine's files.
    const samePaths = this.offLimits.socket && (!info || existsSync(info.DockerRootDir));
    if (samePaths) for (const mount of mounts) guardByPath(mount, this.offLimits);
    else if (info) await this.survey(mounts);
    if (info) for (const runtime of runtimes) await this.ask(this.supplies.probe(runtime));
  }

  async prepare(profile: Profile): Promise<void> {
    await this.ask(this.supplies.forProfile(profile));
  }

  async create(spec: ContainerSpec): Promise<Duplex | undefined> {
    const { profile } = spec;
    const mounts = await this.survey(mountsOf(profile, spec.tenant));
    const user = (profile.user === DEFAULT_USER && ownerToFollow(mounts, profile.workspace)) || profile.user;
    const attempt = async (): Promise<Duplex | undefined> => {
      const { image, kit } = await this.supplies.forProfile(profile, user);
      this.cores ??= (await this.docker.info()).NCPU as number;
      const setting = { image, user, cores: this.cores };
      const container = await withHiding(this.docker, mounts, user, ({ Mounts = [], VolumesFrom }) => {
        const all = [...(kit ? [kit] : []), ...mounts.map(bind), ...Mounts];
        return this.docker.createContainer(containerOptions(spec, { ...setting, Mounts: all, VolumesFrom }));
      });
      const first = spec.first && (await attachToFirst(container)).on("error", () => {});
      await container.start().catch((error) => {
        first?.destroy();
        throw error;
      });
      return first;
    };
    return this.ask(
      attempt().catch(async (error) => {
        if (!error.statusCode) throw error;
        // Someone may have pruned the image or the kit.
        this.supplies.forget();
        await this.removeContainer(spec.id);
        return attempt();
      }),
    );
  }

  async state(id: string): Promise<"running" | "stopped" | "missing"> {
    const found = await this.ask(this.container(id).inspect().catch(allow(NOT_FOUND)));
    if (!found || ["removing", "dead"].includes(found.State.Status)) return "missing";
    return found.State.Running ? "running" : "stopped";
  }

  async start(spec: ContainerSpec): Promise<void> {
    const { id, profile, tenant } = spec;
    // The host's folders may have changed while it was stopped.
    await this.ask(makeMountPoints(this.docker, await this.survey(mountsOf(profile, tenant))));
    const replaceIfWedged = async (error: unknown): Promise<void> => {
      if (!WEDGED.test(complaint(error))) throw error;
      await this.snapshot(id, id);
      await this.removeContainer(id);
      await this.create({ ...spec, snapshot: id });
    };
    await this.ask(this.container(id).start().catch(allow(NOT_MODIFIED)).catch(replaceIfWedged));
  }

  exec(id: string, command: string[]): Promise<Duplex> {
    const { directPipes, logger } = this.options;
    const container = this.container(id);
    return this.ask(directPipes ? openDirectExec(container, command, logger) : openExec(container, command));
  }

  async stop(id: string): Promise<void> {
    await this.ask(this.container(id).stop().catch(allow(NOT_MODIFIED, NOT_FOUND)));
  }

  async remove(id: string): Promise<void> {
    await this.removeContainer(id);
    // A container that took the place of a wedged one has an image of its own.
    await this.removeSnapshot(id);
  }

  async list(instance: string): Promise<string[]> {
    const filters = { label: [`${INSTANCE_LABEL}=${instance}`] };
    const containers = await this.ask(this.docker.listContainers({ all: true, filters }));
    return containers.flatMap(({ Labels }) => Labels[SANDBOX_LABEL] ?? []);
  }

  diskUsed(id: string): Promise<number> {
    return this.inTurn.run(id, () => this.measureDisk(id));
  }

  async memoryUsed(id: string): Promise<number> {
    const { memory_stats } = await this.ask(this.container(id).stats({ stream: false, "one-shot": true }));
    // As `docker stats` does, leave out the cache that the kernel can drop.
    const cache = memory_stats.stats?.total_inactive_file ?? memory_stats.stats?.inactive_file ?? 0;
    return Math.max((memory_stats.usage ?? 0) - cache, 0);
  }

  async snapshot(id: string, snapshot: string): Promise<void> {
    await this.ask(this.container(id).commit({ repo: SNAPSHOT_REPOSITORY, tag: snapshot }));
  }

  async removeSnapshot(snapshot: string): Promise<void> {
    await this.ask(this.docker.getImage(`${SNAPSHOT_REPOSITORY}:${snapshot}`).remove().catch(allow(NOT_FOUND)));
  }

  /** The engine keeps them all. */
  archived(): number {
    return 0;
  }

  private removeContainer(id: string): Promise<void> {
    const container = this.container(id);
    return this.inTurn.run(id, async () => {
      // A conflict means that a removal is under way already.
      await this.ask(container.remove({ force: true, v: true }).catch(allow(NOT_FOUND, CONFLICT)));
      await this.ask(container.wait({ condition: "removed" }).catch(allow(NOT_FOUND)));
    });
  }

  private async measureDisk(id: string): Promise<number> {
    // dockerode's types leave out the option, and the field that it adds.
    const found = await this.ask(this.container(id).inspect({ size: true } as Docker.ContainerInspectOptions));
    const { SizeRw = 0, Mounts } = found as typeof found & { SizeRw?: number };
    const hidden = Mounts.find(({ Destination }) => Destination === HIDDEN)?.Name;
    return Math.max(SizeRw, 0) + (hidden ? await this.ask(hiddenBytes(this.docker, hidden)) : 0);
  }

  private async survey(mounts: HostMount[]): Promise<SurveyedMount[]> {
    if (mounts.length > 0) await this.ask(this.supplies.chores());
    const surveys = mounts.map((mount) => surveyMount(this.docker, mount, this.offLimits));
    // A refusal may end the process, so each survey first gets to remove its container.
    await Promise.allSettled(surveys);
    const surveyed = await this.ask(Promise.all(surveys));
    await this.ask(guardNested(this.docker, mounts, this.offLimits));
    return surveyed;
  }

  private container(id: string): Docker.Container {
    return this.docker.getContainer(containerName(id));
  }

  /** Awaits work on the engine, and turns its failure into a clear error. */
  private async ask<T>(work: Promise<T>): Promise<T> {
    try {
      return await work;
    } catch (error) {
      if (error instanceof BerthError) throw error;
      if ("statusCode" in (error as Error))
        throw new BerthError("UNAVAILABLE", `The Docker engine refused: ${complaint(error)}`);
      throw new BerthError("UNAVAILABLE", `No Docker engine answers at ${this.address}: ${complaint(error)}`, {
        hint: "The operator must start Docker, or set DOCKER_HOST. `berth doctor` checks the set-up.",
      });
    }
  }
}
