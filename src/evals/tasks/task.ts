import { isUtf8 } from "node:buffer";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { Network } from "../../config/hosts.ts";
import { BerthError } from "../../wire/errors.ts";
import { digestOf } from "./digest.ts";
import { type Environment, environmentOf, fillIn, networkOf, type Separate, separateOf } from "./environment.ts";
import { type Manifest, parseManifest } from "./manifest.ts";

/** A task that can run. Times are in seconds and sizes in bytes. */
export interface Task {
  name: string;
  folder: string;
  /** Changes when any of its files does. */
  digest: string;
  instruction: string;
  artifacts: Manifest["artifacts"];
  environment: Environment;
  agent: Phase;
  verifier: Phase;
  /** Where the tests run, if not in the agent's sandbox. */
  separate?: Separate;
  /** What whoever runs it should know. */
  warnings: string[];
}

export interface Phase {
  /** Left out, it is the image's. */
  user?: string;
  network: Network;
  env: Record<string, string>;
  timeout: number;
}

export interface LoadOptions {
  ignoreUnknownKeys: boolean;
  /** The agent is the task's own solution. */
  oracle: boolean;
}

/** Throws what stands in the way of running the task in `folder`. */
export async function loadTask(
  name: string,
  folder: string,
  { ignoreUnknownKeys, oracle }: LoadOptions,
): Promise<Task> {
  const { manifest, unknown } = parseManifest(readTextFile(folder, "task.toml"), ignoreUnknownKeys);
  const { agent, verifier, solution, artifacts } = manifest;
  const instruction = withoutCanary(readTextFile(folder, "instruction.md"));
  const warnings = unknown.map((key) => `the key ${key} is not in the format, and has no effect`);
  const environment = await environmentOf(folder, manifest.environment, warnings);
  const separate = await separateOf(folder, manifest, environment, warnings);
  if (!separate?.holdsTests) checkScripts(folder, "tests/test.sh", warnings);
  if (oracle) checkScripts(folder, "solution/solve.sh", warnings);

  const phase = (section: Manifest["agent"], env: Record<string, string>, within: Environment): Phase => ({
    user: section.user,
    network: networkOf(section) ?? within.network,
    env: fillIn(env, warnings),
    timeout: section.timeout_sec,
  });
  return {
    name,
    folder,
    digest: await digestOf(folder, ["task.toml", "instruction.md", "environment", "tests", "solution"]),
    instruction,
    artifacts,
    environment,
    agent: phase(agent, oracle ? solution.env : {}, environment),
    verifier: phase(verifier, verifier.env, separate ?? environment),
    separate,
    warnings,
  };
}

/** Suites open an instruction with a comment that marks it for filters of training data. It is not for the agent. */
function withoutCanary(instruction: string): string {
  return instruction.replace(/^(\s*(<!--.*canary.*-->|#.*canary.*)\r?\n)+\s*/i, "");
}

/** The scripts beside `main` get only a warning, since they may be a test's data. */
function checkScripts(folder: string, main: string, warnings: string[]): void {
  const isUnfit = (path: string): boolean =>
    /^(\xef\xbb\xbf|[^\n]*\r\n)/.test(readPart(folder, path).toString("latin1"));
  const fault = (path: string): string => `${path} has CRLF line ends or a BOM, with which bash cannot run it`;
  if (isUnfit(main)) {
    throw new BerthError("INVALID_ARGUMENT", `${fault(main)}.`, {
      hint: "Save it with LF and no BOM. `* text=auto eol=lf` in .gitattributes keeps git from adding CRLF.",
    });
  }
  for (const entry of readdirSync(join(folder, dirname(main)), { recursive: true, withFileTypes: true })) {
    const path = relative(folder, join(entry.parentPath, entry.name));
    if (entry.isFile() && path.endsWith(".sh") && isUnfit(path)) warnings.push(fault(path));
  }
}

function readTextFile(folder: string, path: string): string {
  const bytes = readPart(folder, path);
  if (isUtf8(bytes) && !bytes.includes(0)) return new TextDecoder().decode(bytes);
  throw new BerthError("INVALID_ARGUMENT", `${path} is not UTF-8 text.`, { hint: "Save it as UTF-8." });
}

function readPart(folder: string, path: string): Buffer {
  if (existsSync(join(folder, path))) return readFileSync(join(folder, path));
  throw new BerthError("NOT_FOUND", `${path} is missing.`);
}
