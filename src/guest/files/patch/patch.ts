import { existsSync, lstatSync } from "node:fs";
import { dirname } from "node:path";
import { BerthError } from "../../../wire/errors.ts";
import type { ToolOutput } from "../../../wire/output.ts";
import { onDisk, realEntry, realPath, resolvePath } from "../../paths.ts";
import { type Change, commit, mustBeWritable } from "../change/commit.ts";
import { describeChanges, type Revision } from "../compare/diff.ts";
import { fitItems } from "../fit.ts";
import type { Args, ChangeJob, Job } from "../job.ts";
import { Source } from "../source.ts";
import { type Document, isBinary, loadDocument, mostToHold } from "../text/document.ts";
import { applyHunks } from "./apply.ts";
import { isBegin, parseEnvelope } from "./envelope.ts";
import { type FilePatch, malformed } from "./file-patch.ts";
import { parseUnified } from "./unified.ts";

/** Works out every file in memory first, so that a part that does not apply leaves all as they were. */
export async function patch({ content, dry_run }: Args<"content">, job: ChangeJob): Promise<ToolOutput> {
  const steps = parse(content).map((part) => resolve(part, job));
  const paths = new Set(steps.flatMap(({ source, target }) => [source ?? [], target ?? []].flat()));
  const revisions = await job.changing(dry_run ? [] : [...paths], async () => {
    const plan: Plan = new Map();
    const originals: Originals = new Map();
    const made: Revision[] = [];
    let held = 0;
    for (const step of steps) {
      const revision = await rehearse(step, plan, originals, job);
      made.push(revision);
      held += revision.before.length;
      if (held > 2 ** 20 && held > 2 * mostToHold()) {
        throw new BerthError("TOO_LARGE", "The files that the patch changes are too large to hold all at once.", {
          hint: "Nothing was changed. Send it in parts, or use git apply in terminal.",
        });
      }
      await job.pace();
    }
    const changes = changesOf(plan);
    if (!dry_run) await commit(changes, job);
    return made;
  });
  const files = fitItems(steps.map(summarise), job.budget / 2);
  const diff = await describeChanges(revisions, job.budget - JSON.stringify(files).length);
  const notice = files.length < steps.length ? `files lists only the first of ${steps.length}.` : undefined;
  return { files, ...diff, ...(dry_run && { dry_run }), notice };
}

/** A part of the patch, with its names made absolute, and the real paths that they lead to. */
type Step = FilePatch & { source?: string; target?: string };

/** What each real path is to hold; nothing, if it is to go. */
type Plan = Map<string, Draft | undefined>;

/** Each file as a commit found it, which is what a copy in that commit is of. */
type Originals = Map<`${FilePatch["commit"]} ${string}`, Draft>;

type Draft = Pick<Document, "text" | "encode"> & { mode?: number; hasBom?: boolean };

function parse(content: string): FilePatch[] {
  // Where the headers end in CRLF, so does every line, and it says nothing about the files.
  const lines = content.split(/^(?:@@|\*\*\* ).*\r\n/m.test(content) && !/^@@.*\n/m.test(content) ? /\r?\n/ : "\n");
  if (lines.at(-1) === "") lines.pop();
  const begin = lines.findIndex(isBegin);
  const parts = begin < 0 ? parseUnified(lines) : parseEnvelope(lines, begin);
  if (parts.length === 0 || parts.some(({ from, to }) => !from && !to))
    throw malformed(0, "and those after it name no file");
  const idle = parts.find((part) => part.from && part.to && !part.relation && !part.mode && part.hunks.length === 0);
  if (idle) throw malformed(0, `and those after it name ${idle.to}, but have no hunk for it`);
  return parts;
}

function resolve(part: FilePatch, { context }: Job): Step {
  let [from, to] = [part.from, part.to].map((name) => name && resolvePath(context, name));
  if (from && to && !part.relation) {
    to = existsSync(onDisk(to)) || !existsSync(onDisk(from)) ? to : from;
    const fromNothing = part.hunks.length === 1 && part.hunks[0]?.start === 0 && !existsSync(onDisk(to));
    from = fromNothing && part.hunks[0]?.lines.every((line) => line[0] === "+") ? undefined : to;
  }
  // A file is changed through a link, but it is the link itself that is deleted or stands in the way.
  const real = from === to ? realPath : realEntry;
  return { ...part, from, to, source: from && real(from), target: to && real(to) };
}

