import { resolve } from "node:path/posix";
import pLimit from "p-limit";
import type { AuditLog } from "../audit/log.ts";
import type { Profile } from "../config/schema.ts";
import { atMost } from "../wire/at-most.ts";
import type { FollowParams, NotRestored } from "../wire/changes.ts";
import { BerthError } from "../wire/errors.ts";
import type { Guest } from "../wire/guest.ts";
import type { Stream } from "../wire/stream.ts";
import { isWithin } from "../wire/within.ts";
import { describeChanges, explainLeft } from "./describe.ts";
import { planBuild } from "./plan.ts";
import { MAX_CHANGES, pruneAll, prunePast } from "./prune.ts";
import { putBack } from "./put-back.ts";
import { type Quota, recordWithin } from "./quota.ts";
import { Store } from "./store.ts";
import type { Step, Stored } from "./timeline.ts";

export interface HistoryOptions {
  folder: string;
  log: AuditLog;
  profile(): Profile;
  /** Tells the model something, in its next result. */
  notify(notice: string): void;
  quota: Quota;
}

const SETTLE_MS = 5000;
/** From one call to the next. Making and deleting all that a workspace may hold takes fewer. */
const MAX_EVENTS = 1000;

/** The history of one sandbox's files, for as long as this process has claimed the sandbox. */
export class History {
  private opened?: Promise<Store>;
  private following?: { guest: Guest; stream?: Stream; ready: Promise<void> };
  /** The calls that may change files and that the guest has not answered, with the time at which each failed. */
  private readonly unanswered = new Map<number, number | undefined>();
  private announced = { calls: 0, events: 0 };
  private latestChanging = Number.POSITIVE_INFINITY;
  /** Pruning never runs beside work that reads old contents. */
  private readonly inTurn = pLimit(1);
  private readers = 0;

  constructor(private readonly options: HistoryOptions) {}

  store(): Promise<Store> {
    this.opened ??= Store.open(this.options.folder).catch((error) => {
      this.opened = undefined;
      throw error;
    });
    return this.opened;
  }

  /** Has `guest` report its changes from now on. If its container is a replacement, this rebuilds the workspace. */
  follow(guest: Guest): Promise<void> {
    if (this.following?.guest === guest && !this.following.stream?.destroyed) return this.following.ready;
    this.following?.stream?.destroy();
    const interrupted = [...this.unanswered].map(([call, at]) => ({ call, ago: at ? Date.now() - at : 0 }));
    this.unanswered.clear();
    const following: NonNullable<History["following"]> = {
      guest,
      ready: this.store().then(async (store) => {
        following.stream = this.record(guest, store, interrupted);
        if (store.timeline.lostAt !== undefined) await this.rebuild(guest, store, store.timeline.lostAt);
      }),
    };
    this.following = following;
    following.ready.catch(() => {
      following.stream?.destroy();
      if (this.following === following) this.following = undefined;
    });
    return following.ready;
  }

  /**
   * Runs a call that may change files, in a guest that is followed. A request marked `changesFiles` sees to the rest by
   * itself; for any other work, `hold` keeps the call open in the guest.
   */
  async during<T>(call: number, hold: Guest | undefined, work: () => Promise<T>): Promise<T> {
    this.latestChanging = call;
    this.unanswered.set(call, undefined);
    const held = hold?.open("changing", { call });
    try {
      await held?.iterator({ destroyOnReturn: false }).next();
      const output = await work();
      this.unanswered.delete(call);
      return output;
    } catch (error) {
      const cutOff = this.following?.stream?.destroyed && this.unanswered.has(call);
      if (cutOff) this.unanswered.set(call, Date.now());
      else this.unanswered.delete(call);
      throw error;
    } finally {
      held?.destroy();
    }
  }

  /** Brings the history up to date now: the whole workspace, and these paths outside it. `guest` is followed. */
  async sync(guest: Guest, paths: string[] = []): Promise<void> {
    const { error } = await guest.request("sync", { paths });
    if (error) throw BerthError.from(error);
  }

  /** Like `sync`, if a guest is followed, as before it goes. One that does not answer holds nothing up for long. */
  async settle(): Promise<void> {
    const { guest, stream } = this.following ?? {};
    if (!guest || stream?.destroyed) return;
    await atMost(SETTLE_MS, this.sync(guest));
  }

