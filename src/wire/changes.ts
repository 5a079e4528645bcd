// How a guest tells the gateway what changed in its files, and how the gateway puts files back.
import type { Duplex } from "node:stream";
import { BerthError } from "./errors.ts";
import { encodeFrame, FrameType, frameReader } from "./frames.ts";
import { parseUntrusted } from "./json.ts";

/** What is at a path. A path is relative to the workspace, which is `.`, or else absolute. */
export type Entry =
  | FileEntry
  | { type: "folder"; mode: number }
  | { type: "link"; target: string }
  | { type: "unkept"; reason: UnkeptReason; stamp?: string };

export interface FileEntry {
  type: "file";
  mode: number;
  size: number;
  sha256: string;
  /** While the file's inode, size and times give this stamp, it need not be read again. */
  stamp?: string;
}

export const unkeptReasons = {
  rebuildable: "it is a rebuildable folder, which history does not keep",
  large: "it is over 100 MiB, which history does not keep",
  unreadable: "it could not be read",
  special: "it is a socket, pipe or device",
  read_only: "it is a read-only mount",
  crowded: "the workspace holds more files than history keeps",
  no_room: "there was no room for it within max_history",
} as const;

export type UnkeptReason = keyof typeof unkeptReasons;

export const MAX_FILE = 100 * 2 ** 20;
export const MAX_ENTRIES = 300_000;
/** Contents travel, and are stored, in chunks of at most this size. */
export const CHUNK = 64 * 1024;

/** Opens the `changes` stream. The gateway then sends `Known` records, and "stored" for those and for each report. */
export interface FollowParams {
  /** The names of rebuildable folders. */
  skip: string[];
  mounts: { target: string; read_only: boolean }[];
  /** The latest call so far. */
  after: number;
  /** Calls that an earlier guest never answered, and how many milliseconds ago they ended. */
  interrupted: { call: number; ago: number }[];
  /** A folder to follow in place of the workspace. */
  root?: string;
}

export type Known = [path: string, entry: Entry];

/** One record of a report, which ends with "end". A file's new chunks come before its record. */
export interface Reported extends Blame {
  path: string;
  entry?: Entry;
  /** The file starts with all that it held before, which is not sent again. */
  extends?: true;
}

export interface Blame {
  /** `found`: how a path outside the workspace was, just before Berth changed it. */
  cause: "call" | "outside" | "found";
  call?: number;
  /** Other calls that ran at the time, and so may be the true cause. */
  overlaps?: number[];
  /** The latest call that had begun. */
  after: number;
}

/** One record of the `restore` stream, which ends with "end". A file's chunks come after its record. */
export interface Order {
  path: string;
  /** The identity of what must be there now. */
  expect: string;
  entry?: Entry;
}

export interface NotRestored {
  path: string;
  reason: string;
}

/** Why a path cannot be put back, however often that is tried. */
export const lastingReasons = { holdsFiles: "it holds files that stay", noFolder: "its folder cannot be put back" };

/** Equal for two entries if going from one to the other is no change. */
export function identity(entry: Entry | undefined): string {
  if (!entry) return "";
  if (entry.type === "file") return `file ${entry.mode} ${entry.sha256}`;
  if (entry.type === "folder") return `folder ${entry.mode}`;
  return entry.type === "link" ? `link ${entry.target}` : `unkept ${entry.reason} ${entry.stamp}`;
}

/** Sends JSON records and chunks down a stream, many to a write. */
export class RecordWriter {
  private frames: Buffer[] = [];
  private size = 0;

  constructor(private readonly stream: Duplex) {}

  async write(record: unknown): Promise<void> {
    const frame = Buffer.isBuffer(record)
      ? encodeFrame(FrameType.data, 0, record)
      : encodeFrame(FrameType.message, 0, JSON.stringify(record));
    this.frames.push(frame);
    this.size += frame.length;
    if (this.size >= CHUNK) await this.flush();
  }

  /** Sends `last` and all before it. */
  async finish(last: unknown): Promise<void> {
    await this.write(last);
    await this.flush();
  }

  private flush(): Promise<void> {
    const { stream } = this;
    const bytes = Buffer.concat(this.frames.splice(0));
    this.size = 0;
    return new Promise((resolve, reject) => {
      const closed = (): void => reject(whyClosed(stream));
      if (stream.destroyed) return closed();
      stream.once("close", closed).write(bytes, () => {
        stream.off("close", closed);
        resolve();
      });
    });
  }
}

/** What a `RecordWriter` sent: each chunk as a Buffer, and each record as unchecked JSON. Throws when the stream ends. */
export async function* readRecords(stream: Duplex): AsyncGenerator<unknown, never> {
  const records: unknown[] = [];
  const read = frameReader(({ type, payload }) =>
    records.push(type === FrameType.data ? payload : parseUntrusted(payload)),
  );
  for await (const bytes of stream.iterator({ destroyOnReturn: false })) {
    read(bytes);
    for (const record of records.splice(0)) yield record;
  }
  throw whyClosed(stream);
}

function whyClosed(stream: Duplex): Error {
  return stream.errored ?? new BerthError("UNAVAILABLE", "The sandbox's history was cut off.", { hint: "Try again." });
}
