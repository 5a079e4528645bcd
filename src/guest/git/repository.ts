import { BerthError } from "../../wire/errors.ts";
import type { Context } from "../context.ts";
import { childEnvironment } from "../processes/environment.ts";
import { streamProgram } from "../processes/programs.ts";

/** Runs git, and feeds what it prints to `take` until that returns true. */
export type Git = (args: string[], take: (chunk: Buffer) => unknown) => Promise<void>;

/**
 * Git for the repository at `cwd`, with all that its config could make it run or write turned off.
 * Diffs must also be asked for with `PLAIN_DIFF`.
 */
export async function openRepository(context: Context, cwd: string, cancel: AbortSignal): Promise<Git> {
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  const signal = AbortSignal.any([cancel, timeout]);
  const settings = Object.entries(SETTINGS);
  const git: Git = async (args, take) => {
    const env = childEnvironment(context.settings, { ...ENVIRONMENT, ...asEnvironment(settings) });
    const { stdout, ended } = await streamProgram("git", ["--no-pager", ...args], { cwd, env, signal });
    for await (const chunk of stdout) if (take(chunk) === true) return;
    const { code, stderr } = await ended;
    if (timeout.aborted) throw new BerthError("TIMEOUT", "git took too long.", { hint: "Narrow it with path or rev." });
    if (code !== 0) throw failure(cancel.aborted ? "The call was cancelled." : stderr, cwd);
  };
  // No switch turns filters off, so each one that is defined is emptied.
  const names: Buffer[] = [];
  await git(["config", "--list", "--name-only", "--null"], (chunk) => names.push(chunk));
  for (const name of new Set(Buffer.concat(names).toString().split("\0"))) {
    if (!/^filter\..*\.(?:clean|smudge|process|required)$/s.test(name)) continue;
    if (name.includes("\ufffd"))
      throw new BerthError("DENIED", "The repository has a filter that cannot be turned off.");
    settings.push([name, ""]);
  }
  return git;
}

/** Looking into a submodule's files would run git under that repository's own config. */
export const PLAIN_DIFF = [
  "--no-ext-diff",
  "--no-textconv",
  "--no-color",
  "--submodule=short",
  "--ignore-submodules=dirty",
];

const TIMEOUT_MS = 50_000;

const SETTINGS = {
  "core.fsmonitor": "",
  "core.hooksPath": "/dev/null",
  "core.quotePath": "false",
  // It would write the index, even with optional locks off.
  "diff.autoRefreshIndex": "false",
  "diff.noprefix": "false",
  "diff.mnemonicPrefix": "false",
  // With it, --skip counts other files' commits.
  "log.follow": "false",
  "log.showSignature": "false",
  "status.submoduleSummary": "false",
  // A mounted repository may belong to another user. The check guards against what is turned off here.
  "safe.directory": "*",
};

const ENVIRONMENT = {
  GIT_OPTIONAL_LOCKS: "0",
  GIT_LITERAL_PATHSPECS: "1",
  // A partial clone would fetch what it lacks, through a command of its own choosing.
  GIT_NO_LAZY_FETCH: "1",
  GIT_ALLOW_PROTOCOL: "",
  LC_ALL: "C",
};

function asEnvironment(settings: [string, string][]): Record<string, string> {
  const pairs = settings.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  return { GIT_CONFIG_COUNT: String(settings.length), ...Object.fromEntries(pairs) };
}

function failure(stderr: string, cwd: string): BerthError {
  const message = stderr
    .replace(/^(?:fatal|error): /gm, "")
    .trim()
    .slice(0, 500);
  if (/not a git repository/i.test(stderr)) {
    return new BerthError("NOT_FOUND", `${cwd} is not in a git repository.`, {
      hint: "Pass the repository's folder as cwd.",
    });
  }
  const missing = /bad revision|unknown revision|bad object|no such|does not exist|invalid object|but not in/i.test(
    stderr,
  );
  return new BerthError(missing ? "NOT_FOUND" : "INVALID_ARGUMENT", message || "git failed.", {
    hint: "Check rev and path with log and status.",
  });
}
