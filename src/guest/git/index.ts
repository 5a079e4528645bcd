import { existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import type { GitArgs } from "../../wire/args/git.ts";
import { BerthError } from "../../wire/errors.ts";
import type { ToolOutput } from "../../wire/output.ts";
import { createPace } from "../../wire/pace.ts";
import type { Context, Handler } from "../context.ts";
import { fitItems } from "../files/fit.ts";
import { read } from "../files/read/read.ts";
import { Capture } from "../output/capture.ts";
import { onDisk, realEntry, resolvePath } from "../paths.ts";
import { readBlame, readCommits, readStatus } from "./records.ts";
import { type Git, openRepository, PLAIN_DIFF } from "./repository.ts";

/** The `git` tool. */
export function createGit(context: Context): Handler<GitArgs> {
  return async (args, { signal }) => {
    if (args.rev?.startsWith("-")) {
      throw new BerthError("INVALID_ARGUMENT", "rev cannot start with a dash.", { hint: "For options, use terminal." });
    }
    const base = resolvePath(context, args.cwd ?? ".");
    const file = args.path && resolvePath({ ...context, settings: { ...context.settings, cwd: base } }, args.path);
    if (file && typeof onDisk(file) !== "string") {
      throw new BerthError("INVALID_ARGUMENT", "git cannot be given a name that is not UTF-8.", {
        hint: "Name its folder.",
      });
    }
    // With no cwd, the repository meant is the one that holds the path.
    const git = await openRepository(context, file && !args.cwd ? nearestFolder(file) : base, signal);
    const revs = args.rev ? [args.rev] : [];
    const paths = file ? ["--", realEntry(file)] : ["--"];
    const budget = context.settings.limits.max_output;
    return actions[args.action]({ ...args, git, file, revs, paths, budget, context, signal });
  };
}

interface Query extends GitArgs {
  git: Git;
  file?: string;
  /** `rev` and `path`, as git's arguments. */
  revs: string[];
  paths: string[];
  budget: number;
  context: Context;
  signal: AbortSignal;
}

const actions: Record<GitArgs["action"], (query: Query) => Promise<ToolOutput>> = {
  status,
  log,
  diff,
  show,
  blame,
  review,
};

async function status({ git, paths, budget }: Query): Promise<ToolOutput> {
  const { files: all, cut, ...branch } = await readStatus(git, paths, 4 * budget);
  const files = fitItems(all, budget);
  const more = (cut || files.length < all.length) && {
    truncated: true,
    notice: "There are more. Narrow it with path.",
  };
  return { ...branch, clean: all.length === 0, files, ...more };
}

async function log({ git, revs, paths, budget, limit = 20, offset = 1 }: Query): Promise<ToolOutput> {
  // Without the first two, a repository with no commit yet is an error.
  const start = revs.length > 0 ? revs : ["--ignore-missing", "HEAD"];
  const selection = [`--skip=${offset - 1}`, `--max-count=${Math.min(limit, budget) + 1}`, ...start, ...paths];
  const all = await readCommits(git, selection, 8 * budget);
  const commits = fitItems(all, budget, limit);
  return { commits, ...following(offset, commits, all) };
}

async function diff({ git, revs, paths, budget, staged }: Query): Promise<ToolOutput> {
  // Outside a repository, git diff would take its arguments for two files to compare.
  await git(["rev-parse", "--git-dir"], () => {});
  const { output, ...cut } = await text(
    git,
    ["diff", ...PLAIN_DIFF, ...(staged ? ["--cached"] : []), ...revs, ...paths],
    budget,
  );
  return { diff: output, ...cut };
}

function show({ git, rev = "HEAD", paths, budget }: Query): Promise<ToolOutput> {
  return text(git, ["show", ...PLAIN_DIFF, "--format=medium", "--date=iso-strict", rev || "HEAD", ...paths], budget);
}

async function blame({ git, revs, paths, budget, limit = Infinity, offset = 1 }: Query): Promise<ToolOutput> {
  const range = offset > 1 || limit < Infinity ? [`-L${offset},+${Math.min(limit, budget) + 1}`] : [];
  const all = await readBlame(git, [...range, ...revs, ...paths], 16 * budget);
  const lines = fitItems(all, budget, limit);
  return { lines, ...following(offset, lines, all) };
}

async function review(query: Query): Promise<ToolOutput> {
  const { context, signal, budget, file = "", rev, staged } = query;
  const { commits } = await log({ ...query, revs: [], limit: query.limit ?? 5, budget: budget / 5 });
  const hasCommits = (commits as unknown[]).length > 0;
  // All that is not committed, whether staged or not.
  const revs = rev || staged ? query.revs : [hasCommits ? "HEAD" : await committed(query.git)];
  const changes = await diff({ ...query, revs, budget: Math.floor(budget * 0.4) });
  if (!existsSync(file) && (changes.diff || hasCommits)) return { path: file, commits, ...changes };
  const left = budget - JSON.stringify(commits).length - String(changes.diff).length;
  const page = await read({ action: "read", path: file }, { context, signal, budget: left, pace: createPace(signal) });
  return { ...page, commits, ...changes };
}

/** HEAD or, before the first commit, the empty tree. */
async function committed(git: Git): Promise<string> {
  const hashFrom = async (...args: string[]): Promise<string> => String((await text(git, args, 100)).output).trim();
  return (
    (await hashFrom("rev-list", "-1", "--ignore-missing", "HEAD")) || hashFrom("hash-object", "-t", "tree", "/dev/null")
  );
}

async function text(git: Git, args: string[], budget: number): Promise<ToolOutput> {
  const capture = new Capture(budget);
  try {
    await git(args, (chunk) => capture.write(chunk));
  } catch (error) {
    capture.take();
    throw error;
  }
  return capture.take({ last: true });
}

function following(offset: number, shown: unknown[], all: unknown[]): ToolOutput {
  return shown.length < all.length ? { has_more: true, next_offset: offset + shown.length } : { has_more: false };
}

function nearestFolder(path: string): string {
  return existsSync(path) && statSync(path).isDirectory() ? path : nearestFolder(dirname(path));
}
