import { type HostRule, type Network, parseHostRule } from "../config/hosts.ts";
import type { Profile } from "../config/schema.ts";
import { BerthError } from "../wire/errors.ts";
import { formatTarget, type Target } from "./target.ts";

/** The part of a profile that says where its sandboxes may connect. */
export type Rules = Pick<Profile, "name" | "network" | "secrets" | "ofTask">;

/** Throws unless the rules allow the target. `exact` says that the operator wrote this very host, and not a pattern. */
export function permit({ name, network, ofTask }: Rules, target: Target): { exact: boolean } {
  const matching = hostRules(network).filter((rule) => covers(rule, target));
  if (matching.length > 0) return { exact: !ofTask && matching.some(({ host }) => host === target.host) };

  const why = Array.isArray(network)
    ? "it is not among the hosts that this sandbox may reach"
    : `this sandbox's network is ${network === "none" ? "none" : "a Docker network, which takes no proxy"}`;
  const variable = name === "default" || name === "node" ? " (or BERTH_NETWORK)" : "";
  const hint = `The operator can list it under profiles.${name}.network in berth.yaml${variable}, or set that to public if the host is on the internet.`;
  throw new BerthError("DENIED", `Berth refused the connection to ${formatTarget(target)}: ${why}.`, {
    hint: ofTask ? "The task sets this." : hint,
  });
}

export function allows({ network }: Pick<Rules, "network">, target: Target): boolean {
  return hostRules(network).some((rule) => covers(rule, target));
}

export function hostRules(network: Network): HostRule[] {
  if (network === "public") return [{ host: "*", port: "*" }];
  return Array.isArray(network) ? network.flatMap((text) => parseHostRule(text) ?? []) : [];
}

function covers(rule: HostRule, { host, port }: Target): boolean {
  const hostFits = rule.host.startsWith("*") ? host.endsWith(rule.host.slice(1)) : host === rule.host;
  return hostFits && (rule.port === undefined ? port === 80 || port === 443 : rule.port === "*" || rule.port === port);
}
