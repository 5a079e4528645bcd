import type { Logger } from "pino";
import type { Environment } from "../config/environment.ts";
import { configPath } from "../config/load.ts";
import type { Config } from "../config/schema.ts";
import type { DataFolder } from "../data/folder.ts";
import { diagnoseEngine, type Finding } from "./docker/diagnose.ts";
import { DockerRuntime } from "./docker/docker-runtime.ts";
import type { Runtime } from "./runtime.ts";

/** The runtime that the configuration names. Kubernetes' client is large, so it is loaded only when chosen. */
export async function openRuntime(
  config: Config,
  environment: Environment,
  folder: DataFolder,
  logger: Logger,
): Promise<Runtime> {
  if (config.runtime === "kubernetes") {
    const { allow_open_network, allow_unlimited_pids } = config.kubernetes;
    if (allow_open_network)
      logger.warn("allow_open_network is set: sandboxes may reach all that a pod can, unrecorded");
    if (allow_unlimited_pids) logger.warn("allow_unlimited_pids is set: one sandbox may use up its node's processes");
    const { KubernetesRuntime } = await import("./kubernetes/kubernetes-runtime.ts");
    return new KubernetesRuntime(config.kubernetes, folder);
  }
  return new DockerRuntime({
    baseImage: environment.baseImage,
    directPipes: config.direct_pipes,
    logger,
    dataDir: folder.path,
    configFile: configPath(environment),
    progress: (line) => process.stderr.write(`${line}\n`),
  });
}

/** For `berth doctor`, which goes on where the configuration cannot be read. */
export async function diagnoseRuntime(
  config: Config | undefined,
  { baseImage }: Environment,
): Promise<string | Finding[]> {
  const profiles = [...(config?.profiles.values() ?? [])];
  if (config?.runtime !== "kubernetes") return diagnoseEngine(profiles, baseImage);
  return (await import("./kubernetes/diagnose.ts")).diagnoseCluster(config.kubernetes, profiles);
}
