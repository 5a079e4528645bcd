import { type FSWatcher, watch } from "node:fs";
import { basename, dirname } from "node:path";
import { ownMounts } from "../../wire/mountinfo.ts";
import { isWithin } from "../../wire/within.ts";
import { isOnLocalDisk } from "../local-disk.ts";
import { isRealFolder, nameOf, onDisk } from "../paths.ts";

/** The kernel drops events beyond 16,384 and Node does not say so. Well before that, a scan takes their place. */
const MAX_EVENTS = 4096;

/** A watch on each folder of the workspace, which says where to look. */
export class Watches {
  private readonly watchers = new Map<string, FSWatcher[]>();
  private mountedFiles: string[] = [];
  private readonly touched = new Set<string>();
  private events = 0;
  /** `starting`: the next whole scan adds the watches. `blind`: they cannot be had, or would miss changes. */
  private state: "off" | "starting" | "on" | "blind" = "off";

  constructor(
    private readonly root: string,
    private readonly mounts: string[],
  ) {}

  get silent(): boolean {
    return this.events === 0;
  }

  start(): void {
    if (this.state !== "off") return;
    this.state = "starting";
    this.mountedFiles = ownMounts().flatMap(({ at }) => (isWithin(this.root, at) && !isRealFolder(at) ? at : []));
  }

  scanned(): void {
    if (this.state === "starting" && this.watchers.has(this.root)) this.state = "on";
  }

  /** The paths that had an event since the last time, parents first. Undefined if only a scan can tell. */
  take(): string[] | undefined {
    if (this.events > MAX_EVENTS || (this.state === "starting" && this.events > 0)) this.reset("starting");
    const touched = [...this.touched].sort();
    this.touched.clear();
    this.events = 0;
    return this.state === "on" ? touched : undefined;
  }

  /** Call it before reading the folder. With `anew`, the folder may be another than the one watched under its name. */
  add(folder: string, device: number, anew: boolean): void {
    if (this.state === "off" || this.state === "blind") return;
    if (anew) this.remove(folder);
    if (this.watchers.has(folder)) return;
    try {
      const shared = this.mounts.some((mount) => isWithin(mount, folder));
      if (shared && !isOnLocalDisk(folder, device)) throw new Error("the host can change it with no event");
      const watcher = watch(onDisk(folder), { encoding: "buffer", persistent: false }, (_event, name) =>
        this.hear(folder, name ? nameOf(name) : ""),
      );
      this.watchers.set(folder, [watcher]);
      // A write to a file that is a mount of its own, as a hidden one is, is no event in its folder.
      for (const point of this.mountedFiles.filter((point) => dirname(point) === folder))
        this.watchers.get(folder)?.push(watch(point, { persistent: false }, () => this.hear(folder, basename(point))));
    } catch (error) {
      // Such a folder's return, or its chmod, is an event in its parent.
      const passing = ["ENOENT", "EACCES"].includes((error as NodeJS.ErrnoException).code ?? "");
      if (!passing) this.close();
    }
  }

  remove(folder: string): void {
    for (const watcher of this.watchers.get(folder) ?? []) watcher.close();
    this.watchers.delete(folder);
  }

  close(): void {
    this.reset("blind");
  }

  private hear(folder: string, name: string): void {
    // An event about a watched folder itself comes under that folder's own name.
    if (folder === this.root && name === basename(folder)) this.events = MAX_EVENTS;
    if (++this.events <= MAX_EVENTS) this.touched.add(`${folder}/${name}`);
  }

  private reset(state: "starting" | "blind"): void {
    for (const folder of this.watchers.keys()) this.remove(folder);
    if (this.state !== "blind") this.state = state;
  }
}
