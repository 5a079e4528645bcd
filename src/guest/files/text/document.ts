import { isUtf8 } from "node:buffer";
import { BerthError } from "../../../wire/errors.ts";
import { decodeEscaping, encodeEscaped } from "../../escaped-bytes.ts";
import { MAX_WHOLE, Source } from "../source.ts";
import { type Encoding, encodeExactly, encodingOf, SAMPLE } from "./encoding.ts";

/** A whole file as text that turns back into the very same bytes, even those that do not decode. */
export interface Document {
  bytes: Buffer;
  mode: number;
  encoding: Encoding;
  text: string;
  /** The bytes of this file, had it another text. */
  encode(text: string): Buffer;
}

export async function loadDocument(path: string, named?: string): Promise<Document> {
  using source = new Source(path);
  mustFit(source);
  const bytes = source.read(0, source.size);
  const encoding = await encodingOf(bytes.subarray(0, SAMPLE), named);
  const { text, encode } = decodeExactly(bytes.subarray(encoding.bom.length), encoding);
  const { bom } = encoding;
  return {
    bytes,
    mode: source.stats.mode,
    encoding,
    text,
    encode: (changed) => (bom.length > 0 ? Buffer.concat([bom, encode(changed)]) : encode(changed)),
  };
}

/** As for git and diff, a file is binary if it has a NUL near its start. */
export async function isBinary(source: Source): Promise<boolean> {
  const start = source.read(0, 8192);
  return (await encodingOf(start)).decode(start).includes("\0");
}

/** A document's text as a result can carry it, with U+FFFD for what did not decode. */
export function displayed(text: string): string {
  return text.replace(/\p{Surrogate}/gu, "\ufffd");
}

/** A change holds several copies of its text, and running out of memory would end the guest and all its state. */
export function mostToHold(): number {
  return Math.min(MAX_WHOLE, (process.constrainedMemory() || Infinity) / 8);
}

function mustFit({ path, size }: Source): void {
  if (size < 2 ** 20) return;
  const most = mostToHold();
  if (size <= most) return;
  throw new BerthError(
    "TOO_LARGE",
    `${path} is over ${Math.floor(most / 2 ** 20)} MiB, the most that this action takes.`,
    {
      hint: "Use sed, diff or a script in terminal.",
    },
  );
}

/** Lone surrogates, which no UTF-8 decodes to. */
const ESCAPES = 0xdc00;

function decodeExactly(body: Buffer, encoding: Encoding): Pick<Document, "text" | "encode"> {
  if (encoding.name === "utf-8") {
    if (isUtf8(body)) return { text: body.toString(), encode: encoding.encode };
    return { text: decodeEscaping(body, ESCAPES), encode: (text) => encodeEscaped(text, ESCAPES) };
  }
  const stray = body.subarray(body.length - (body.length % encoding.encode("\n").length));
  const text = encoding.decode(body.subarray(0, body.length - stray.length));
  const encode = (changed: string): Buffer => Buffer.concat([encodeExactly(changed, encoding), stray]);
  if (Buffer.concat([encoding.encode(text), stray]).equals(body)) return { text, encode };
  throw new BerthError("INVALID_ARGUMENT", `Some bytes of the file would not survive being read as ${encoding.name}.`, {
    hint: "Leave out encoding, or pass latin1: both keep every byte.",
  });
}
