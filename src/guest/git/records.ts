import { sliceWhole } from "../files/fit.ts";
import { nameOf } from "../paths.ts";
import type { Git } from "./repository.ts";

// What git lists, as data. Each reads no more of git's output than `room` bytes.

export interface Commit {
  hash: string;
  author: string;
  date: string;
  subject: string;
}

export async function readCommits(git: Git, selection: string[], room: number): Promise<Commit[]> {
  const format = ["-z", "--encoding=UTF-8", "--format=%H%n%an%n%aI%n%s"];
  const { records } = await readRecords(git, ["log", ...format, ...selection], 0, room);
  return records.map((record) => {
    const [hash = "", author = "", date = "", subject = ""] = record.split("\n");
    return { hash, author: sliceWhole(author, 0, 200), date, subject: sliceWhole(subject, 0, 500) };
  });
}

export interface Status {
  branch?: string;
  upstream?: string;
  gone?: boolean;
  ahead?: number;
  behind?: number;
  /** `status` is the two letters of `git status --short`: the index, then the file. */
  files: { path: string; status: string; from?: string }[];
  cut: boolean;
}

export async function readStatus(git: Git, paths: string[], room: number): Promise<Status> {
  const args = ["status", "--porcelain", "-z", "--branch", "--untracked-files=normal", "--ignore-submodules=dirty"];
  const { records, cut } = await readRecords(git, [...args, ...paths], 0, room);
  const [heading = "", ...entries] = records;
  const [, branch, upstream] = /^## (?:No commits yet on )?(\S+?)(?:\.\.\.(\S+))?(?: |$)/.exec(heading) ?? [];
  const count = (word: string): number => Number(new RegExp(`${word} (\\d+)`).exec(heading)?.[1] ?? 0);
  const files: Status["files"] = [];
  for (let index = 0; index < entries.length; index++) {
    const entry = entries[index] as string;
    const status = entry.slice(0, 2);
    files.push({ path: entry.slice(3), status, from: /[RC]/.test(status) ? entries[++index] : undefined });
  }
  const distance = heading.endsWith(" [gone]") ? { gone: true } : { ahead: count("ahead"), behind: count("behind") };
  return { branch, ...(upstream && { upstream, ...distance }), files, cut };
}

export interface BlamedLine extends Omit<Commit, "subject"> {
  line: number;
  content: string;
}

export async function readBlame(git: Git, selection: string[], room: number): Promise<BlamedLine[]> {
  const { records } = await readRecords(git, ["blame", "--porcelain", "--no-textconv", ...selection], 10, room);
  // Git describes each commit only the first time.
  const commits = new Map<string, Omit<Commit, "subject">>();
  const lines: BlamedLine[] = [];
  let commit = { hash: "", author: "", date: "" };
  let line = 0;
  for (const record of records) {
    const [, hash, number] = /^([0-9a-f]{40,}) \d+ (\d+)/.exec(record) ?? [];
    if (hash) {
      commit = commits.get(hash) ?? { hash: hash.slice(0, 12), author: "", date: "" };
      commits.set(hash, commit);
      line = Number(number);
    } else if (record.startsWith("\t"))
      lines.push({ line, ...commit, content: sliceWhole(record, 1, 1001) + (record.length > 1001 ? "…" : "") });
    else if (record.startsWith("author ")) commit.author = sliceWhole(record, 7, 207);
    else if (record.startsWith("author-time ")) commit.date = new Date(Number(record.slice(12)) * 1000).toJSON();
  }
  return lines;
}

const MAX_RECORD = 8192;

async function readRecords(
  git: Git,
  args: string[],
  end: number,
  room: number,
): Promise<{ records: string[]; cut: boolean }> {
  const records: string[] = [];
  let open: Buffer = Buffer.alloc(0);
  let size = 0;
  await git(args, (chunk) => {
    let rest = chunk;
    for (let at = rest.indexOf(end); at >= 0; at = rest.indexOf(end)) {
      const record = Buffer.concat([open, rest.subarray(0, at)]).subarray(0, MAX_RECORD);
      records.push(nameOf(record));
      size += record.length;
      [open, rest] = [Buffer.alloc(0), rest.subarray(at + 1)];
    }
    if (open.length < MAX_RECORD) open = Buffer.concat([open, rest]);
    return size > room;
  });
  return { records, cut: size > room };
}
