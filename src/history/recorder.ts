import { setTimeout } from "node:timers/promises";
import {
  CHUNK,
  identity,
  type Known,
  MAX_ENTRIES,
  MAX_FILE,
  RecordWriter,
  type Reported,
  readRecords,
} from "../wire/changes.ts";
import { checked } from "../wire/checked.ts";
import { BerthError } from "../wire/errors.ts";
import { createPace } from "../wire/pace.ts";
import type { Stream } from "../wire/stream.ts";
import { isList } from "./pack.ts";
import { reported } from "./report-schema.ts";
import type { Store } from "./store.ts";
import { blobOf, type Step, type Stored } from "./timeline.ts";

export interface RecorderOptions {
  store: Store;
  workspace: string;
  /** The number of the latest call. */
  calls(): number;
  onMount(path: string): boolean;
  /** Whether more contents may be stored. It prunes old ones if need be. */
  makeRoom(): Promise<boolean>;
  /** A step is in the journal. */
  stored(step: Step): void;
}

const MAX_STEP = 1000;
const MAX_JOURNAL = 256 * 2 ** 20;
/** Beyond so many small steps for each call, a guest is slowed down, so that it cannot flood the audit. */
const STEPS_PER_CALL = 100;
const SLOWED_MS = 200;
/** Beyond so many changes for each call, its reports are cut off until the next. */
const CHANGES_PER_CALL = 3 * MAX_ENTRIES;

const NO_ROOM: Stored = { type: "unkept", reason: "no_room" };

/** Takes a guest's reports into the store, believing nothing that it can check. */
export class Recorder {
  /** The step that is being gathered, and the paths in it. */
  private step?: Step;
  private readonly paths = new Set<string>();
  /** The chunks of the file that is coming in. With no room, they are only counted. */
  private incoming = { keys: [] as string[], size: 0 };
  private full = false;
  private smallSteps = 0;
  private changes = 0;
  private readonly firstCall: number;

  constructor(
    private readonly stream: Stream,
    private readonly options: RecorderOptions,
  ) {
    this.firstCall = options.calls();
  }

  /** Ends only by throwing: when the stream closes, breaks the rules, or cannot be stored. */
  async run(): Promise<never> {
    const { store, workspace } = this.options;
    const writer = new RecordWriter(this.stream);
    for (const [path, entry] of [...store.timeline.tree]) {
      const blob = blobOf(entry);
      await writer.write([path, blob && !store.blobs.has(blob) ? NO_ROOM : entry] satisfies Known);
    }
    await writer.finish("stored");

    const records = readRecords(this.stream);
    const pace = createPace();
    while (true) {
      const { value: record } = await records.next();
      if (Buffer.isBuffer(record)) await this.takeChunk(record);
      else if (record !== "end") this.takeChange(checked(reported, record));
      else {
        this.endStep();
        if (!store.timeline.workspace) store.add({ mark: "started", workspace });
        this.full = false;
        await writer.finish("stored");
      }
      await pace();
      const calls = this.options.calls() - this.firstCall + 1;
      if (this.changes > calls * CHANGES_PER_CALL) throw broken();
      if (this.smallSteps > calls * STEPS_PER_CALL) {
        this.smallSteps--;
        await setTimeout(SLOWED_MS);
      }
    }
  }

  private async takeChunk(chunk: Buffer): Promise<void> {
    const { incoming } = this;
    const { store, makeRoom } = this.options;
    if (incoming.size === 0) this.full ||= !(await makeRoom());
    incoming.size += chunk.length;
    if (chunk.length === 0 || chunk.length > CHUNK || incoming.keys.length > MAX_FILE / CHUNK + 1) throw broken();
    incoming.keys.push(this.full ? "" : store.blobs.putChunk(chunk));
  }

  private takeChange(record: Reported): void {
    const { path } = record;
    const blame = this.blameOf(record);
    const { step } = this;
    if (step && (step.changes.length >= MAX_STEP || !sameBlame(step, blame) || this.paths.has(path))) this.endStep();
    const old = this.options.store.timeline.tree.get(path);
    // An honest guest stops well before this.
    if (!old && this.options.store.timeline.tree.size > 2 * MAX_ENTRIES) throw broken();
    const after = this.entryOf(record, old);
    this.incoming = { keys: [], size: 0 };
    const oldBlob = blobOf(old);
    if (identity(after) === identity(old) && (!oldBlob || this.options.store.blobs.has(oldBlob))) return;
    this.step ??= { time: new Date().toISOString(), ...blame, changes: [] };
    this.step.changes.push({ path, after });
    this.paths.add(path);
  }

  private entryOf({ entry, extends: extended }: Reported, old: Stored | undefined): Stored | undefined {
    if (entry?.type !== "file") return entry;
    const { keys, size } = this.incoming;
    const base = extended ? blobOf(old) : undefined;
    if (keys.includes("") || (extended && !base)) return { type: "unkept", reason: "no_room", stamp: entry.sha256 };
    if (size + (extended && old?.type === "file" ? old.size : 0) !== entry.size) throw broken();
    const blob = this.options.store.blobs.join(base ? [base, ...keys] : keys);
    // The guest's hash of a file of many chunks only ever tells whether two versions are alike.
    return isList(blob) ? { ...entry, blob } : { ...entry, sha256: blob };
  }

  private blameOf({ path, cause, call, overlaps, after: claimed }: Reported): Omit<Step, "time" | "changes"> {
    const { store, calls, onMount } = this.options;
    const { timeline } = store;
    if (!timeline.workspace) return { cause: "start", after: 0 };
    const after = Math.max(timeline.after, Math.min(claimed, calls()));
    if (timeline.lostAt !== undefined && !onMount(path)) return { cause: "rebuild", after };
    if (cause === "found") return { cause, after: Math.max(after, calls() - 1) };
    return cause === "call" && call && call <= calls() ? { cause, call, overlaps, after } : { cause: "outside", after };
  }

  private endStep(): void {
    const { step } = this;
    const { store, stored } = this.options;
    // A newer stream may have told the guest what is stored, so that must not change any more.
    if (this.stream.destroyed) throw broken();
    if (store.journalSize > MAX_JOURNAL) throw new BerthError("TOO_LARGE", "The workspace holds too many files.");
    if (step) store.add(step);
    store.blobs.pinned.clear();
    for (const key of this.incoming.keys) store.blobs.pinned.add(key);
    if (!step) return;
    this.step = undefined;
    this.paths.clear();
    this.changes += step.changes.length;
    if (step.changes.length < MAX_STEP) this.smallSteps++;
    stored(step);
  }
}

function sameBlame(step: Step, { cause, call, overlaps }: Pick<Step, "cause" | "call" | "overlaps">): boolean {
  return step.cause === cause && step.call === call && String(step.overlaps) === String(overlaps);
}

function broken(): BerthError {
  return new BerthError("UNAVAILABLE", "The sandbox's report of its changes was cut off or malformed.");
}
