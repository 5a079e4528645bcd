import type { V1Container, V1Pod, V1VolumeMount } from "@kubernetes/client-node";
import type { KubernetesSettings } from "../../config/kubernetes.ts";
import type { Profile } from "../../config/schema.ts";
import { KIT } from "../../wire/layout.ts";
import { initCommand } from "../init.ts";
import { INSTANCE_LABEL, SANDBOX_LABEL } from "../labels.ts";
import type { ContainerSpec } from "../runtime.ts";

export const CONTAINER = "sandbox";
export const EPHEMERAL_LABEL = "berth.ephemeral";
const FILLER = "filler";
const DISK_ANNOTATION = "berth.disk";
export const HOME = "/home/sandbox";

/** Room for the kit, and for what a sandbox writes before the gateway has measured it. */
const SPARE_DISK = 512 * 2 ** 20;

/** A sandbox's pod. It meets the restricted Pod Security Standard. */
export function podFor(spec: ContainerSpec, settings: KubernetesSettings): V1Pod {
  const { id, profile, ephemeral } = spec;
  const [uid = 0, gid = uid] = profile.user.split(":").map(Number);
  const own = profile.image === "berth/python" || profile.image === "berth/node" ? profile.image : undefined;
  // These outlive the container, which one OOM kill ends as a whole on cgroup v2.
  const folders = { workspace: profile.workspace, tmp: "/tmp", ...(!own && { home: HOME, kit: KIT }) };
  const { read_only } = profile.policy;
  const mounts = (writable: string[]): V1VolumeMount[] =>
    Object.entries(folders).map(([name, mountPath]) => ({ name, mountPath, readOnly: !writable.includes(name) }));
  const confined = {
    resources: resources(profile, settings),
    securityContext: { ...RESTRICTED, readOnlyRootFilesystem: read_only },
  };
  const sandbox: V1Container = {
    name: CONTAINER,
    ...(own ? ownImage(own, settings) : { image: profile.image, env: FOREIGN_ENV }),
    ...confined,
    command: initCommand(spec.orphanSeconds, ephemeral ? ["exit 0"] : linger(spec, settings)),
    workingDir: profile.workspace,
    volumeMounts: mounts(read_only ? ["tmp"] : ["workspace", "tmp", "home"]),
  };
  // A read-only workspace is filled from a second container, which the sandbox cannot reach and which soon ends.
  const filler: V1Container = {
    ...sandbox,
    name: FILLER,
    command: initCommand(spec.orphanSeconds, ["exit 0"]),
    volumeMounts: mounts(["workspace"]),
  };
  const copyKit: V1Container = {
    name: "kit",
    ...ownImage("berth/node", settings),
    ...confined,
    command: ["cp", "-R", `${KIT}/.`, "/kit"],
    volumeMounts: [{ name: "kit", mountPath: "/kit" }],
  };
  return {
    metadata: {
      // Each pod of a sandbox has a name of its own, so none has to wait for the last one to go.
      generateName: `berth-${id.replace("_", "-")}-`,
      labels: { [INSTANCE_LABEL]: spec.instance, [SANDBOX_LABEL]: id, [EPHEMERAL_LABEL]: String(ephemeral) },
      annotations: { [DISK_ANNOTATION]: String(profile.disk) },
    },
    spec: {
      containers: read_only && spec.snapshot ? [sandbox, filler] : [sandbox],
      initContainers: own ? [] : [copyKit],
      volumes: Object.keys(folders).map((name) => ({ name, emptyDir: {} })),
      restartPolicy: "OnFailure",
      terminationGracePeriodSeconds: 1,
      securityContext: {
        runAsUser: uid,
        runAsGroup: gid,
        runAsNonRoot: true,
        seccompProfile: { type: "RuntimeDefault" },
      },
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      hostname: "sandbox",
      // The gateway resolves names. A program that asks by itself then fails at once, and not after a timeout.
      dnsPolicy: "None",
      dnsConfig: { nameservers: ["127.0.0.1"] },
      runtimeClassName: profile.oci_runtime,
      nodeSelector: settings.node_selector,
      tolerations: settings.tolerations,
      imagePullSecrets: settings.pull_secrets.map((name) => ({ name })),
    },
  };
}

export function diskOf(pod: V1Pod): number {
  return Number(pod.metadata?.annotations?.[DISK_ANNOTATION]);
}

/** The container that can write to the workspace of a pod made from a snapshot. */
export function writerOf(pod: V1Pod): string {
  return pod.spec?.containers.some(({ name }) => name === FILLER) ? FILLER : CONTAINER;
}

/** Whether its image is not one of Berth's. */
export function isForeign(pod: V1Pod): boolean {
  return Boolean(pod.spec?.initContainers?.length);
}

/** The kubelet evicts a pod whose files take more. The gateway holds it to `disk` long before. */
export function diskCeiling(disk: number): number {
  return 2 * disk + SPARE_DISK;
}

const RESTRICTED = { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } };

/** A library of the image's would be loaded into the kit's programs, which have another libc. */
const FOREIGN_ENV = Object.entries({ HOME, USER: "sandbox", LD_PRELOAD: "" }).map(([name, value]) => ({ name, value }));

/** On a public registry these names are not ours, so an image with no address must be on the node already. */
function ownImage(name: "berth/node" | "berth/python", { images }: KubernetesSettings): Partial<V1Container> {
  return images[name] ? { image: images[name] } : { image: name, imagePullPolicy: "Never" };
}

function resources({ cpus, memory, disk }: Profile, { requests }: KubernetesSettings): V1Container["resources"] {
  const amounts = (cores: number, bytes: number, storage: number): Record<string, string> => ({
    cpu: `${Math.round(cores * 1000)}m`,
    memory: String(bytes),
    "ephemeral-storage": String(storage),
  });
  return {
    requests: amounts(Math.min(cpus, requests.cpus), Math.min(memory, requests.memory), SPARE_DISK / 4),
    limits: amounts(cpus, memory, diskCeiling(disk)),
  };
}

/** A pod that ends loses its workspace. So one with no gateway ends only its processes, and waits if it has files. */
function linger({ orphanSeconds }: ContainerSpec, { orphan_retention }: KubernetesSettings): string[] {
  return [
    "shopt -s dotglob nullglob",
    "while kill -KILL -1; files=(*); [[ $files ]]; do",
    "  trap 'back=1' USR1",
    `  for ((back = 0, left = ${Math.ceil(orphan_retention)}; !back; left--)); do ((left)) || exit 0; read -r -t 1 -u 3; done`,
    "  trap 'quiet=0' USR1",
    `  wait_for_silence ${Math.ceil(orphanSeconds)}`,
    "done",
    "exit 0",
  ];
}
