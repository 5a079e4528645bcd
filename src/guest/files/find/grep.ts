import { closeSync, openSync, statSync } from "node:fs";
import { BerthError } from "../../../wire/errors.ts";
import { KIT } from "../../../wire/layout.ts";
import type { ToolOutput } from "../../../wire/output.ts";
import { onDisk, resolvePath } from "../../paths.ts";
import { type Exit, streamProgram } from "../../processes/programs.ts";
import { fitItems, leftOut, notices } from "../fit.ts";
import type { Args, Job } from "../job.ts";
import { mustBeFile } from "../source.ts";
import { RipgrepOutput, type Row } from "./ripgrep-output.ts";
import { byCodeUnit, IGNORED_FOLDERS } from "./walk.ts";

/** The pattern runs in ripgrep, so however slow it is, it delays no other call. */
export async function grep(args: Args<"pattern">, job: Job): Promise<ToolOutput> {
  const root = resolvePath(job.context, args.path ?? ".");
  const stats = statSync(onDisk(root));
  const inFolder = stats.isDirectory();
  if (!inFolder) mustBeFile(root, stats);
  const context = Math.min(args.context_lines ?? 0, MAX_CONTEXT);
  const limit = Math.min(args.max_results ?? 100, job.budget);
  const width = Math.min(args.max_line_length ?? 300, Math.ceil(job.budget / (2 * context + 2)));
  // One more shows that there are more; those beyond it may be the last one's context.
  const enough = limit + 1 + context;
  const output = new RipgrepOutput(width);
  const flags = [
    ...matching(args),
    `--context=${context}`,
    `--max-count=${enough}`,
    ...(inFolder ? choosing(args) : []),
  ];
  let [read, found, size] = [0, 0, 0];
  const trouble = await ripgrep(flags, root, inFolder, job, (chunk) => {
    output.write(chunk);
    for (const row of output.rows.slice(read))
      [found, size] = [found + Number(row.column !== undefined), size + row.text.length];
    read = output.rows.length;
    return found >= enough || size > 4 * job.budget;
  });

  const fileOf = (name: string): string => (inFolder ? root.replace(/\/$/, "") + name.slice(1) : root);
  const matches = fitItems(matchesIn(output.rows, context, fileOf), job.budget - 1000, limit);
  matches.sort((a, b) => byCodeUnit(a.file, b.file) || a.line - b.line);
  const truncated = matches.length < found || size > 4 * job.budget;
  const notice = notices(
    truncated && "There are more matches. Narrow the pattern, path or file_pattern, or raise max_results.",
    leftOut("Binary files also match (grep one by its path to see where)", output.binaries.map(fileOf)),
    trouble,
    found === 0 && inFolder && args.file_pattern?.includes("/") && `file_pattern starts at ${root}.`,
    found === 0 && inFolder && !args.include_ignored && "Ignored files were skipped; include_ignored searches them.",
    found === 0 &&
      !args.regex &&
      /\||\.\*|\\[bdsw]|^\^/.test(args.pattern) &&
      "The pattern is literal unless regex is true.",
  );
  return { matches, count: matches.length, truncated: truncated || trouble === TIMED_OUT, notice };
}

const MAX_CONTEXT = 100;
/** Most clients give up on a call after a minute. */
const TIMEOUT_MS = 50_000;
const TIMED_OUT = `The search was stopped after ${TIMEOUT_MS / 1000} s.`;

