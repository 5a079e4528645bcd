import type { KubernetesSettings } from "../../config/kubernetes.ts";
import type { Profile } from "../../config/schema.ts";
import { INSTANCE_LABEL } from "../labels.ts";
import { Cluster } from "./cluster.ts";
import { refuseUnfit } from "./unfit.ts";

/** For `berth doctor`. It makes no pod, so it leaves the probe to the start. */
export async function diagnoseCluster({ namespace }: KubernetesSettings, profiles: Profile[]): Promise<string> {
  profiles.forEach(refuseUnfit);
  const pods = await new Cluster(namespace).pods(INSTANCE_LABEL);
  return `Kubernetes answers, and the namespace ${namespace} holds ${pods.length} of Berth's pods. Network policy, the pid limit and the images are tried only by \`berth serve\``;
}
