import { BerthError } from "../../../wire/errors.ts";
import { lineAt, skipLines, splitLines, terminatorOf } from "../../../wire/text/lines.ts";
import { sliceWhole } from "../fit.ts";
import { displayed } from "./document.ts";

/** The error for text that a file does not hold. It shows the most similar lines, so that one more call will do. */
export function notFound(what: string, wanted: string, text: string): BerthError {
  const start = nearest(wanted.slice(0, MAX_SHOWN), text);
  if (start === undefined) {
    return new BerthError("TEXT_NOT_FOUND", `${what} is not in the file, nor is anything like it.`, {
      hint: "Nothing was changed. Read the file again, and copy the text exactly.",
    });
  }
  const end = skipLines(text, start, splitLines(wanted).length) ?? text.length;
  const found = sliceWhole(text, start, Math.min(end, start + MAX_SHOWN));
  const [line, shown] = [lineAt(text, start), displayed(found)];
  return new BerthError(
    "TEXT_NOT_FOUND",
    `${what} is not in the file. The nearest text is at line ${line}:\n${shown}`,
    {
      hint:
        shown === found
          ? "Nothing was changed. Copy the text exactly, with its white space."
          : "Nothing was changed. \ufffd stands for a byte that is not UTF-8: match the text beside it, or pass encoding.",
      line,
    },
  );
}

export function ambiguous(what: string, lines: number[], hint: string): BerthError {
  const shown = lines.slice(0, MAX_PLACES);
  const where = `${[...new Set(shown)].join(", ")}${lines.length > shown.length ? " and more" : ""}`;
  return new BerthError("AMBIGUOUS_MATCH", `${what} matches in several places: lines ${where}.`, {
    hint,
    lines: shown,
  });
}

export const MAX_PLACES = 20;
const MAX_SHOWN = 1500;
const MAX_SEARCHED = 2_000_000;

/** Where the run of lines starts that shares most pairs of characters with `wanted`, for its length. */
function nearest(wanted: string, text: string): number | undefined {
  const pairs = new Uint8Array(65_536);
  const { size } = measure(wanted, (pair) => (pairs[pair] = 1));
  const lines = splitLines(text.slice(0, MAX_SEARCHED), terminatorOf(text));
  const scores = lines.map((line) => measure(line, (pair) => pairs[pair] ?? 0));
  const span = splitLines(wanted).length;
  let best: { score: number; start?: number } = { score: 0.3 };
  let [shared, total, start] = [0, 0, 0];
  for (const [index, score] of scores.entries()) {
    const leaving = scores[index - span];
    shared += score.shared - (leaving?.shared ?? 0);
    total += score.size - (leaving?.size ?? 0);
    start += lines[index - span]?.length ?? 0;
    const likeness = (2 * Math.min(shared, size)) / (size + total);
    if (likeness > best.score) best = { score: likeness, start };
  }
  return best.start;
}

/** Counts the pairs of neighbouring characters, white space aside, and those of them that `weigh` knows. */
function measure(text: string, weigh: (pair: number) => number): { size: number; shared: number } {
  let [size, shared, pair] = [0, 0, 0];
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code === 10) pair = 0;
    if (code <= 32) continue;
    pair = ((pair << 8) | (code & 0xff)) & 0xffff;
    shared += weigh(pair);
    size++;
  }
  return { size, shared };
}