async function rehearse(step: Step, plan: Plan, originals: Originals, job: Job): Promise<Revision> {
  const { from, to, source, target, hunks } = step;
  const entryAt = (path: string) => lstatSync(onDisk(path), { throwIfNoEntry: false });
  const key = `${step.commit} ${source}` as const;
  const original = step.relation === "copy" ? originals.get(key) : undefined;
  if (source && !original && plan.has(source) && !plan.get(source)) {
    throw new BerthError("NOT_FOUND", `An earlier part of the patch removes ${from}.`, { hint: "Use its new name." });
  }
  if (source && !plan.has(source)) {
    const isLink = entryAt(source)?.isSymbolicLink();
    if (isLink && target)
      throw new BerthError("NOT_A_FILE", `${from} is a link.`, { hint: "Use the move or copy action." });
    if (isLink || (!target && hunks.length === 0 && !(await isWorthShowing(source)))) {
      plan.set(source, undefined);
      return { from, before: "", after: "" };
    }
  }
  const replacesFile = (path: string): boolean =>
    (plan.has(path) && !plan.get(path)) || (path !== "/" && replacesFile(dirname(path)));
  if (target && target !== source && (plan.get(target) || (!replacesFile(target) && entryAt(target)))) {
    throw new BerthError("EXISTS", `${to} already exists.`, {
      hint: "Nothing was changed. Update it, or delete it first.",
    });
  }
  const old: Draft = source
    ? (original ?? plan.get(source) ?? (await load(step, source)))
    : { text: "", encode: Buffer.from };
  if (!originals.has(key)) originals.set(key, old);
  // A tool that made the patch saw the BOM as part of the first line.
  const unmarked = hunks.map((hunk) => ({
    ...hunk,
    lines: hunk.lines.map((line) => line.replace(/^(.)\ufeff/, "$1")),
  }));
  const text = await applyHunks(old.text, old.hasBom ? unmarked : hunks, from ?? to ?? "", job);
  if (!target && hunks.length > 0 && text !== "") {
    throw new BerthError("TEXT_NOT_FOUND", `${from} holds more than the patch deletes.`, { hint: "Read it again." });
  }
  if (source && step.relation !== "copy") plan.set(source, undefined);
  if (target) plan.set(target, { ...old, text, mode: step.mode ? withExecution(old.mode, step.mode) : old.mode });
  return { from, to, before: old.text, after: target ? text : "" };
}

/** Whether the text of a deleted file belongs in the diff. */
async function isWorthShowing(path: string): Promise<boolean> {
  using source = new Source(path);
  return source.size < 2 ** 20 && !(await isBinary(source));
}

async function load({ relation, target, hunks }: Step, source: string): Promise<Draft> {
  if (target && (!relation || (relation === "move" && hunks.length > 0))) mustBeWritable(source);
  const { text, encode, mode, encoding } = await loadDocument(source);
  return { text, encode, mode, hasBom: encoding.bom.length > 0 };
}

/** Git's modes say only whether a file may be run. */
function withExecution(mode = 0o644, wanted: number): number {
  return wanted & 0o100 ? mode | ((mode & 0o444) >> 2) : mode & ~0o111;
}

function changesOf(plan: Plan): Change[] {
  const changes = [...plan].map(([path, draft]) => ({ path, bytes: draft?.encode(draft.text), mode: draft?.mode }));
  // A file that the patch adds and then deletes never comes to be.
  return changes.filter(({ path, bytes }) => bytes || lstatSync(onDisk(path), { throwIfNoEntry: false }));
}

function summarise({ from, to, relation }: Step): { path?: string; change: string; from?: string } {
  if (!from || !to) return { path: from ?? to, change: from ? "deleted" : "added" };
  return from === to
    ? { path: to, change: "modified" }
    : { path: to, change: relation === "copy" ? "copied" : "moved", from };
}
