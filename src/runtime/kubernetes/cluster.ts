import {
  ApiException,
  CoreV1Api,
  createConfiguration,
  KubeConfig,
  type RequestContext,
  ServerConfiguration,
  type V1Pod,
} from "@kubernetes/client-node";
import WebSocket from "ws";
import { BerthError } from "../../wire/errors.ts";

const REQUEST_MS = 10_000;
/** What the client makes up when it finds no configuration. */
const NO_CLUSTER = "http://localhost:8080";

/** All that Berth asks of the API server, in one namespace. deploy/kubernetes/rbac.yaml grants just this. */
export class Cluster {
  private readonly config = new KubeConfig();
  private readonly server: string;
  private readonly api: CoreV1Api;

  constructor(readonly namespace: string) {
    try {
      this.config.loadFromDefault();
    } catch (error) {
      throw new BerthError("UNAVAILABLE", `The kubeconfig cannot be read: ${(error as Error).message}`, {
        hint: "Mend KUBECONFIG or ~/.kube/config.",
      });
    }
    this.server = this.config.getCurrentCluster()?.server.replace(/\/$/, "") ?? NO_CLUSTER;
    if (this.server === NO_CLUSTER) {
      throw new BerthError("UNAVAILABLE", "The runtime is kubernetes, but no cluster is configured.", {
        hint: "Set KUBECONFIG, or run the gateway in a pod with a service account.",
      });
    }
    const pre = async (request: RequestContext): Promise<RequestContext> => {
      request.setSignal(AbortSignal.timeout(REQUEST_MS));
      return request;
    };
    this.api = new CoreV1Api(
      createConfiguration({
        baseServer: new ServerConfiguration(this.server, {}),
        authMethods: { default: this.config },
        promiseMiddleware: [{ pre, post: async (response) => response }],
      }),
    );
  }

  /** Those that are being deleted are left out. */
  async pods(labelSelector: string, limit?: number): Promise<V1Pod[]> {
    const { items } = await this.ask(this.api.listNamespacedPod({ namespace: this.namespace, labelSelector, limit }));
    return items.filter(({ metadata }) => !metadata?.deletionTimestamp);
  }

  create(body: V1Pod): Promise<V1Pod> {
    return this.ask(this.api.createNamespacedPod({ namespace: this.namespace, body }));
  }

  async delete(pod: V1Pod): Promise<void> {
    const deletion = this.api.deleteNamespacedPod({ namespace: this.namespace, name: nameOf(pod) });
    await this.ask(deletion.catch((error) => (error.code === 404 ? undefined : Promise.reject(error))));
  }

  async latestWarning(pod: V1Pod): Promise<string | undefined> {
    const fieldSelector = `involvedObject.name=${nameOf(pod)},type=Warning`;
    const { items } = await this.ask(this.api.listNamespacedEvent({ namespace: this.namespace, fieldSelector }));
    return items.map(({ reason, message }) => `${reason}: ${message}`).at(-1);
  }

  /** A socket that is still connecting. The client's own `Exec` would hide its backpressure. */
  async dialExec(pod: V1Pod, container: string, command: string[]): Promise<WebSocket> {
    const query = new URLSearchParams({ container, stdin: "true", stdout: "true", stderr: "true" });
    for (const word of command) query.append("command", word);
    const options = { perMessageDeflate: false, handshakeTimeout: REQUEST_MS };
    await this.config.applyToHTTPSOptions(options);
    const url = `${this.server}/api/v1/namespaces/${this.namespace}/pods/${nameOf(pod)}/exec?${query}`;
    return new WebSocket(url, "v4.channel.k8s.io", options);
  }

  private async ask<T>(work: Promise<T>): Promise<T> {
    try {
      return await work;
    } catch (error) {
      if (error instanceof ApiException) throw refusal(error.body);
      throw new BerthError("UNAVAILABLE", `No Kubernetes API answers at ${this.server}: ${(error as Error).message}`);
    }
  }
}

function nameOf(pod: V1Pod): string {
  return pod.metadata?.name ?? "";
}

export function refusal(body: unknown): BerthError {
  return new BerthError("UNAVAILABLE", `Kubernetes refused: ${statusOf(body).message}`);
}

/** `body` is a Status, or that as JSON, unless it was cut short or a proxy on the way has answered. */
export function statusOf(body: unknown): { status?: string; message: string } {
  const whole = String(body).slice(0, 1000);
  try {
    const { status, message = whole } = typeof body === "string" ? JSON.parse(body) : body;
    return { status, message };
  } catch {
    return { message: whole };
  }
}
