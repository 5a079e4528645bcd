import { existsSync } from "node:fs";

/** A file of the sandbox's cgroup, by its names in v2 and in v1. Some runtimes show no cgroup. */
export function cgroupFile(...names: string[]): string | undefined {
  return names.map((name) => `/sys/fs/cgroup/${name}`).find(existsSync);
}
