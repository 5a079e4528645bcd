import { lstatSync, readdirSync, readlinkSync, type Stats } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import {
  type Blame,
  type Entry,
  type FollowParams,
  identity,
  MAX_ENTRIES,
  MAX_FILE,
  type Reported,
  type UnkeptReason,
} from "../../wire/changes.ts";
import { isDraft } from "../../wire/drafts.ts";
import { isWithin } from "../../wire/within.ts";
import { isOnLocalDisk } from "../local-disk.ts";
import { isRealFolder, mayBeEscaped, nameOf, onDisk } from "../paths.ts";
import { hasSameContents, isSettled, readContents, stampOf } from "./contents.ts";
import type { Clues } from "./suspects.ts";
import type { Watches } from "./watches.ts";

export interface Visit {
  blame(path: string, clues: Clues): Blame;
  send(record: Reported | Buffer): Promise<void>;
  pace(): Promise<void>;
  deep: boolean;
  /** The path had an event, so a folder there may be a new one. */
  touched?: boolean;
  giveWay?(): boolean;
}

/** A file that is being put back. Like any draft, it is never reported. */
export const DRAFT = ".berth-restoring";

/** What the gateway has stored of each path, and the walk that reports where the disk differs from that. */
export class Survey {
  visits = 0;
  sawHardLink = false;
  /** How many it has sent. */
  private chunks = 0;
  private readonly entries = new Map<string, Entry>();
  private readonly children = new Map<string, Set<string>>();
  /** Files that were read so soon after a change that another could leave their stamp the same. */
  private readonly unsettled = new Set<string>();

  constructor(
    readonly root: string,
    private readonly params: FollowParams,
    private readonly watches: Watches,
  ) {}

  learn(path: string, entry: Entry): void {
    this.set(resolve(this.root, path), entry);
  }

  holdsFolderOf(path: string): boolean {
    return this.entries.get(dirname(path))?.type === "folder";
  }

  /** Whether `stats` show just what is stored of the path, and that has the identity `expected`. */
  isStoredAs(path: string, stats: Stats | undefined, expected: string): boolean {
    const entry = this.entries.get(path);
    if (!stats || !entry) return !stats && expected === "";
    if (identity(entry) !== expected) return false;
    if (entry.type === "link") return stats.isSymbolicLink() && entry.target === targetOf(path);
    return entry.type === "file" ? hasSameContents(entry, stats) : stats.isDirectory();
  }

  /** Outside the workspace, what lies above a path may have changed unseen. */
  async visitOutside(path: string, visit: Visit): Promise<void> {
    // Through a link that has taken a folder's place lies some other file.
    if (!isRealFolder(dirname(path))) return this.forget(path, visit);
    for (let folder = dirname(path); folder !== "/"; folder = dirname(folder)) {
      const type = this.entries.get(folder)?.type;
      if (type === "file" || type === "link") await this.visit(folder, { ...visit, deep: false });
    }
    await this.visit(path, visit);
  }

  /** Parents are reported before their new children and after their lost ones, so a report can be cut anywhere. */
  async visit(path: string, visit: Visit): Promise<void> {
    if (++this.visits % 32 === 0) await visit.pace();
    if (isDraft(path) || path.endsWith(`/${DRAFT}`)) return;
    const old = this.entries.get(path);
    const { chunks } = this;
    let stats: Stats | undefined;
    let now: Pick<Reported, "entry" | "extends">;
    let changedAt: number | undefined;
    try {
      stats = lstatSync(onDisk(path), { throwIfNoEntry: false });
      if (!stats) return await this.forget(path, visit);
      if (old?.type === "file" && old.stamp === stampOf(stats) && !this.unsettled.has(path)) return;
      if (!old && this.entries.size >= MAX_ENTRIES * 1.5) return;
      const settled = isSettled(stats);
      const timed = !stats.isDirectory() && stats.ctimeMs <= Date.now() + 1;
      if (timed && isOnLocalDisk(dirname(path), stats.dev)) changedAt = stats.ctimeMs;
      // First, since nothing may come between a file's chunks and its record.
      if (!stats.isDirectory()) await this.forgetBelow(path, visit);
      now = await this.describe(path, stats, old, visit);
      if (settled || !stats.isFile()) this.unsettled.delete(path);
      else this.unsettled.add(path);
    } catch (error) {
      const { syscall, code } = error as NodeJS.ErrnoException;
      if (!syscall) throw error;
      // What cannot be seen just now stays as it was last seen.
      return code === "ENOTDIR" ? this.forget(path, visit) : undefined;
    }

    const entry = now.entry as Entry;
    if (entry.type === "unkept") await this.forgetBelow(path, visit);
    this.set(path, entry);
    // Chunks must be followed by a record, even those of a file that failed, or changed back, while it was read.
    if (identity(entry) !== identity(old) || this.chunks > chunks) {
      const linked = stats.isFile() && stats.nlink > 1;
      this.sawHardLink ||= linked;
      const told = entry.type === "file" && this.unsettled.has(path) ? { ...entry, stamp: undefined } : entry;
      await visit.send({ path: this.onWire(path), ...now, entry: told, ...visit.blame(path, { changedAt, linked }) });
    }
    if (entry.type === "folder" && visit.deep) await this.enter(path, stats, visit);
  }