  /** Makes a followed guest's workspace hold `state`, whose contents are in `source`. Mounts are never written to. */
  async build(guest: Guest, state: Map<string, Stored>, source: Store): Promise<NotRestored[]> {
    await this.sync(guest);
    const { changes, left } = planBuild((await this.store()).timeline.tree, state, this.onMount);
    const failed = await putBack(guest, changes, source.blobs, 0);
    await this.sync(guest);
    return [...left, ...failed];
  }

  /** The container is gone. True if there is a history, from which `follow` will rebuild the workspace in the next. */
  async markLost(): Promise<boolean> {
    const store = await this.store();
    if (store.timeline.workspace) store.add({ mark: "lost" });
    return store.timeline.workspace !== undefined;
  }

  /** Runs work that needs the past to stay as it is, and may wait for the guest's reports. */
  async reading<T>(work: (store: Store) => Promise<T>): Promise<T> {
    this.readers++;
    try {
      return await this.glance(work);
    } finally {
      this.readers--;
    }
  }

  /** As `reading`, for work that waits for nothing. */
  async glance<T>(work: (store: Store) => Promise<T>): Promise<T> {
    const store = await this.store();
    return this.inTurn(() => work(store));
  }

  /** Frees about `bytes` of the past, or `all`: the present too, unless a guest is reporting. Gives the new size. */
  async prune(bytes: number | "all"): Promise<number> {
    const store = await this.store();
    // A reader may be waiting for the very report that wants room.
    if (this.readers > 0) return store.size;
    await this.inTurn(() => {
      const idle = !this.following || this.following.stream?.destroyed;
      if (bytes !== "all") return prunePast(store, bytes, this.latestChanging);
      return idle ? pruneAll(store, this.options.log.calls) : undefined;
    });
    return store.size;
  }

  readonly onMount = (path: string): boolean => isOnMount(this.options.profile(), path);

  async close(): Promise<void> {
    this.following?.stream?.destroy();
    await this.opened?.then((store) => store.close()).catch(() => {});
  }

  private record(guest: Guest, store: Store, interrupted: FollowParams["interrupted"]): Stream {
    const { log, profile } = this.options;
    const { workspace, history_skip: skip } = profile();
    const mounts = profile().mounts.map(({ target, read_only }) => ({ target: resolve(target), read_only }));
    const params: FollowParams = { skip, mounts, after: log.calls - 1, interrupted };
    // Only the next call needs to hear that a report is stored.
    const stream = guest.open("changes", params, { unhurried: true });
    let sincePruned = MAX_CHANGES;
    const stored = (step: Step): void => {
      this.announce(step, workspace);
      sincePruned += step.changes.length;
      // The latest call's changes stay, so a pruning may free nothing, and must not then run again at each step.
      if (store.timeline.changeCount <= MAX_CHANGES || sincePruned < MAX_CHANGES / 2) return;
      sincePruned = 0;
      this.prune(0).catch(() => {});
    };
    recordWithin(this.options, stream, { store, workspace, calls: () => log.calls, onMount: this.onMount, stored });
    return stream;
  }

  private announce({ cause, call, overlaps, changes }: Step, workspace: string): void {
    if (cause !== "call" && cause !== "outside") return;
    const { calls } = this.options.log;
    if (this.announced.calls !== calls) this.announced = { calls, events: 0 };
    // The history can be pruned and the audit cannot, so a guest that reports without end fills only the history.
    if (++this.announced.events > MAX_EVENTS) return;
    const blame = cause === "call" ? { call, overlaps } : { outside: true };
    const muted = this.announced.events === MAX_EVENTS || undefined;
    // The log abridges a long list, and the count stays.
    const described = { ...describeChanges(changes, workspace), total_changes: changes.length };
    this.options.log.record("files.changed", "sandbox", { muted, ...blame, ...described });
  }

  private async rebuild(guest: Guest, store: Store, lostAt: number): Promise<void> {
    const { log, notify, profile } = this.options;
    const left = await this.build(guest, store.timeline.treeAt(lostAt), store);
    store.add({ mark: "rebuilt" });
    log.record("sandbox.rebuilt", "gateway", { not_restored: left.length });
    const files = this.onMount(".")
      ? "Its workspace is a mount, and is untouched"
      : "Its workspace was rebuilt from history, which may lack the changes of a call that was cut off";
    const missing = left.length > 0 ? ` Not restored: ${explainLeft(left, profile().workspace)}` : "";
    notify(`The sandbox's container was gone. ${files}; its variables, processes and other files are lost.${missing}`);
  }
}

export function isOnMount({ workspace, mounts }: Profile, path: string): boolean {
  return mounts.some(({ target }) => isWithin(resolve(target), resolve(workspace, path)));
}