function matching({ pattern, regex, ignore_case, encoding }: Args<"pattern">): string[] {
  if (pattern.includes("\0")) {
    throw new BerthError("INVALID_ARGUMENT", "A pattern cannot hold a NUL.", { hint: "Write \\x00, with regex." });
  }
  const multiline = pattern.includes("\n") || (regex && /(?<!\\)(?:\\\\)*\\n/.test(pattern));
  const literal = (): string => pattern.replace(/[\\.+*?()|[\]{}^$]/g, "\\$&").replace(/\r?\n/g, "\\r?\\n");
  return [
    ...["--no-config", "--null", "--with-filename", "--line-number", "--column", "--no-context-separator", "--text"],
    ...(regex ? ["--engine=auto", ...(/\r|\\r/.test(pattern) ? [] : ["--crlf"])] : []),
    ...(multiline ? ["--multiline"] : []),
    ...(ignore_case ? ["--ignore-case"] : []),
    ...(encoding ? [`--encoding=${encoding}`] : []),
    "--regexp",
    regex ? pattern : literal(),
  ];
}

function choosing({ file_pattern = "", max_depth, include_ignored }: Args): string[] {
  const glob = file_pattern.replace(/^\.\//, "/").replace(/^\*\*\/(?=[^/]+$)/, "");
  const skipped = include_ignored ? [] : IGNORED_FOLDERS.filter((name) => !glob.includes(`${name}/`));
  // A glob overrides .gitignore, and a type does not, but only a plain name can be a type.
  const wanted = /^!|[/:]/.test(glob) ? [`--glob=${glob}`] : [`--type-add=wanted:${glob}`, "--type=wanted"];
  return [
    ...["--binary", "--hidden", include_ignored ? "--no-ignore" : "--no-require-git"],
    ...(glob ? wanted : []),
    ...skipped.map((name) => `--glob=!${name}/`),
    ...(max_depth ? [`--max-depth=${max_depth}`] : []),
  ];
}

/** Feeds ripgrep's output to `take` until that has enough. Says what, if anything, was not searched. */
async function ripgrep(
  flags: string[],
  root: string,
  inFolder: boolean,
  job: Job,
  take: (chunk: Buffer) => boolean,
): Promise<string | undefined> {
  // A name that is not UTF-8 cannot be passed to a program, but an open file's name in /proc can.
  const fd = openSync(onDisk(root), "r");
  const name = onDisk(root) === root ? root : `/proc/${process.pid}/fd/${fd}`;
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const options = { cwd: inFolder ? name : "/", signal: AbortSignal.any([job.signal, timeout]) };
    const { stdout, ended } = await streamProgram(`${KIT}/bin/rg`, [...flags, "--", inFolder ? "./" : name], options);
    for await (const chunk of stdout) if (take(chunk)) return undefined;
    const exit = await ended;
    job.signal.throwIfAborted();
    return timeout.aborted ? TIMED_OUT : judge(exit);
  } finally {
    closeSync(fd);
  }
}

function judge({ code, signal, stderr }: Exit & { stderr: string }): string | undefined {
  if (signal) {
    throw new BerthError("OUT_OF_MEMORY", `ripgrep was ended by ${signal}, most likely for want of memory.`, {
      hint: "A file may have an enormous line. Narrow path or file_pattern.",
    });
  }
  if (code !== 2 || /No files were searched/.test(stderr)) return undefined;
  const message = stderr.replace(/^rg: /gm, "").trim().slice(0, 500);
  if (/^\.?\//.test(message)) return `Some files were not searched: ${message}`;
  throw new BerthError("INVALID_ARGUMENT", message, {
    hint: "Mend the pattern, or leave out regex to find it as text.",
  });
}

function* matchesIn(rows: Row[], context: number, fileOf: (name: string) => string): Generator<Match> {
  for (const [index, { file, line, column, text }] of rows.entries()) {
    if (column === undefined) continue;
    const near = (from: number, to: number): string[] =>
      rows
        .slice(Math.max(from, 0), to)
        .filter((row) => row.file === file && Math.abs(row.line - line) <= context)
        .map((row) => row.text);
    const around = context > 0 && { before: near(index - context, index), after: near(index + 1, index + 1 + context) };
    yield { file: fileOf(file), line, content: text, ...around };
  }
}

interface Match {
  file: string;
  line: number;
  content: string;
  before?: string[];
  after?: string[];
}
