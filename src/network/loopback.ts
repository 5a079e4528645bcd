import { dockerNetworkOf } from "../config/hosts.ts";
import type { ToolOutput } from "../wire/output.ts";
import type { Rules } from "./rules.ts";

/** Python tells of its last try, which is at the IPv6 address that a sandbox may lack. */
const REFUSED =
  /connection refused|ECONNREFUSED|cannot assign requested address|failed to connect to (localhost|127\.0\.0\.1)/i;
const SEARCHED = 2000;

/**
 * The notice for a call that failed on a refused connection. With no network interface that was one to the sandbox's
 * own localhost, which the gateway never sees: all that it has to go by is what the program said.
 */
export function loopbackNotice(
  { name, network, ofTask }: Rules,
  { output, stderr, error }: ToolOutput,
): string | undefined {
  if (ofTask || dockerNetworkOf(network)) return undefined;
  const said = [output, stderr, error?.message].filter((text) => typeof text === "string");
  if (!said.some((text) => REFUSED.test(text.slice(-SEARCHED)))) return undefined;
  return `localhost is the sandbox itself. If you meant a port of the gateway's machine, the operator can list localhost:<port> under profiles.${name}.network in berth.yaml.`;
}
