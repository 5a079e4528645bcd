import { parse, TomlError } from "smol-toml";
import { z } from "zod";
import { parseHostRule } from "../../config/hosts.ts";
import { size } from "../../config/units.ts";
import { BerthError } from "../../wire/errors.ts";

/** Reads a task.toml in Harbor's format. With `lenient`, it passes over keys that the format lacks, and names them. */
export function parseManifest(text: string, lenient: boolean): { manifest: Manifest; unknown: string[] } {
  const written = parseToml(text);
  const unknown = keysOutside(written);
  const { data, error } = schema.safeParse(written);
  const faults = (error?.issues ?? []).map(({ path, message }) => `${path.join(".")}: ${message}`);
  if (!lenient) faults.push(...unknown.map((key) => `${key}: unknown key`));
  if (data && faults.length === 0) return { manifest: data, unknown };
  throw new BerthError("INVALID_ARGUMENT", `task.toml: ${faults.join("; ")}.`, {
    hint: data && "With --ignore-unknown-keys the task runs without them, as it does in Harbor.",
  });
}

export type Manifest = z.infer<typeof schema>;

/** A timer holds no more. */
const MAX_SECONDS = 2_000_000;

/** The format takes a number in quotes too. */
const number = z.preprocess(
  (value) => (typeof value === "string" && /^\s*\d+(\.\d+)?\s*$/.test(value) ? Number(value) : value),
  z.number({ error: ({ input }) => `expected a number, not ${JSON.stringify(input)}` }).min(0),
);
const positive = number.refine((value) => value > 0, "expected more than 0");
const seconds = positive.transform((value) => Math.min(value, MAX_SECONDS));
const megabytes = positive.transform((value) => Math.round(value * 2 ** 20));
const withUnit = z
  .unknown()
  .refine((value) => /[a-z]\s*$/i.test(String(value)), 'expected a size with its unit, such as "2G"')
  .pipe(size);
const word = z.union([z.string().trim().min(1), z.int().transform(String)], "expected text");
const env = z
  .record(
    z.string().regex(/^[^=\0]+$/),
    z.union([z.string(), z.int(), z.boolean()], "expected text in quotes").transform(String),
  )
  .default({});

/** It tells about the task, and has no bearing on a trial. */
const description = z.unknown().optional();

/** A key whose feature Berth lacks. It may be there only to say that the task does without. */
function unsupported(feature: string, harmless: unknown[] = []): z.ZodOptional<z.ZodUnknown> {
  const idle = [...harmless, 0, [], {}].map((value) => JSON.stringify(value));
  return z
    .unknown()
    .refine((value) => idle.includes(JSON.stringify(value)?.toLowerCase()), `Berth does not support ${feature}`)
    .optional();
}

/** The format's hosts have no ports, and so allow any. */
const host = z
  .string()
  .trim()
  .refine((text) => !/\/\d+$/.test(text), { error: "Berth does not support address ranges", abort: true })
  .transform((text) => `${text.includes(":") ? `[${text}]` : text}:*`)
  .refine(parseHostRule, "expected a host such as example.org or *.example.org, with no scheme or port");

const network = {
  network_mode: z.enum(["public", "no-network", "allowlist"]).optional(),
  allowed_hosts: z.array(host).optional(),
};

const healthcheck = z.object({
  command: z.string(),
  interval_sec: number.default(5),
  timeout_sec: seconds.default(30),
  start_period_sec: number.default(0),
  start_interval_sec: number.default(5),
  retries: number.default(3),
});

const environment = z.object({
  ...network,
  allow_internet: z.boolean().optional(),
  build_timeout_sec: seconds.default(600),
  docker_image: word.optional(),
  workdir: z.string().trim().startsWith("/", "expected an absolute path").optional(),
  cpus: positive.optional(),
  memory_mb: megabytes.optional(),
  memory: withUnit.optional(),
  storage_mb: megabytes.optional(),
  storage: withUnit.optional(),
  env,
  healthcheck: healthcheck.optional(),
  os: unsupported("systems other than Linux", ["linux"]),
  gpus: unsupported("GPUs"),
  // It counts only with `gpus`.
  gpu_types: description,
  tpu: unsupported("TPUs"),
  mcp_servers: unsupported("a task's own MCP servers"),
  skills_dir: unsupported("skills"),
});

