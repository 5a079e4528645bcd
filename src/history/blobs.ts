import { closeSync, existsSync, fstatSync, mkdirSync, openSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { AppendFile } from "../data/append-file.ts";
import { BerthError } from "../wire/errors.ts";
import { createPace } from "../wire/pace.ts";
import { encodeRecord, isList, keyOf, type Location, type Pack, readContents, readRecord, scanPack } from "./pack.ts";

const MAX_KEYS = 1_000_000;

/** One sandbox's file contents, each distinct chunk once, in a few packs that only grow. Only its claimant may write. */
export class Blobs {
  /** What the packs take on disk. */
  size = 0;
  /** Keys that were stored for a step that is not yet in the journal. */
  readonly pinned = new Set<string>();
  private readonly index = new Map<string, Location>();
  private packs: Pack[] = [];
  private writer?: { file: AppendFile; pack: Pack };
  /** The number of the pack to write to. */
  private number = 1;
  private retiring = new Set<Pack>();
  private closed = false;

  private constructor(private readonly folder: string) {}

  static async open(folder: string): Promise<Blobs> {
    const blobs = new Blobs(folder);
    const names = existsSync(folder) ? readdirSync(folder).filter((name) => /^\d+\.pack$/.test(name)) : [];
    const numbers = names.map((name) => Number.parseInt(name, 10)).sort((a, b) => a - b);
    // All are opened at once: an open pack can still be read when its writer has compacted it away.
    for (const [index, pack] of numbers.map((number) => blobs.openPack(number)).entries()) {
      const { size, whole } = await scanPack(pack, blobs.index);
      blobs.size += size;
      // Nothing is written after a torn record, nor is one cut off: the next pack takes over.
      blobs.number = (numbers[index] as number) + (whole ? 0 : 1);
    }
    return blobs;
  }

  /** The index is in memory, so it has a bound of its own. */
  get full(): boolean {
    return this.index.size >= MAX_KEYS;
  }

  putChunk(chunk: Buffer): string {
    return this.put(chunk, false);
  }

  /** The key of these contents joined. */
  join(keys: string[]): string {
    if (keys.length > 1) return this.put(Buffer.from(keys.join("\n")), true);
    return keys[0] ?? this.putChunk(Buffer.alloc(0));
  }

  has(key: string): boolean {
    return this.index.has(key);
  }

  /** The chunks that `key` stands for. Throws if one is missing or damaged. */
  *read(key: string): Generator<Buffer> {
    // A log that was appended to a million times is a list that deep, so there is no recursion.
    const stack = [key];
    for (let next = stack.pop(); next; next = stack.pop()) {
      if (isList(next)) stack.push(...this.parts(next).reverse());
      else yield this.get(next);
    }
  }

  /** Adds `key` and all that it needs to `live`, and gives the stored size of those that were new there. */
  mark(key: string, live: Set<string>): number {
    let size = 0;
    const stack = [key];
    for (let next = stack.pop(); next; next = stack.pop()) {
      const location = live.has(next) ? undefined : this.index.get(next);
      if (!location) continue;
      live.add(next);
      size += location.length;
      if (isList(next)) stack.push(...this.parts(next));
    }
    return size;
  }

  /** Keeps only `live`, and what is stored meanwhile. The old packs go once the new one is on the disk. */
  async compact(live: Set<string>): Promise<void> {
    const old = this.packs;
    void this.writer?.file.close();
    this.writer = undefined;
    this.number++;
    this.packs = [];
    this.retiring = new Set(old);
    try {
      const pace = createPace();
      for (const key of live) {
        const location = this.index.get(key);
        if (location && this.retiring.has(location.pack)) this.append(key, readRecord(location));
        await pace();
      }
      await (this.writer as Blobs["writer"])?.file.sync();
    } catch (error) {
      this.packs.unshift(...old);
      this.retiring.clear();
      throw error;
    }
    for (const [key, { pack }] of this.index) if (this.retiring.has(pack)) this.index.delete(key);
    this.retiring.clear();
    for (const { fd, path } of old) {
      this.size -= fstatSync(fd).size;
      closeSync(fd);
      rmSync(path);
    }
  }

  async close(): Promise<void> {
    this.closed = true;
    this.index.clear();
    for (const { fd } of this.packs.splice(0)) closeSync(fd);
    await this.writer?.file.close();
  }

  private put(contents: Buffer, list: boolean): string {
    const key = keyOf(contents, list);
    this.pinned.add(key);
    const known = this.index.get(key);
    if (!known || this.retiring.has(known.pack)) this.append(key, encodeRecord(key, contents));
    return key;
  }

  private append(key: string, record: Buffer): void {
    if (this.closed) throw new Error("the history is closed");
    if (!this.writer) {
      mkdirSync(this.folder, { recursive: true });
      const file = new AppendFile(this.pathOf(this.number));
      const pack = this.packs.find(({ path }) => path === this.pathOf(this.number)) ?? this.openPack(this.number);
      this.writer = { file, pack };
    }
    const { file, pack } = this.writer;
    const offset = file.size;
    file.append(record);
    this.index.set(key, { pack, offset, length: record.length });
    this.size += record.length;
  }

  private parts(key: string): string[] {
    return this.get(key).toString().split("\n");
  }

  private get(key: string): Buffer {
    const location = this.index.get(key);
    const contents = location && readContents(key, location);
    if (contents) return contents;
    // Forgotten, so that it is stored again if it is ever sent again.
    this.index.delete(key);
    throw new BerthError("UNAVAILABLE", `The stored contents ${key} are missing or damaged.`);
  }

  private openPack(number: number): Pack {
    const pack = { path: this.pathOf(number), fd: openSync(this.pathOf(number), "r") };
    this.packs.push(pack);
    return pack;
  }

  private pathOf(number: number): string {
    return join(this.folder, `${number}.pack`);
  }
}
