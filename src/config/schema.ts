import { z } from "zod";
import { kubernetes } from "./kubernetes.ts";
import { network, secrets } from "./network.ts";
import { type Policy, writtenPolicy } from "./policy.ts";
import { addressRanges, oidc, tenants } from "./tenants.ts";
import { duration, size } from "./units.ts";

/** For profiles, tenants and sandboxes. Such a name is safe in a URL and as a file's name. */
export const name = z
  .string()
  .regex(
    /^[a-z0-9][\w.-]{0,62}$/i,
    "a name has up to 63 letters, digits, _, . and -, and starts with a letter or digit",
  );

const toolNames = ["fs", "terminal", "python_exec", "js_exec", "sandbox", "history", "git", "delegate"] as const;

const text = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const containerPath = z.string().startsWith("/", "expected an absolute path");
const pathInside = z
  .string()
  .refine(
    (path) => !/^\/|[*?\0]|(^|\/)\.\.(\/|$)/.test(path) && /[^./]/.test(path),
    "expected a path inside the mount, such as node_modules or config/key.pem, with no wildcard",
  );

const limits = z.strictObject({
  timeout: duration,
  max_timeout: duration,
  wait: duration,
  max_output: z.int().min(1000),
});

const mount = z.strictObject({
  source: z.string().min(1),
  target: containerPath,
  read_only: z.boolean().default(false),
  hide: z.array(pathInside).default([]),
});

const profile = z.strictObject({
  image: z.string().min(1),
  cpus: z.number().min(0.01),
  memory: size.refine((bytes) => bytes >= 64 * 2 ** 20, "a sandbox needs at least 64m"),
  pids: z.int().min(32),
  disk: size,
  user: text,
  workspace: containerPath,
  oci_runtime: z.string().optional(),
  pool: z.int().min(0),
  idle_timeout: duration,
  retention: duration,
  limits,
  env: z.record(z.string().regex(/^[^=\0]+$/), text),
  mounts: z.array(mount),
  /** The names of the folders that history does not keep. */
  history_skip: z.array(z.string().regex(/^[^/*?]+$/, "expected the name of a folder, with no slash or wildcard")),
  network,
  secrets,
  delegate: z.strictObject({ command: z.string().min(1) }),
  tools: z.array(z.enum(toolNames)),
});

/** berth.yaml, in which every key is optional. */
export const configFile = z
  .strictObject({
    runtime: z.enum(["docker", "kubernetes"]).default("docker"),
    kubernetes: kubernetes.prefault({}),
    /** Off, calls always go through the engine. */
    direct_pipes: z.boolean().default(true),
    max_sandboxes: z.int().min(1).default(250),
    /** The sum of the running sandboxes' `memory`. */
    max_memory: size.optional(),
    max_snapshots: z.int().min(0).default(1000),
    audit: z.boolean().default(true),
    audit_retention: duration.default(90 * 86_400),
    /** How long a sandbox runs on with no gateway. */
    orphan_timeout: duration.default(60),
    /** What `idle_timeout` is cut to once a sandbox's MCP session has been ended. */
    ended_session_timeout: duration.default(60),
    /** How long a URL from the sandbox tool's `link` works. */
    link_expiry: duration.default(3600),
    profiles: z
      .record(name, profile.extend({ limits: limits.partial(), policy: writtenPolicy }).partial().nullable())
      .default({}),
    tenants: tenants.default({}),
    /** The peers whose X-Forwarded-For is believed. */
    trusted_proxies: addressRanges.default([]),
    oidc: oidc.optional(),
  })
  .superRefine(({ tenants, profiles }, context) => {
    const claimed = new Set<string>();
    for (const [tenant, settings] of Object.entries(tenants)) {
      const fault = (key: string, message: string): void =>
        context.addIssue({ code: "custom", message, path: ["tenants", tenant, key] });
      for (const wanted of settings?.profiles ?? [])
        if (!["default", "node", ...Object.keys(profiles)].includes(wanted))
          fault("profiles", `there is no profile ${JSON.stringify(wanted)}`);
      for (const value of new Set(settings?.claims)) {
        if (claimed.has(value)) fault("claims", `another tenant has ${JSON.stringify(value)} too`);
        claimed.add(value);
      }
    }
  });

export type ConfigFile = z.infer<typeof configFile>;
export type Mount = z.infer<typeof mount>;

/** Times are in seconds and sizes in bytes. */
export type Profile = z.infer<typeof profile> & {
  name: string;
  policy: Policy;
  /** The gateway's extra authorities, in PEM. */
  certificates?: string;
  /**
   * It comes from an eval's task, and not from the operator. Its image runs as `docker run` would run it, with no file
   * changed and Docker's usual capabilities, and listing a host opens no private address.
   */
  ofTask?: boolean;
};

export type Config = Omit<ConfigFile, "profiles"> & { profiles: Map<string, Profile> };
