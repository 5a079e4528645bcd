import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { KubernetesSettings } from "../../config/kubernetes.ts";
import type { Profile } from "../../config/schema.ts";
import { BerthError } from "../../wire/errors.ts";
import { KIT } from "../../wire/layout.ts";
import { answerOf, runArguments } from "./chores.ts";
import type { Exec } from "./exec.ts";
import { podFor } from "./pod.ts";
import type { Pods } from "./pods.ts";

/** deploy/kubernetes/network-policy.yaml lets pods with this label use this port within the namespace. */
const OPEN_LABEL = "berth.probe";
const PORT = 8819;
/** A network plugin may take a moment to learn of a new pod. */
const ROUNDS = 3;

interface ProbePod {
  id: string;
  address: string;
}

/**
 * Throws unless the cluster is seen to cut a sandbox's pod off from the network, and to limit its processes. No setting
 * tells either, so it tries both, in pods that it makes for this and that dial only each other.
 */
export async function probeCluster(pods: Pods, settings: KubernetesSettings, like: Profile): Promise<void> {
  const checksNetwork = !settings.allow_open_network;
  if (!checksNetwork && settings.allow_unlimited_pids) return;
  const profile = { ...like, image: "berth/node", oci_runtime: undefined, memory: 512 * 2 ** 20 };
  const ids = Array.from({ length: checksNetwork ? 3 : 1 }, () => `probe_${randomBytes(8).toString("hex")}`);
  const launches = ids.map(async (id, index): Promise<ProbePod> => {
    const spec = { id, profile, instance: "probe", tenant: "", ephemeral: true };
    const body = podFor({ ...spec, orphanSeconds: settings.start_timeout + 120 }, settings);
    if (index > 0) Object.assign(body.metadata?.labels ?? {}, { [OPEN_LABEL]: "open" });
    return { id, address: (await pods.launch(id, body)).status?.podIP ?? "" };
  });
  try {
    const [closed, open, control] = await Promise.all(launches);
    if (closed && open && control) await checkNetwork(pods, closed, open, control);
    if (closed && !settings.allow_unlimited_pids) await checkPids(pods, closed, settings.max_pod_pids);
  } finally {
    await Promise.allSettled(launches);
    await Promise.allSettled(ids.map((id) => pods.delete(id)));
  }
}

/** `closed` is made as a sandbox is. That `control` reaches `open` shows that a failure to connect means something. */
async function checkNetwork(pods: Pods, closed: ProbePod, open: ProbePod, control: ProbePod): Promise<void> {
  const listen = async ({ id }: ProbePod): Promise<void> => {
    const code = `net.createServer((socket) => socket.destroy()).listen(${PORT}, () => console.log("up"))`;
    // It ends with its pod.
    await once(await runNode(pods, id, code), "data");
  };
  const reaches = async (from: ProbePod, { address }: ProbePod): Promise<boolean> => {
    if (!address) throw new BerthError("UNAVAILABLE", "A probe's pod has no address.");
    const code = `const say = (word) => () => process.exit(console.log(word));
      setTimeout(say("no"), 1500);
      net.connect(${PORT}, ${JSON.stringify(address)}, say("yes")).on("error", say("no"))`;
    return (await answerOf(await runNode(pods, from.id, code))) === "yes";
  };

  await Promise.all([listen(closed), listen(open)]);
  let fault = "";
  for (let round = 0; round < ROUNDS; round++) {
    await sleep(round * 500);
    const [out, into, works] = await Promise.all([
      reaches(closed, open),
      reaches(control, closed),
      reaches(control, open),
    ]);
    if (!out && !into && works) return;
    fault =
      out || into
        ? `No NetworkPolicy is enforced on sandboxes: a connection ${out ? "out of" : "into"} one went through.`
        : "It cannot be told whether a NetworkPolicy is enforced: two probe pods did not reach each other.";
  }
  throw new BerthError("DENIED", fault, {
    hint: "Apply Berth's network-policy.yaml, with a network plugin that enforces it. To let sandboxes reach all that a pod can, unrecorded, set kubernetes.allow_open_network.",
  });
}

/** Children that have ended count until they are reaped, and take next to no memory. Node reaps none within a loop. */
async function checkPids(pods: Pods, { id }: ProbePod, max: number): Promise<void> {
  const code = `const say = (word) => process.exit(console.log(word));
    for (let count = 0; ; count++) {
      const child = child_process.spawn("${KIT}/bin/sleep", ["0"], { stdio: "ignore", env: {} });
      if (!child.pid) { child.on("error", (error) => say(error.code)); break; }
      if (count === ${max}) say("unlimited");
    }`;
  const answer = await answerOf(await runNode(pods, id, code));
  if (answer === "EAGAIN") return;
  if (answer !== "unlimited") throw new BerthError("UNAVAILABLE", `The probe of the pid limit failed: ${answer}`);
  throw new BerthError("DENIED", `A pod started more than ${max} processes, so one sandbox could stall its node.`, {
    hint: "Set the kubelet's podPidsLimit. To accept a higher one, set kubernetes.max_pod_pids; to accept none, kubernetes.allow_unlimited_pids.",
  });
}

function runNode(pods: Pods, id: string, code: string): Promise<Exec> {
  return pods.exec(id, runArguments, { args: [`${KIT}/bin/node`, "-e", code] });
}
