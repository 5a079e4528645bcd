import { existsSync } from "node:fs";
import { dirname } from "node:path";
import pLimit from "p-limit";
import type { FollowParams } from "../../wire/changes.ts";
import { BerthError } from "../../wire/errors.ts";
import type { Stream } from "../../wire/stream.ts";
import { isWithin } from "../../wire/within.ts";
import type { Context } from "../context.ts";
import { onDisk, realPath } from "../paths.ts";
import { Reporter } from "./reporter.ts";
import { restore } from "./restore.ts";
import { namesIn } from "./survey.ts";
import type { Spot, Suspects } from "./suspects.ts";

const QUIET_MS = 1000;
/** Looks that nobody waits for take about this share of the time, at most. */
const IDLE_SHARE = 0.02;
const MAX_REST_MS = 60_000;

/**
 * Keeps the gateway's history up to date. It looks for changes before and after each call that may make some, so that
 * nothing is overwritten before it is stored, and each change has its cause.
 */
export class Changes {
  private reporter?: Reporter;
  /** Looks take turns, and no call begins during one. */
  private readonly inTurn = pLimit(1);
  private timer?: NodeJS.Timeout;
  private calledAt = 0;
  private scannedAt = 0;

  constructor(
    private readonly context: Context,
    private readonly suspects: Suspects,
  ) {}

  /** The `changes` stream. Each starts afresh from what the gateway has stored. */
  async follow(params: FollowParams, stream: Stream): Promise<void> {
    const reporter = new Reporter(
      realPath(params.root ?? this.context.settings.workspace),
      params,
      stream,
      this.suspects,
    );
    this.reporter = reporter;
    await this.inTurn(() => {
      this.suspects.inherit(params);
      return reporter.start();
    });
    this.lookLater(QUIET_MS);
  }

  /** Runs a call. The look that follows one that may change files holds up the next such call, not this one's answer. */
  async around<T>(call: number, changesFiles: boolean, work: () => Promise<T>): Promise<T> {
    if (!changesFiles) {
      this.suspects.saw(call);
      return work();
    }
    await this.withReporter(async (reporter) => {
      await reporter.look();
      this.suspects.begin(call);
    });
    try {
      return await work();
    } finally {
      this.suspects.end(call);
      this.calledAt = performance.now();
      // After the answer, which is sent in this turn.
      process.nextTick(() => this.lookSoon());
    }
  }

  /** The `changing` stream: a call that is not one request, such as an upload, lasts as long as this is open. */
  hold({ call }: { call: number }, stream: Stream): Promise<void> {
    const closed = new Promise<void>((resolve) => stream.once("close", resolve));
    return this.around(call, true, () => {
      stream.write("go");
      return closed;
    });
  }

  /** The `restore` stream. */
  restore({ call }: { call: number }, stream: Stream): Promise<void> {
    return this.around(call, true, () => {
      const { survey } = this.current();
      return restore(survey, stream, (path) => {
        if (!isWithin(survey.root, path)) this.suspects.follow(call, [{ path, deep: false }]);
      });
    });
  }

  /** Answers once the whole workspace, and these paths outside it, are stored as they are now. */
  async sync({ paths = [] }: { paths?: string[] }): Promise<Record<string, never>> {
    await this.withReporter(async (reporter) => {
      await reporter.look({ everywhere: true });
      await reporter.find(paths.map((path) => ({ path, deep: false })));
    });
    return {};
  }

  /** The `fs` tool is about to change these real paths, and with `deep` all below them. */
  async announce(call: number, paths: string[], deep: boolean): Promise<void> {
    if (!this.suspects.has(call)) return;
    const { root } = this.current().survey;
    const outside = paths
      .filter((path) => !isWithin(root, path) && !isWithin(path, root) && !/^\/(proc|sys)(\/|$)/.test(path))
      .map((path) => spotOf(path, deep));
    if (outside.length > 0) {
      // It has changed nothing yet, so nothing that this look finds is its doing.
      this.suspects.claim(call, []);
      await this.withReporter(async (reporter) => {
        // What a call beside this one has just changed there must not pass for how it was found.
        await reporter.look();
        await reporter.find(outside);
      });
    }
    this.suspects.claim(call, paths);
    this.suspects.follow(call, outside);
  }

  private lookSoon(): void {
    // A look that fails has closed its stream, and the next stream finds what it missed.
    this.withReporter((reporter) => reporter.look()).catch(() => {});
  }

  /** Finds what changes between calls, and after calls what the watches missed. It gives way to any call. */
  private lookLater(ms: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(async () => {
      const started = performance.now();
      if (!this.suspects.running && started - this.calledAt >= QUIET_MS) {
        const everywhere = this.scannedAt < this.calledAt;
        const giveWay = (): boolean => this.inTurn.pendingCount > 0;
        await this.withReporter((reporter) => reporter.look({ everywhere, giveWay })).catch(() => {});
        this.scannedAt = started;
      }
      this.lookLater(Math.min(MAX_REST_MS, Math.max(QUIET_MS, (performance.now() - started) / IDLE_SHARE)));
    }, ms).unref();
  }

  private withReporter(work: (reporter: Reporter) => Promise<void>): Promise<void> {
    const { reporter } = this;
    return this.inTurn(() => work(reporter ?? this.current()));
  }

  private current(): Reporter {
    if (this.reporter) return this.reporter;
    throw new BerthError("UNAVAILABLE", "The sandbox's history is not connected, so nothing was run.", {
      hint: "Try again.",
    });
  }
}

/** Where to look, both before and after a change to `path`. What a folder holds is left alone, unless it is `deep`. */
function spotOf(path: string, deep: boolean): Spot {
  if (!existsSync(onDisk(dirname(path)))) return spotOf(dirname(path), true);
  return { path, deep: deep || namesIn(path).length === 0 };
}
