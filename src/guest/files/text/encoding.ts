import { isUtf8 } from "node:buffer";
import { BerthError } from "../../../wire/errors.ts";

export interface Encoding {
  name: string;
  /** The mark at the start of the file, which is no part of its text. Empty if there is none. */
  bom: Buffer;
  /** A byte that does not decode becomes U+FFFD. */
  decode(bytes: Buffer): string;
  encode(text: string): Buffer;
}

/** The encoding of a file that starts with `start`: the one named, else the one that its BOM says, else UTF-8. */
export async function encodingOf(start: Buffer, named?: string): Promise<Encoding> {
  const marked = marks.find(({ bom }) => bom.equals(start.subarray(0, bom.length)));
  if (!named && !marked) return utf8;
  let name = named?.toLowerCase().replace(/^utf[-_]?(\d+)[-_]?/, "utf-$1");
  if (!name || name === "auto") name = marked?.name ?? (await guess(start));
  // These names ask for a BOM, which a new file is then given.
  const family = { "utf-8sig": "utf-8", "utf-16": "utf-16le", "utf-32": "utf-32le" }[name];
  if (family) name = marked?.name.startsWith(family.slice(0, 6)) ? marked.name : family;
  const encoding = native.find((known) => known.name === name) ?? (await legacy(name));
  const hasBom = marked?.name === name || (family && start.length === 0);
  return hasBom ? { ...encoding, bom: encoding.encode("\ufeff") } : encoding;
}

/** As much of a file's start as `encodingOf` wants. */
export const SAMPLE = 65_536;
/** As much as it wants if no encoding is named. */
export const MAX_BOM = 4;

export function isBase64(named?: string): boolean {
  return named?.toLowerCase() === "base64";
}

/** Encodes text, refusing where a character would be lost. */
export function encodeExactly(text: string, encoding: Encoding): Buffer {
  const bytes = encoding.encode(text);
  if (encoding.name === "utf-8" || encoding.decode(bytes) === text) return bytes;
  throw new BerthError("INVALID_ARGUMENT", `The text holds characters that ${encoding.name} does not have.`, {
    hint: "Leave them out, or write the whole file with encoding utf-8.",
  });
}

/** What to tell of bytes that gave `text`, if some did not decode. */
export function undecodable(bytes: Buffer, text: string, { name }: Encoding): string | undefined {
  if (name === "utf-8" ? isUtf8(bytes) : !text.includes("\ufffd")) return undefined;
  return `The file is not ${name.toUpperCase()}: bytes that do not decode show as \ufffd. Pass encoding (auto, latin1, base64...) to see them.`;
}

const none = Buffer.alloc(0);

const utf8: Encoding = {
  name: "utf-8",
  bom: none,
  decode: (bytes) => bytes.toString(),
  encode: (text) => Buffer.from(text),
};

const native: Encoding[] = [
  utf8,
  {
    name: "utf-16le",
    bom: none,
    decode: (bytes) => bytes.toString("utf16le") + (bytes.length % 2 ? "\ufffd" : ""),
    encode: (text) => Buffer.from(text, "utf16le"),
  },
  {
    name: "utf-16be",
    bom: none,
    decode: (bytes) => {
      const pairs = Buffer.from(bytes.subarray(0, bytes.length & ~1)).swap16();
      return pairs.toString("utf16le") + (bytes.length % 2 ? "\ufffd" : "");
    },
    encode: (text) => Buffer.from(text, "utf16le").swap16(),
  },
];

/** The mark of UTF-32LE starts with that of UTF-16LE, and so comes first. */
const marks = Object.entries({
  "utf-8": "efbbbf",
  "utf-32le": "fffe0000",
  "utf-32be": "0000feff",
  "utf-16le": "fffe",
  "utf-16be": "feff",
}).map(([name, hex]) => ({ name, bom: Buffer.from(hex, "hex") }));

async function guess(start: Buffer): Promise<string> {
  // A full sample may end inside a character.
  const cuts = start.length < SAMPLE ? [0] : [0, 1, 2, 3];
  if (!start.includes(0) && cuts.some((cut) => isUtf8(start.subarray(0, start.length - cut)))) return "utf-8";
  const { default: chardet } = await import("chardet");
  return chardet.detect(start)?.toLowerCase() ?? "utf-8";
}

async function legacy(name: string): Promise<Encoding> {
  const { default: iconv } = await import("iconv-lite");
  if (/^(?:base64|hex)$/.test(name) || !iconv.encodingExists(name)) {
    throw new BerthError("INVALID_ARGUMENT", `${name} is not a text encoding that this action knows.`, {
      hint: "Try utf-8, utf-16, latin1, windows-1252, shift_jis, gbk or auto.",
    });
  }
  return {
    name,
    bom: none,
    decode: (bytes) => iconv.decode(bytes, name, { stripBOM: false }),
    encode: (text) => Buffer.from(iconv.encode(text, name, { addBOM: false })),
  };
}
