import { existsSync, statfsSync } from "node:fs";

/** Gives a function that tells how many bytes are free on the disks that hold the sandbox's files. */
export function freeBytesMeter(): () => number {
  // In a pod, /tmp and the workspace are volumes, which may lie on another disk than the rest.
  const apart = existsSync("/tmp") && statfsSync("/tmp").blocks !== statfsSync("/").blocks;
  return () => freeOn("/") + (apart ? freeOn("/tmp") : 0);
}

function freeOn(path: string): number {
  const { bfree, bsize } = statfsSync(path);
  return bfree * bsize;
}
