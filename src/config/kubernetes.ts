import { z } from "zod";
import { duration, size } from "./units.ts";

/** The settings of `runtime: kubernetes`. */
export const kubernetes = z.strictObject({
  /** Where the sandboxes' pods go. */
  namespace: z.string().min(1).default("berth-sandboxes"),
  /** Where the cluster pulls Berth's own images from. */
  images: z.partialRecord(z.enum(["berth/node", "berth/python"]), z.string().min(1)).default({}),
  pull_secrets: z.array(z.string().min(1)).default([]),
  node_selector: z.record(z.string(), z.string()).default({}),
  /** As in a pod's spec. The API server checks how their parts fit. */
  tolerations: z
    .array(
      z
        .strictObject({
          key: z.string(),
          operator: z.enum(["Equal", "Exists"]),
          value: z.string(),
          effect: z.enum(["NoSchedule", "PreferNoSchedule", "NoExecute"]),
          tolerationSeconds: z.int(),
        })
        .partial(),
    )
    .default([]),
  /** What the scheduler sets aside for each pod. Its limits are its profile's. */
  requests: z
    .strictObject({ cpus: z.number().min(0.001).default(0.05), memory: size.default(128 * 2 ** 20) })
    .prefault({}),
  schedule_timeout: duration.default(20),
  start_timeout: duration.default(300),
  /** How long a pod with no gateway keeps its workspace, once its processes are ended. */
  orphan_retention: duration.default(86_400),
  /** A `podPidsLimit` above this counts as none. */
  max_pod_pids: z.int().min(32).max(16_384).default(4096),
  allow_unlimited_pids: z.boolean().default(false),
  allow_open_network: z.boolean().default(false),
});

export type KubernetesSettings = z.infer<typeof kubernetes>;
