import { lstatSync } from "node:fs";
import { BerthError } from "../../../wire/errors.ts";
import type { ToolOutput } from "../../../wire/output.ts";
import { onDisk, resolvePath } from "../../paths.ts";
import { fitItems, leftOut, notices, paging, skippedBy } from "../fit.ts";
import type { Args, Job } from "../job.ts";
import { globMatcher, isGlob } from "./glob.ts";
import { type Entry, IGNORED_FOLDERS, walk } from "./walk.ts";

export async function search(args: Args<"pattern">, job: Job): Promise<ToolOutput> {
  const found: string[] = [];
  const notice = await findByName(args.pattern, args, job, ({ path }) => found.push(path));
  found.sort();
  if (args.sort === "modified") {
    const times = new Map<string, number>();
    for (const path of found) {
      times.set(path, lstatSync(onDisk(path), { throwIfNoEntry: false })?.mtimeMs ?? 0);
      await job.pace();
    }
    found.sort((a, b) => (times.get(b) ?? 0) - (times.get(a) ?? 0));
  }
  const skipped = skippedBy(args.offset);
  const matches = fitItems(found.slice(skipped), job.budget, args.max_results ?? 200);
  const page = paging(skipped, matches.length, found.length);
  return { matches, count: matches.length, ...page, notice: notices(page.notice, notice) };
}

/** Reports each entry that a glob matches, or whose name holds `pattern`. Gives a notice of where it did not look. */
export async function findByName(
  pattern: string,
  { path = ".", max_depth = Infinity, include_ignored }: Args,
  job: Job,
  report: (entry: Entry) => void,
): Promise<string | undefined> {
  const root = resolvePath(job.context, path);
  const prefix = root === "/" ? root : `${root}/`;
  const wanted = pattern.startsWith(prefix) ? `./${pattern.slice(prefix.length)}` : pattern;
  const foldersOnly = wanted.endsWith("/");
  const matches = nameMatcher(foldersOnly ? wanted.slice(0, -1) : wanted);
  const ignored: string[] = [];
  let count = 0;
  const unreadable = await walk(root, job, {}, (entry) => {
    const isFolder = entry.type === "directory";
    if ((isFolder || !foldersOnly) && matches(entry.name, () => entry.path.slice(prefix.length))) {
      if (++count > MAX_FOUND) {
        throw new BerthError("TOO_LARGE", `Over ${MAX_FOUND} names match.`, {
          hint: "Narrow the path or the pattern.",
        });
      }
      report(entry);
    }
    if (!isFolder || entry.depth >= max_depth) return false;
    if (include_ignored || !IGNORED_FOLDERS.includes(entry.name) || wanted.includes(`${entry.name}/`)) return true;
    ignored.push(entry.path);
    return false;
  });
  return notices(leftOut("Could not read", unreadable), leftOut("Without include_ignored, skipped", ignored));
}

const MAX_FOUND = 500_000;

/** A glob also stands for itself, as names such as `[id].tsx` are common. */
function nameMatcher(pattern: string): ReturnType<typeof globMatcher> {
  if (isGlob(pattern)) {
    const matches = globMatcher(pattern);
    if (!/[[{]/.test(pattern)) return matches;
    const itself = globMatcher(pattern.replace(/[[\]{}]/g, "\\$&"));
    return (name, relative) => matches(name, relative) || itself(name, relative) || name.includes(pattern);
  }
  const part = pattern.toLowerCase().replace(/^\.\//, "/");
  if (part.includes("/")) return (_name, relative) => `/${relative()}`.toLowerCase().includes(part);
  return (name) => name.toLowerCase().includes(part);
}
