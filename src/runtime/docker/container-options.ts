import type Docker from "dockerode";
import { dockerNetworkOf } from "../../config/hosts.ts";
import { initCommand, initCommandWith } from "../init.ts";
import { INSTANCE_LABEL, SANDBOX_LABEL } from "../labels.ts";
import type { ContainerSpec } from "../runtime.ts";

export const SNAPSHOT_REPOSITORY = "berth/snapshot";

/** What apt-get and dpkg need in order to unpack files with their owners and modes, and to run and end helpers as others. */
const ROOT_CAPABILITIES = ["CHOWN", "DAC_OVERRIDE", "FOWNER", "SETGID", "SETUID", "FSETID", "KILL"];

/** gVisor spends several of the host's tasks on each process, and crashes when it is refused one. */
const GVISOR_TASKS = 4;

const MARGIN = 2 * 2 ** 20;

export function containerName(id: string): string {
  return `berth-${id}`;
}

/** What was found out, or made, for one container. */
export interface Setting extends Pick<Docker.HostConfig, "Mounts" | "VolumesFrom"> {
  image: string;
  user: string;
  /** How many the engine has. */
  cores: number;
}

/** A hardened, limited container, with no network unless its profile names one. */
export function containerOptions(spec: ContainerSpec, setting: Setting): Docker.ContainerCreateOptions {
  const { profile } = spec;
  const { image, user, cores, ...volumes } = setting;
  // Only a profile that asks for root gets capabilities: one that follows a mount's owner to uid 0 does not.
  const root = /^(root|0)(:|$)/.test(profile.user);
  // The kernel itself then stops any one file just past the limit, however fast it grows. A mount's files have no limit.
  const fileSize = profile.mounts.every(({ read_only }) => read_only) ? [ulimit("fsize", profile.disk + MARGIN)] : [];
  return {
    name: containerName(spec.id),
    Image: spec.snapshot ? `${SNAPSHOT_REPOSITORY}:${spec.snapshot}` : image,
    Entrypoint: spec.first ? initCommandWith(spec.orphanSeconds, spec.first) : initCommand(spec.orphanSeconds),
    OpenStdin: spec.first !== undefined,
    Cmd: [],
    User: user.replace(/^root(?=:|$)/, "0"),
    Hostname: "sandbox",
    // As in a fitted image: a library of the image's would be loaded into the kit's programs.
    Env: profile.ofTask ? ["LD_PRELOAD="] : undefined,
    // It has its own loopback all the same, and starts for a third less work. Its /etc/hosts is empty until root fills it.
    NetworkDisabled: profile.ofTask,
    WorkingDir: profile.workspace,
    Labels: { [INSTANCE_LABEL]: spec.instance, [SANDBOX_LABEL]: spec.id },
    Healthcheck: { Test: ["NONE"] },
    StopSignal: "SIGKILL",
    HostConfig: {
      AutoRemove: spec.ephemeral,
      NetworkMode: dockerNetworkOf(profile.network) ?? "none",
      ExtraHosts: ["sandbox:127.0.0.1"],
      ReadonlyRootfs: profile.policy.read_only,
      // The guest keeps long outputs and its spare shell here, and most programs need a scratch folder.
      Tmpfs: profile.policy.read_only ? { "/tmp": `exec,mode=1777,size=${Math.floor(profile.memory / 4)}` } : undefined,
      ...(!profile.ofTask && {
        CapDrop: ["ALL"],
        CapAdd: root ? ROOT_CAPABILITIES : [],
        SecurityOpt: ["no-new-privileges"],
      }),
      Memory: profile.memory,
      MemorySwap: profile.memory,
      NanoCpus: Math.round(Math.min(profile.cpus, cores) * 1e9),
      PidsLimit: profile.pids * (profile.oci_runtime?.includes("runsc") ? GVISOR_TASKS : 1),
      Runtime: profile.oci_runtime,
      LogConfig: { Type: "none", Config: {} },
      Ulimits: [ulimit("core", 0), ...fileSize],
      ...volumes,
    },
  };
}

function ulimit(Name: string, value: number): Docker.Ulimit {
  return { Name, Soft: value, Hard: value };
}
