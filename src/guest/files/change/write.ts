import { appendFileSync, statSync, truncateSync } from "node:fs";
import { dirname } from "node:path";
import { BerthError } from "../../../wire/errors.ts";
import type { ToolOutput } from "../../../wire/output.ts";
import {
  followLineEnds,
  lineEndNear,
  skipLines,
  splitLines,
  terminatorOf,
  withoutEnd,
} from "../../../wire/text/lines.ts";
import { onDisk, realPath, resolvePath } from "../../paths.ts";
import { skippedBy } from "../fit.ts";
import type { Args, ChangeJob, Job } from "../job.ts";
import { Source, sha256, startOf } from "../source.ts";
import { loadDocument } from "../text/document.ts";
import { encodeExactly, encodingOf, isBase64, MAX_BOM, SAMPLE } from "../text/encoding.ts";
import { commit, mustBeWritable, undoable } from "./commit.ts";
import { mustBeUnchanged } from "./unchanged.ts";
import { validated } from "./validate.ts";

type WriteArgs = Args<"path" | "content">;

export function write(args: WriteArgs, job: ChangeJob): Promise<ToolOutput> {
  const path = resolvePath(job.context, args.path);
  if (args.path.endsWith("/")) {
    throw new BerthError("NOT_A_FILE", `${args.path} names a folder.`, { hint: "Add a file's name, or use mkdir." });
  }
  const real = realPath(path);
  return job.changing([real], async () => {
    const { mode = "overwrite" } = args;
    if (args.create_parents === false) statSync(onDisk(dirname(real)));
    const checked = mode === "overwrite" && args.validate !== false && !isBase64(args.encoding);
    // The check may take a while, so the file is looked at after it.
    const { text: content, fixes } = checked ? await validated(path, args.content, job) : { text: args.content };
    const exists = mustBeWritable(real) !== undefined;
    await mustBeUnchanged(real, args.expected_sha256, job);
    if (mode === "append" && exists) return { path, ...(await append(real, args, job)) };
    const byLines = mode === "insert" || mode === "replace_lines";
    const bytes = await (byLines ? spliced(real, args) : whole(exists ? real : undefined, { ...args, content }));
    await commit([{ path: real, bytes }], job);
    return { path, size: bytes.length, sha256: sha256(bytes), autofix_applied: fixes };
  });
}

/** The bytes of a whole file. One that takes the place of `old` keeps its BOM, which `read` does not show. */
async function whole(old: string | undefined, { content, encoding: named }: WriteArgs): Promise<Buffer> {
  if (isBase64(named)) return fromBase64(content);
  const followsOld = old && !/^utf-?(?:8|8-sig|16|32)$/i.test(named ?? "");
  const encoding = await encodingOf(followsOld ? startOf(old, named ? SAMPLE : MAX_BOM) : Buffer.alloc(0), named);
  const bytes = encodeExactly(content, encoding);
  return encoding.bom.length === 0 || content.startsWith("\ufeff") ? bytes : Buffer.concat([encoding.bom, bytes]);
}

/** Adds to the file itself, whatever its size, so that a process that is writing to it loses nothing. */
async function append(path: string, { content, encoding: named }: WriteArgs, job: Job): Promise<ToolOutput> {
  using before = new Source(path);
  let bytes: Buffer;
  if (isBase64(named)) bytes = fromBase64(content);
  else {
    const encoding = await encodingOf(before.read(0, SAMPLE), named);
    const end = encoding.decode(before.read(Math.max(0, Math.floor(before.size / 4) * 4 - SAMPLE), SAMPLE + 4));
    bytes = encodeExactly(followLineEnds(content, end, end.length), encoding);
    if (before.size === 0) bytes = Buffer.concat([encoding.bom, bytes]);
  }
  await undoable((undo) => {
    const { size } = statSync(onDisk(path));
    undo(() => truncateSync(onDisk(path), size));
    appendFileSync(onDisk(path), bytes);
  });
  using after = new Source(path);
  return { size: after.size, sha256: await after.sha256(job) };
}

/** The file with whole lines put in. If it had no final line end, it still has none. */
async function spliced(path: string, { content, mode, offset, limit = 1, encoding }: WriteArgs): Promise<Buffer> {
  const { text, encode } = await loadDocument(path, encoding);
  const replacing = mode === "replace_lines";
  const start = skipLines(text, 0, skippedBy(offset));
  if (start === undefined || (replacing && (offset === 0 || start === text.length))) {
    const total = splitLines(text).length;
    throw new BerthError("INVALID_ARGUMENT", `There is no line ${offset}: the file has ${total}, counted from 1.`, {
      hint: "Read the file again. To add at its end, use mode append.",
    });
  }
  const end = skipLines(text, start, replacing ? limit : 0) ?? text.length;
  if (content === "") return encode(text.slice(0, start) + text.slice(end));
  const lineEnd = lineEndNear(text, start);
  const lines = followLineEnds(/[\r\n]$/.test(content) ? content : `${content}\n`, text, start);
  const atOpenEnd = end === text.length && text !== "" && !text.endsWith(terminatorOf(text));
  if (!atOpenEnd) return encode(text.slice(0, start) + lines + text.slice(end));
  return encode(text.slice(0, start) + (start === end ? lineEnd : "") + withoutEnd(lines));
}

/** Node skips what is not base64, which would write a damaged file in silence. */
function fromBase64(content: string): Buffer {
  const digits = content.replace(/\s+/g, "").replace(/={1,2}$/, "");
  if (/[^\w+/-]/.test(digits) || digits.length % 4 === 1) {
    throw new BerthError("INVALID_ARGUMENT", "content is not base64.", { hint: "For text, leave out encoding." });
  }
  return Buffer.from(digits, "base64");
}
