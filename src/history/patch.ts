import { isUtf8 } from "node:buffer";
import { resolve } from "node:path/posix";
import { BerthError } from "../wire/errors.ts";
import { createPace } from "../wire/pace.ts";
import { formats, quoted } from "../wire/text/formats.ts";
import { compareLines } from "../wire/text/hunks.ts";
import { isWithin } from "../wire/within.ts";
import type { Blobs } from "./blobs.ts";
import { isAbsolute } from "./plan.ts";
import { blobOf, type Change, netChanges, type Stored, type Timeline } from "./timeline.ts";

/** One call, or all that lies between the states after two. `from` is the start, and `to` now, if left out. */
export interface Span {
  call?: number;
  from?: number;
  to?: number;
  /** Only this file or folder. */
  path?: string;
}

const MAX_COMPARED = 8 * 2 ** 20;

export function changesIn(timeline: Timeline, span: Span): Change[] {
  const { workspace = "/" } = timeline;
  // What git keeps for itself comes last, where it does not crowd out the work.
  const changes = changesBetween(timeline, span).sort((a, b) => Number(isInGit(a)) - Number(isInGit(b)));
  const only = span.path && resolve(workspace, span.path);
  return only ? changes.filter(({ path }) => isWithin(only, resolve(workspace, path))) : changes;
}

export function isInGit({ path }: Change): boolean {
  return /(^|\/)\.git(\/|$)/.test(path);
}

function changesBetween(timeline: Timeline, { call, from, to }: Span): Change[] {
  if (call !== undefined) {
    if (from === undefined && to === undefined) return netChanges(timeline.stepsOf(call));
    throw new BerthError("INVALID_ARGUMENT", "A diff takes either `call`, or `from` and `to`.");
  }
  const start = timeline.endOf(from ?? timeline.pruned.first);
  const end = to === undefined ? timeline.lines.length : timeline.endOf(to);
  const steps = timeline.steps(Math.min(start, end), Math.max(start, end));
  const changes = netChanges(steps.filter(({ cause }) => cause !== "found"));
  return start <= end ? changes : changes.map(({ path, before, after }) => ({ path, before: after, after: before }));
}

/** The changes as `git diff` would print them, file by file. Folders have no place in that format. */
export async function* patchOf(changes: Change[], blobs: Blobs): AsyncGenerator<string> {
  const pace = createPace();
  for (const { path, ...sides } of changes) {
    await pace();
    if (sides.before?.type === "unkept" || sides.after?.type === "unkept") continue;
    const [before, after] = [sides.before, sides.after].map((entry) => (entry?.type === "folder" ? undefined : entry));
    if (before && after && before.type !== after.type) {
      yield (await filePatch({ path, before }, blobs)) + (await filePatch({ path, after }, blobs));
    } else if (before || after) yield await filePatch({ path, before, after }, blobs);
  }
}

async function filePatch({ path, before, after }: Change, blobs: Blobs): Promise<string> {
  const [a, b] = isAbsolute(path) ? [path, path] : [`a/${path}`, `b/${path}`];
  const [from, to] = [before ? a : "/dev/null", after ? b : "/dev/null"];
  let header = `diff --git ${quoted(a)} ${quoted(b)}\n`;
  if (!before) header += `new file mode ${modeOf(after)}\n`;
  else if (!after) header += `deleted file mode ${modeOf(before)}\n`;
  else if (modeOf(before) !== modeOf(after)) header += `old mode ${modeOf(before)}\nnew mode ${modeOf(after)}\n`;
  if (before?.type === "file" && after?.type === "file" && before.sha256 === after.sha256) return header;

  const [old, fresh] = [textOf(before, blobs), textOf(after, blobs)];
  const compared = old === undefined || fresh === undefined ? undefined : await compareLines(old, fresh, 3);
  if (!compared) {
    // Without an index line, `git apply` passes over a changed file in silence, or takes the next header for corrupt.
    const index = `index ${shortHash(before)}..${shortHash(after)}\n`;
    return `${header}${index}Binary files ${quoted(from)} and ${quoted(to)} differ\n`;
  }
  return compared.hunks.length > 0 ? header + formats.unified(compared.hunks, from, to) : header;
}

function shortHash(entry: Stored | undefined): string {
  return entry?.type === "file" ? entry.sha256.slice(0, 7) : "0000000";
}

function modeOf(entry: Stored | undefined): string {
  return entry?.type === "file" ? (0o100000 | entry.mode).toString(8) : "120000";
}

/** Undefined for what is not UTF-8 text, or too large to compare. */
function textOf(entry: Stored | undefined, blobs: Blobs): string | undefined {
  if (entry?.type !== "file") return entry?.type === "link" ? entry.target : "";
  if (entry.size > MAX_COMPARED) return undefined;
  const bytes = Buffer.concat([...blobs.read(blobOf(entry) as string)]);
  return isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;
}