const sections = {
  environment,
  agent: z.object({ ...network, timeout_sec: seconds.default(3600), user: word.optional() }),
  verifier: z.object({
    ...network,
    timeout_sec: seconds.default(600),
    user: word.optional(),
    env,
    environment_mode: z.enum(["shared", "separate"]).optional(),
    environment: environment.optional(),
    collect: unsupported("collect hooks"),
  }),
  solution: z.object({ env }),
};

const artifact = z.object({
  source: z.string().min(1),
  destination: z.string().optional(),
  exclude: unsupported("leaving out part of an artifact"),
  service: unsupported("several containers", ["main"]),
});

const top = z.object({
  version: description,
  schema_version: description,
  source: description,
  task: description,
  metadata: description,
  environment: sections.environment.prefault({}),
  agent: sections.agent.prefault({}),
  verifier: sections.verifier.prefault({}),
  solution: sections.solution.prefault({}),
  artifacts: z
    .array(z.preprocess((value) => (typeof value === "string" ? { source: value } : value), artifact))
    .default([]),
  steps: unsupported("tasks of several steps"),
  multi_step_reward_strategy: description,
  agents: unsupported("several agents"),
});

const schema = top.superRefine((manifest, context) => {
  const fault = (path: string[], message: string): void => context.addIssue({ code: "custom", path, message });
  const { agent, verifier } = manifest;
  const environments = { environment: manifest.environment, "verifier.environment": verifier.environment };
  for (const [name, section] of Object.entries({ ...environments, agent, verifier })) {
    if (section?.allowed_hosts?.length && section.network_mode !== "allowlist")
      fault([name, "allowed_hosts"], 'needs network_mode = "allowlist"');
  }
  for (const [name, section] of Object.entries(environments)) {
    for (const key of ["memory", "storage"] as const) {
      const [old, current] = [section?.[key], section?.[`${key}_mb`]];
      if (old && current && old !== current) fault([name, key], `disagrees with ${key}_mb`);
    }
  }
  if (verifier.environment && verifier.environment_mode === "shared")
    fault(["verifier", "environment"], 'needs environment_mode = "separate"');
});

function keysOutside(written: Record<string, unknown>): string[] {
  const outside = (table: unknown, { shape }: z.ZodObject, prefix: string): string[] =>
    Object.keys(typeof table === "object" ? (table ?? {}) : {}).flatMap((key) =>
      Object.hasOwn(shape, key) ? [] : prefix + key,
    );
  const separate = Object(written.verifier).environment;
  return [
    ...outside(written, top, ""),
    ...Object.entries(sections).flatMap(([name, section]) => outside(written[name], section, `${name}.`)),
    ...[written.artifacts].flat().flatMap((table, index) => outside(table, artifact, `artifacts.${index}.`)),
    ...outside(separate, environment, "verifier.environment."),
    ...outside(Object(separate).healthcheck, healthcheck, "verifier.environment.healthcheck."),
    ...outside(Object(written.environment).healthcheck, healthcheck, "environment.healthcheck."),
  ];
}

function parseToml(text: string): Record<string, unknown> {
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const reason = error.message.split("\n")[0]?.replace("Invalid TOML document: ", "");
    // A space that is not one, as pasted from a page, would look right.
    const spell = (space: string): string => `<U+${space.charCodeAt(0).toString(16).padStart(4, "0").toUpperCase()}>`;
    const line = JSON.stringify((text.split(/\r?\n/)[error.line - 1] ?? "").slice(0, 80)).replace(
      /[^\S ]|\p{Cf}/gu,
      spell,
    );
    throw new BerthError("SYNTAX_ERROR", `task.toml, line ${error.line}, is not valid TOML (${reason}): ${line}`);
  }
}
