import { dockerNetworkOf } from "../config/hosts.ts";
import type { Profile } from "../config/schema.ts";
import { BerthError } from "../wire/errors.ts";
import type { SandboxRecord } from "./records.ts";

/** What a profile's containers can reach and write to, which is fixed when each is made. Undefined for the usual. */
export function reachOf({ mounts, network, policy }: Profile): string | undefined {
  const docker = dockerNetworkOf(network);
  const { read_only } = policy;
  const folders = mounts.map((mount) => [mount.source, mount.target, mount.read_only, mount.hide]);
  return folders.length > 0 || docker || read_only ? JSON.stringify({ folders, docker, read_only }) : undefined;
}

/** A sandbox must not keep a folder that the operator took away, nor seem to have one that was added since. */
export function checkReach(record: SandboxRecord, profile: Profile): void {
  if (record.state === "new" || record.reach === reachOf(profile)) return;
  const name = record.name ?? record.id;
  throw new BerthError(
    "CONFLICT",
    `Sandbox ${name} was made when its profile had other mounts (such as BERTH_WORKSPACE), Docker network or read_only.`,
    { hint: `Pass sandbox: "new", or destroy it (\`berth rm ${name}\`). With the old setting back, it works again.` },
  );
}
