import { dockerNetworkOf } from "../../config/hosts.ts";
import type { Profile } from "../../config/schema.ts";
import { BerthError } from "../../wire/errors.ts";
import { HOME } from "./pod.ts";

/** Throws if a profile asks for something that a restricted pod cannot have. */
export function refuseUnfit({ name, mounts, network, user, workspace }: Profile): void {
  const refuse = (key: string, reason: string, hint: string): never => {
    throw new BerthError("INVALID_ARGUMENT", `profiles.${name}.${key}: on Kubernetes ${reason}.`, { hint });
  };
  if (mounts.length > 0)
    refuse(
      "mounts",
      "a sandbox cannot mount a folder of the host",
      "Remove it, unset BERTH_WORKSPACE, and use `berth cp`.",
    );
  if (dockerNetworkOf(network)) refuse("network", "there is no Docker network", "List the hosts that it may reach.");
  if (!/^[1-9]\d*(:\d+)?$/.test(user))
    refuse("user", "the user is a number, and not root's", "Install packages in an image of your own.");
  if (["/", "/tmp", HOME].includes(workspace.replace(/(.)\/+$/, "$1")))
    refuse("workspace", `the workspace is a volume of its own, and cannot be ${workspace}`, "Use /workspace.");
}
