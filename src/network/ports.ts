import { dockerNetworkOf } from "../config/hosts.ts";
import type { Secret } from "../config/network.ts";
import type { Profile } from "../config/schema.ts";
import { CERTIFICATES } from "../wire/layout.ts";
import type { GuestSettings } from "../wire/settings.ts";
import { hostRules, type Rules } from "./rules.ts";
import type { Target } from "./target.ts";

/** Out of the way of common servers, and below the ports that Linux hands out. The secrets' ports follow it. */
const PROXY_PORT = 28_818;
export const PROXY_URL = localUrl(PROXY_PORT);
const OWN_HOSTS = ["localhost", "127.0.0.1", "::1"];
const CERTIFICATE_VARIABLES = [
  "SSL_CERT_FILE",
  "CURL_CA_BUNDLE",
  "GIT_SSL_CAINFO",
  "REQUESTS_CA_BUNDLE",
  "PIP_CERT",
  "NODE_EXTRA_CA_CERTS",
];

export type Service = "proxy" | { secret: Secret } | { target: Target };

/**
 * The ports on a sandbox's loopback that lead to the gateway, and what answers at each. Programs take no proxy to
 * localhost, so a listed `localhost:5432` is that same port in the sandbox.
 */
export function servicesOf({ network, secrets }: Rules): Map<number, Service> {
  const services = new Map<number, Service>();
  for (const { host, port } of hostRules(network))
    if (OWN_HOSTS.includes(host) && typeof port === "number") services.set(port, { target: { host, port } });
  for (const [index, secret] of secrets.entries()) services.set(secretPort(index), { secret });
  return services.set(PROXY_PORT, "proxy");
}

/** What the guest listens on, and the variables that lead its programs there. */
export function tunnelSettings(profile: Profile): Pick<GuestSettings, "env" | "tunnel"> {
  const { network, secrets } = profile;
  const certificates = hostRules(network).length > 0 ? profile.certificates : undefined;
  return {
    tunnel: { ports: [...servicesOf(profile).keys()], certificates },
    env: {
      ...(!dockerNetworkOf(network) && proxyVariables()),
      ...(certificates && Object.fromEntries(CERTIFICATE_VARIABLES.map((name) => [name, CERTIFICATES]))),
      ...Object.fromEntries(secrets.map(({ url_env }, index) => [url_env, localUrl(secretPort(index))])),
    },
  };
}

function proxyVariables(): Record<string, string> {
  const direct = [...OWN_HOSTS, "[::1]", ".localhost", "0.0.0.0", "sandbox"].join(",");
  // Programs disagree on the case: curl and apt read only `http_proxy`.
  const lower = Object.entries({ http_proxy: PROXY_URL, https_proxy: PROXY_URL, no_proxy: direct });
  const upper = lower.map(([name, value]) => [name.toUpperCase(), value]);
  return { ...Object.fromEntries([...lower, ...upper]), NODE_USE_ENV_PROXY: "1" };
}

function secretPort(index: number): number {
  return PROXY_PORT + 1 + index;
}

function localUrl(port: number): string {
  return `http://127.0.0.1:${port}`;
}
