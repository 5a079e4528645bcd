import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { linesFrom } from "../audit/read.ts";
import { AppendFile } from "../data/append-file.ts";
import { Blobs } from "./blobs.ts";
import { type Change, isStep, type Line, type Stored, Timeline } from "./timeline.ts";

export function historyFolder(dataDir: string, { tenant, id }: { tenant: string; id: string }): string {
  return join(dataDir, "history", tenant, id);
}

/** One sandbox's history on disk: a journal and the contents that it cites. Any process may read; its claimant writes. */
export class Store {
  private journal?: AppendFile;
  private closed = false;

  private constructor(
    private readonly folder: string,
    public timeline: Timeline,
    readonly blobs: Blobs,
    /** Up to the end of its last whole line. */
    public journalSize: number,
  ) {}

  /** The journal is read first: contents are always written before the line that cites them. */
  static async open(folder: string): Promise<Store> {
    const timeline = new Timeline();
    let size = 0;
    for await (const { text, end } of linesFrom(join(folder, JOURNAL), 0)) {
      const line = decode(text);
      if (line) timeline.add(line);
      size = end;
    }
    return new Store(folder, timeline, await Blobs.open(folder), size);
  }

  get size(): number {
    return this.journalSize + this.blobs.size;
  }

  add(line: Line): void {
    if (this.closed) throw new Error("the history is closed");
    if (!this.journal) {
      mkdirSync(this.folder, { recursive: true });
      this.journal = new AppendFile(join(this.folder, JOURNAL));
      this.journal.truncate(this.journalSize);
    }
    this.journal.append(Buffer.from(encode(line)));
    this.journalSize = this.journal.size;
    this.timeline.add(line);
  }

  /** Replaces the whole journal, in one step. */
  rewrite(lines: Line[]): void {
    if (this.closed) throw new Error("the history is closed");
    const path = join(this.folder, JOURNAL);
    const bytes = Buffer.concat(lines.map((line) => Buffer.from(encode(line))));
    try {
      writeFileSync(`${path}.tmp`, bytes, { flush: true });
      renameSync(`${path}.tmp`, path);
    } finally {
      rmSync(`${path}.tmp`, { force: true });
    }
    void this.journal?.close();
    this.journal = undefined;
    this.journalSize = bytes.length;
    this.timeline = new Timeline();
    for (const line of lines) this.timeline.add(line);
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.blobs.close();
    await this.journal?.close();
  }
}

const JOURNAL = "journal.jsonl";

/** A change is written as its path and its new entry: the old one follows from the lines before. */
function encode(line: Line): string {
  const written = isStep(line) ? { ...line, changes: line.changes.map(({ path, after }) => [path, after]) } : line;
  return `${JSON.stringify(written)}\n`;
}

/** A line that a power cut damaged is passed over. The next scan finds what it told. */
function decode(text: string): Line | undefined {
  try {
    const line = JSON.parse(text);
    if (!("changes" in line)) return typeof line.mark === "string" ? line : undefined;
    const changes: Change[] = line.changes.map(([path, after]: [string, Stored | null]) => ({
      path,
      after: after ?? undefined,
    }));
    const isWhole = Number.isInteger(line.after) && changes.every(({ path }) => typeof path === "string");
    return isWhole ? { ...line, changes } : undefined;
  } catch {
    return undefined;
  }
}
