import type { Duplex } from "node:stream";
import type { KubernetesSettings } from "../../config/kubernetes.ts";
import type { Profile } from "../../config/schema.ts";
import type { DataFolder } from "../../data/folder.ts";
import { BerthError } from "../../wire/errors.ts";
import { INSTANCE_LABEL, SANDBOX_LABEL } from "../labels.ts";
import type { Charge, ContainerSpec, Runtime } from "../runtime.ts";
import { Archives } from "./archives.ts";
import * as chores from "./chores.ts";
import { Cluster } from "./cluster.ts";
import { diskCeiling, diskOf, EPHEMERAL_LABEL, isForeign, podFor, writerOf } from "./pod.ts";
import { hasEnded, Pods } from "./pods.ts";
import { probeCluster } from "./probe.ts";
import { refuseUnfit } from "./unfit.ts";

const PROBE_AGAIN_MS = 30_000;

/** A running sandbox is a pod. A pod cannot be stopped, so a stopped sandbox is an archive of its workspace. */
export class KubernetesRuntime implements Runtime {
  readonly keeps = "workspace";
  private readonly cluster: Cluster;
  private readonly pods: Pods;
  private readonly archives: Archives;
  private probed?: Promise<void>;

  constructor(
    private readonly settings: KubernetesSettings,
    private readonly folder: DataFolder,
  ) {
    this.cluster = new Cluster(settings.namespace);
    this.pods = new Pods(this.cluster, settings);
    this.archives = new Archives(folder.path);
  }

  async check(): Promise<void> {
    await this.cluster.pods(INSTANCE_LABEL, 1);
  }

  async vet(profiles: Profile[]): Promise<void> {
    profiles.forEach(refuseUnfit);
    // Sandboxes that wait to be adopted cannot wait for the probe, which then holds back only new pods.
    const waiting = await this.cluster.pods(`${INSTANCE_LABEL}=${this.folder.instance}`);
    if (profiles[0] && waiting.every(hasEnded)) await this.prepare(profiles[0]);
  }

  /** The nodes pull images by themselves. No pod is made until the cluster has passed the probe. */
  prepare(profile: Profile): Promise<void> {
    this.probed ??= probeCluster(this.pods, this.settings, profile).catch((error) => {
      setTimeout(() => (this.probed = undefined), PROBE_AGAIN_MS).unref();
      throw error;
    });
    return this.probed;
  }

  async create(spec: ContainerSpec): Promise<undefined> {
    await this.launch(spec, spec.snapshot);
  }

  /** An archive is whole before its pod goes, and goes only once the next pod is filled. So it is the truth. */
  async state(id: string): Promise<"running" | "stopped" | "missing"> {
    if (this.archives.has(id)) return "stopped";
    return (await this.pods.find(id)) ? "running" : "missing";
  }

  async start(spec: ContainerSpec): Promise<void> {
    await this.prepare(spec.profile);
    await this.launch(spec, spec.id);
    await this.archives.remove(spec.id);
  }

  exec(id: string, command: string[]): Promise<Duplex> {
    return this.pods.exec(id, chores.runArguments, { args: command });
  }

  async stop(id: string, charge: Charge): Promise<void> {
    const pod = await this.pods.find(id);
    if (pod && pod.metadata?.labels?.[EPHEMERAL_LABEL] !== "true" && !this.archives.has(id)) {
      await this.run(id, chores.endProcesses);
      const tar = await this.pods.exec(id, chores.packForStop);
      await this.archives.save(id, tar, diskCeiling(diskOf(pod)), charge).catch((error: Error) => {
        error.message += " The sandbox's processes have been ended, and it keeps its files.";
        throw error;
      });
    }
    await this.pods.delete(id);
  }

  async remove(id: string): Promise<void> {
    await this.pods.delete(id);
    await this.archives.remove(id);
  }

  /** A pod cannot delete itself, so this also clears away the ephemeral ones that have ended, whoever made them. */
  async list(instance: string): Promise<string[]> {
    for (const pod of await this.cluster.pods(`${EPHEMERAL_LABEL}=true`))
      if (hasEnded(pod)) await this.cluster.delete(pod);
    const pods = await this.cluster.pods(`${INSTANCE_LABEL}=${instance}`);
    return pods.flatMap(({ metadata }) => metadata?.labels?.[SANDBOX_LABEL] ?? []);
  }

  async diskUsed(id: string): Promise<number> {
    return (await this.measure(id, chores.measureDisk)) * 1024;
  }

  memoryUsed(id: string): Promise<number> {
    return this.measure(id, chores.measureMemory);
  }

  async snapshot(id: string, snapshot: string, charge: Charge): Promise<void> {
    const ceiling = diskCeiling(diskOf(await this.pods.get(id)));
    await this.archives.save(snapshot, await this.pods.exec(id, chores.packWorkspace), ceiling, charge);
  }

  removeSnapshot(snapshot: string): Promise<void> {
    return this.archives.remove(snapshot);
  }

  archived(id: string): number {
    return this.archives.sizeOf(id);
  }

  /** Makes the sandbox's only pod, and leaves none if that fails. */
  private async launch(spec: ContainerSpec, archive?: string): Promise<void> {
    const { id } = spec;
    await this.pods.delete(id);
    try {
      const pod = await this.pods.launch(id, podFor({ ...spec, snapshot: archive }, this.settings));
      if (isForeign(pod)) await this.run(id, chores.findPrograms);
      if (!archive) return;
      const unpack = chores.unpackWorkspace(this.archives.sizeOf(archive));
      await this.archives.restore(archive, await this.pods.exec(id, unpack, { container: writerOf(pod) }));
    } catch (error) {
      await this.pods.delete(id).catch(() => {});
      throw error;
    }
  }

  private async measure(id: string, chore: string): Promise<number> {
    const answer = await this.run(id, chore);
    if (/^\d{1,15}$/.test(answer)) return Number(answer);
    throw new BerthError("UNAVAILABLE", "The sandbox's pod could not be measured.");
  }

  private async run(id: string, chore: string): Promise<string> {
    return chores.answerOf(await this.pods.exec(id, chore));
  }
}
