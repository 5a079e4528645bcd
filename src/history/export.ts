import type { AuditLog } from "../audit/log.ts";
import { auditPlace, readHead } from "../audit/place.ts";
import { linesFrom } from "../audit/read.ts";
import type { Profile } from "../config/schema.ts";
import { BerthError } from "../wire/errors.ts";
import { archiveOf } from "./archive.ts";
import { noSuchCall } from "./calls.ts";
import { type ChangeSummary, describeChanges, describePaths, overlapsOf } from "./describe.ts";
import { type History, isOnMount } from "./history.ts";
import { changesIn, isInGit, patchOf, type Span } from "./patch.ts";
import { safeRestore, safeUndo } from "./revert.ts";
import { type Preview, type Review, review } from "./review.ts";
import { historyFolder, Store } from "./store.ts";

export const exportFormats = { events: "application/x-ndjson", patch: "text/x-diff", workspace: "application/x-tar" };

export type ExportFormat = keyof typeof exportFormats;

/** A sandbox's past as the data folder has it. Any process can open it, whatever has become of the sandbox. */
export class Past implements AsyncDisposable {
  private constructor(
    private readonly store: Store,
    private readonly events: string,
    private readonly calls: number,
  ) {}

  static async open(dataDir: string, sandbox: { tenant: string; id: string }): Promise<Past> {
    const place = auditPlace(dataDir, sandbox);
    return new Past(await Store.open(historyFolder(dataDir, sandbox)), place.events, readHead(place).calls);
  }

  /** Lends the past that this process has in memory. An undo waits meanwhile, so `read` must not wait for a client. */
  static borrow<T>(history: History, log: AuditLog, read: (past: Past) => T | Promise<T>): Promise<T> {
    return history.glance(async (store) => read(new Past(store, log.place.events, log.calls)));
  }

  changes(span: Span): ChangeSummary[] {
    const workspace = this.check(span);
    return describeChanges(changesIn(this.store.timeline, span), workspace).changes;
  }

  patch(span: Span): AsyncIterable<string> {
    this.check(span);
    return patchOf(changesIn(this.store.timeline, span), this.store.blobs);
  }

  review(span: Span): Promise<Review> {
    const workspace = this.check(span);
    return review(changesIn(this.store.timeline, span), workspace, this.store.blobs);
  }

  /** What an undo or a restore of `call` would change. It throws what that would. */
  async preview(action: "undo" | "restore", call: number, profile: Profile): Promise<Preview> {
    const { store } = this;
    const workspace = this.check({ call });
    const plan =
      action === "undo" ? safeUndo(store, call) : safeRestore(store, call, (path) => isOnMount(profile, path));
    const left = plan.left.map(({ path }) => path);
    return {
      ...(await review(plan.changes, workspace, store.blobs)),
      ...(action === "undo" && overlapsOf(store.timeline.stepsOf(call))),
      not_restored: describePaths(left, workspace),
    };
  }

  /** Up to the end of `call`, or up to now. What is wrong with the request is thrown before anything is sent. */
  export(format: ExportFormat, call?: number): AsyncIterable<string | Buffer> {
    if (format === "patch") {
      this.check({ to: call });
      // `git apply` refuses a whole patch for one path in a .git folder.
      const changes = changesIn(this.store.timeline, { to: call }).filter((change) => !isInGit(change));
      return patchOf(changes, this.store.blobs);
    }
    if (format === "events") {
      if (call !== undefined)
        throw new BerthError("INVALID_ARGUMENT", "The events are exported whole, with no `call`.");
      return this.eventLines();
    }
    this.check({ call });
    const { timeline, blobs } = this.store;
    return archiveOf(call === undefined ? timeline.tree : timeline.treeAt(timeline.endOf(call)), blobs);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.store.close();
  }

  /** As they were written, so that their chain can still be checked. */
  private async *eventLines(): AsyncGenerator<string> {
    for await (const { text } of linesFrom(this.events, 0)) yield `${text}\n`;
  }

  /** Gives the workspace's path. */
  private check({ call = 0, from = 0, to = 0 }: Span): string {
    const { workspace, pruned } = this.store.timeline;
    if (Math.max(call, from, to) > this.calls) throw noSuchCall(Math.max(call, from, to));
    if (workspace) return workspace;
    const cause = pruned.first > 0 ? "it has been pruned" : "the sandbox never ran, or `audit` is off";
    throw new BerthError("NOT_FOUND", `There is no history of this sandbox's files: ${cause}.`);
  }
}
