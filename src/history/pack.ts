import { hash } from "node:crypto";
import { fstatSync, readSync } from "node:fs";
import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import { createPace } from "../wire/pace.ts";

/** A file of records. Each is its kind (1 byte), the length of its body (4), the SHA-256 of its contents (32), its body. */
export interface Pack {
  path: string;
  fd: number;
}

export interface Location {
  pack: Pack;
  offset: number;
  /** With its header. */
  length: number;
}

const HEADER = 37;
const Kind = { base: 0xb0, list: 1, compressed: 2 };
const MIN_COMPRESSED = 256;
const FAST = { [constants.BROTLI_PARAM_QUALITY]: 1, [constants.BROTLI_PARAM_LGWIN]: 16 };

/** A chunk's key is its hash. That of a list of keys, which stands for their contents joined, is `+` and its hash. */
export function keyOf(contents: Buffer, list: boolean): string {
  return (list ? "+" : "") + hash("sha256", contents);
}

export function isList(key: string): boolean {
  return key.startsWith("+");
}

export function encodeRecord(key: string, contents: Buffer): Buffer {
  const packed = contents.length < MIN_COMPRESSED ? contents : compress(contents);
  const compressed = packed.length < contents.length;
  const body = compressed ? packed : contents;
  const record = Buffer.allocUnsafe(HEADER + body.length);
  record.writeUInt8(Kind.base | (isList(key) ? Kind.list : 0) | (compressed ? Kind.compressed : 0));
  record.writeUInt32BE(body.length, 1);
  record.write(key.slice(-64), 5, "hex");
  body.copy(record, HEADER);
  return record;
}

/** Into one buffer that just fits, which for a small file comes from Node's pool. */
function compress(contents: Buffer): Buffer {
  return brotliCompressSync(contents, { params: FAST, chunkSize: contents.length - 1 });
}

export function readRecord({ pack, offset, length }: Location): Buffer {
  const record = Buffer.allocUnsafe(length);
  return record.subarray(0, readSync(pack.fd, record, 0, length, offset));
}

/** Undefined unless they can be read, and are what `key` says. */
export function readContents(key: string, location: Location): Buffer | undefined {
  try {
    const record = readRecord(location);
    const body = record.subarray(HEADER);
    const contents = record.readUInt8() & Kind.compressed ? brotliDecompressSync(body) : body;
    return keyOf(contents, isList(key)) === key ? contents : undefined;
  } catch {
    return undefined;
  }
}

/** Adds the pack's records to `index`, up to the first that is torn. */
export async function scanPack(pack: Pack, index: Map<string, Location>): Promise<{ size: number; whole: boolean }> {
  const { size } = fstatSync(pack.fd);
  const header = Buffer.alloc(HEADER);
  const pace = createPace();
  for (let offset = 0; offset < size; ) {
    readSync(pack.fd, header, 0, HEADER, offset);
    const kind = header.readUInt8();
    const length = HEADER + header.readUInt32BE(1);
    if ((kind & ~3) !== Kind.base || offset + length > size) return { size, whole: false };
    index.set((kind & Kind.list ? "+" : "") + header.toString("hex", 5), { pack, offset, length });
    offset += length;
    await pace();
  }
  return { size, whole: true };
}
