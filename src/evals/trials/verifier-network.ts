import { randomBytes } from "node:crypto";
import { PROXY_URL } from "../../network/ports.ts";
import { allows } from "../../network/rules.ts";
import { formatTarget } from "../../network/target.ts";
import { guestSettings } from "../../sandboxes/containers.ts";
import { BerthError } from "../../wire/errors.ts";
import type { Stage } from "./stage.ts";

export interface NetworkWatch {
  /** For the verifier alone. */
  env: Record<string, string>;
  /** Throws if it could not reach what the task allows: tests that lack what they need say nothing of the agent. */
  check(): void;
}

/**
 * Follows the verifier's failed connections. It alone gets a login for the proxy, so that those of a process that the
 * agent left running do not count.
 */
export function watchNetwork({ sandbox, trial }: Stage): NetworkWatch {
  const own = `verifier:${randomBytes(12).toString("hex")}`;
  let outage: string | undefined;
  let forbidden: string | undefined;
  sandbox.onFailedConnection = ({ target, error, login }) => {
    // An agent's process can use up the sandbox's connections.
    if (!login?.endsWith(` ${btoa(own)}`) || error.code === "BUSY") return;
    if (allows(sandbox.profile, target)) outage ??= error.message;
    else forbidden ??= formatTarget(target);
  };

  const proxies = Object.entries(guestSettings(sandbox.profile).env)
    .filter(([, value]) => value === PROXY_URL)
    .map(([name]) => [name, PROXY_URL.replace("//", `//${own}@`)]);
  return {
    // Otherwise git sends a login only when it is asked for one.
    env: { ...Object.fromEntries(proxies), GIT_HTTP_PROXY_AUTHMETHOD: "basic" },
    check() {
      if (outage)
        throw new BerthError(
          "UNAVAILABLE",
          `The tests did not pass, but the verifier could not reach the network. ${outage}`,
        );
      if (forbidden) trial.notes.push(`The verifier tried to reach ${forbidden}, which the task does not allow.`);
    },
  };
}
