import { setTimeout as sleep } from "node:timers/promises";
import type { V1Pod } from "@kubernetes/client-node";
import type { KubernetesSettings } from "../../config/kubernetes.ts";
import { BerthError } from "../../wire/errors.ts";
import { SANDBOX_LABEL } from "../labels.ts";
import type { Cluster } from "./cluster.ts";
import { Exec, type ExecOptions } from "./exec.ts";

/** The kubelet would try again after each of these, but nobody should wait for that. */
const HOPELESS = /^(ErrImage|ImagePullBackOff|InvalidImageName|CreateContainer|RunContainer|CrashLoopBackOff)/;
/** Covers the restart of a kubelet, or of a container after its first few OOM kills. */
const EXEC_PATIENCE_MS = 45_000;

/** The pods of sandboxes, by the sandbox's id. */
export class Pods {
  /** Each sandbox's pod as it was last seen, so that an exec need not look for it first. */
  private readonly seen = new Map<string, V1Pod>();

  constructor(
    private readonly cluster: Cluster,
    private readonly settings: KubernetesSettings,
  ) {}

  /** One that has ended, as by eviction, has lost its volumes and does not count. */
  async find(id: string): Promise<V1Pod | undefined> {
    const pod = (await this.all(id)).find((pod) => !hasEnded(pod));
    if (pod) this.seen.set(id, pod);
    else this.seen.delete(id);
    return pod;
  }

  async get(id: string): Promise<V1Pod> {
    const pod = await this.find(id);
    if (!pod) throw gone();
    return pod;
  }

  /** Makes a pod and waits until it runs, or throws Kubernetes' reason why it does not. */
  async launch(id: string, body: V1Pod): Promise<V1Pod> {
    const { schedule_timeout, start_timeout } = this.settings;
    await this.cluster.create(body);
    const began = Date.now();
    while (true) {
      const seconds = (Date.now() - began) / 1000;
      await sleep(Math.min(100 + seconds * 30, 2000));
      const found = await this.all(id).catch((error) => {
        if (seconds > start_timeout) throw error;
      });
      if (!found) continue;
      const [pod] = found;
      if (!pod) throw notStarted("it was deleted");
      if (isRunning(pod)) {
        this.seen.set(id, pod);
        return pod;
      }
      const reason = failureOf(pod) ?? (seconds > schedule_timeout ? whyUnscheduled(pod) : undefined);
      if (reason) throw notStarted(reason);
      if (seconds > start_timeout)
        throw notStarted((await this.cluster.latestWarning(pod)) ?? `it is still pending after ${start_timeout} s`);
    }
  }

  /** Starts a bash script. Unless the pod is known to be gone, it tries again for a while. */
  async exec(id: string, script: string, options?: ExecOptions): Promise<Exec> {
    const deadline = Date.now() + EXEC_PATIENCE_MS;
    for (let pause = 100; ; pause = Math.min(pause * 2, 2000)) {
      try {
        const pod = this.seen.get(id) ?? (await this.find(id));
        if (!pod) break;
        return await Exec.open(this.cluster, pod, script, options);
      } catch (error) {
        this.seen.delete(id);
        if (Date.now() > deadline || (error as BerthError).code === "DENIED") throw error;
      }
      await sleep(pause);
    }
    throw gone();
  }

  /** The kubelet ends its processes within moments, which nobody waits for. */
  async delete(id: string): Promise<void> {
    this.seen.delete(id);
    await Promise.all((await this.all(id)).map((pod) => this.cluster.delete(pod)));
  }

  private all(id: string): Promise<V1Pod[]> {
    return this.cluster.pods(`${SANDBOX_LABEL}=${id}`);
  }
}

export function hasEnded({ status }: V1Pod): boolean {
  return status?.phase === "Succeeded" || status?.phase === "Failed";
}

function isRunning({ status }: V1Pod): boolean {
  const containers = status?.containerStatuses ?? [];
  return containers.length > 0 && containers.every(({ state }) => state?.running);
}

function failureOf(pod: V1Pod): string | undefined {
  const { initContainerStatuses = [], containerStatuses = [], reason, message, phase } = pod.status ?? {};
  if (hasEnded(pod)) return `${reason ?? phase}: ${message ?? "it has ended"}`;
  const failed = [...initContainerStatuses, ...containerStatuses].find(({ state }) =>
    HOPELESS.test(state?.waiting?.reason ?? ""),
  );
  const cause = failed?.lastState?.terminated ?? failed?.state?.waiting;
  return cause && `${cause.reason}: ${cause.message ?? failed?.state?.waiting?.message}`;
}

function whyUnscheduled({ status }: V1Pod): string | undefined {
  const condition = status?.conditions?.find(({ type, status }) => type === "PodScheduled" && status === "False");
  return condition && `${condition.reason}: ${condition.message}`;
}

function gone(): BerthError {
  return new BerthError("UNAVAILABLE", "The sandbox's pod is gone.");
}

function notStarted(reason: string): BerthError {
  return new BerthError("UNAVAILABLE", `The sandbox's pod did not start. ${reason}`, {
    hint: "Try again later. If it goes on failing, the operator must mend the cluster or the profile.",
  });
}