  private async describe(
    path: string,
    stats: Stats,
    old: Entry | undefined,
    visit: Visit,
  ): Promise<Pick<Reported, "entry" | "extends">> {
    const unkept = (reason: UnkeptReason, stamp?: string): { entry: Entry } => ({
      entry: { type: "unkept", reason, stamp },
    });
    if (this.params.mounts.some(({ target, read_only }) => read_only && target === path)) return unkept("read_only");
    if (this.entries.size >= MAX_ENTRIES && (!old || (old.type === "unkept" && old.reason === "crowded"))) {
      return unkept("crowded");
    }
    if (stats.isSymbolicLink()) return { entry: { type: "link", target: targetOf(path) } };
    if (stats.isDirectory()) {
      const skipped = path !== this.root && this.params.skip.includes(basename(path));
      return skipped ? unkept("rebuildable") : { entry: { type: "folder", mode: stats.mode & 0o7777 } };
    }
    if (!stats.isFile()) return unkept("special");
    const version = `${stats.size}:${stats.mtimeMs}`;
    if (stats.size > MAX_FILE) return unkept("large", version);
    const send: Visit["send"] = (chunk) => {
      this.chunks++;
      return visit.send(chunk);
    };
    return (await readContents(path, stats, old, { ...visit, send })) ?? unkept("unreadable", version);
  }

  private async enter(folder: string, stats: Stats, visit: Visit): Promise<void> {
    if (isWithin(this.root, folder)) this.watches.add(folder, stats.dev, visit.touched === true);
    const prefix = folder === "/" ? folder : `${folder}/`;
    const paths = new Set(this.children.get(folder));
    for (const name of namesIn(folder)) paths.add(prefix + name);
    for (const path of paths) if (!visit.giveWay?.()) await this.visit(path, visit);
  }

  private async forget(path: string, visit: Visit): Promise<void> {
    await this.forgetBelow(path, visit);
    if (!this.entries.delete(path)) return;
    this.unsettled.delete(path);
    this.children.get(dirname(path))?.delete(path);
    await visit.send({ path: this.onWire(path), ...visit.blame(path, {}) });
  }

  private async forgetBelow(path: string, visit: Visit): Promise<void> {
    this.watches.remove(path);
    for (const child of this.children.get(path) ?? []) await this.forget(child, visit);
    this.children.delete(path);
  }

  private set(path: string, entry: Entry): void {
    const parent = dirname(path);
    if (!this.entries.has(path)) this.children.set(parent, (this.children.get(parent) ?? new Set<string>()).add(path));
    this.entries.set(path, entry);
  }

  private onWire(path: string): string {
    return isWithin(this.root, path) ? path.slice(this.root.length + 1) || "." : path;
  }
}

/** None if the folder cannot be read. */
export function namesIn(folder: string): string[] {
  try {
    const names = readdirSync(onDisk(folder));
    return names.some(mayBeEscaped) ? readdirSync(onDisk(folder), "buffer").map(nameOf) : names;
  } catch {
    return [];
  }
}

function targetOf(link: string): string {
  return nameOf(readlinkSync(onDisk(link), "buffer"));
}
