import { type Blame, type FollowParams, type Known, RecordWriter, readRecords } from "../../wire/changes.ts";
import { asBerthError } from "../../wire/errors.ts";
import { createPace } from "../../wire/pace.ts";
import type { Stream } from "../../wire/stream.ts";
import { Survey, type Visit } from "./survey.ts";
import type { Spot, Suspects } from "./suspects.ts";
import { Watches } from "./watches.ts";

interface LookOptions {
  /** Scan the whole workspace, even if the watches say where to look. */
  everywhere?: boolean;
  /** Present if nobody waits for this look. Once it gives true, the scan ends early. */
  giveWay?(): boolean;
}

/**
 * Watching starts once calls have waited for so many paths to be scanned. All the containers of one user id share 128
 * inotify instances, so a sandbox that is cheap to scan leaves its own to the programs that need one.
 */
const WATCH_AFTER = 200;

/** Sends reports down one `changes` stream. Each is stored by the time that its method returns. */
export class Reporter {
  readonly survey: Survey;
  private readonly watches: Watches;
  private readonly writer: RecordWriter;
  private readonly replies: AsyncGenerator<unknown>;
  private readonly closed = new AbortController();
  private scanned = 0;
  private mustReport = true;

  constructor(
    root: string,
    params: FollowParams,
    private readonly stream: Stream,
    private readonly suspects: Suspects,
  ) {
    this.watches = new Watches(
      root,
      params.mounts.map(({ target }) => target),
    );
    this.survey = new Survey(root, params, this.watches);
    this.writer = new RecordWriter(stream);
    this.replies = readRecords(stream);
    stream.once("close", () => {
      this.closed.abort(stream.errored ?? asBerthError(new Error("The sandbox's history was cut off. Try again.")));
      this.watches.close();
    });
  }

  /** Learns what the gateway has, and reports how the workspace differs from that. */
  async start(): Promise<void> {
    for (let record = await this.reply(); record !== "stored"; record = await this.reply()) {
      this.survey.learn(...(record as Known));
    }
    await this.look();
  }

  async look({ everywhere = false, giveWay }: LookOptions = {}): Promise<void> {
    const { survey, watches } = this;
    const lineup = this.suspects.lineup();
    // Two turns of the event loop hold one whole poll, which brings in every event up to now.
    await new Promise((polled) => setImmediate(setImmediate, polled));
    const touched = watches.take();
    if (touched?.length === 0 && !everywhere && lineup.outside.length === 0) return lineup.dismiss();
    const blame: Visit["blame"] = (path, clues) =>
      lineup.blame(path, { ...clues, unseen: touched?.length === 0 && watches.silent });

    await this.report(blame, async (visit) => {
      for (const { path, deep } of lineup.outside)
        await survey.visitOutside(path, { ...visit, deep, blame: lineup.blame });
      survey.sawHardLink = false;
      for (const path of touched ?? []) {
        if (survey.holdsFolderOf(path)) await survey.visit(path, { ...visit, touched: true });
      }
      // A file's other names get no event.
      if (touched && !everywhere && !survey.sawHardLink) return;
      if (this.scanned >= WATCH_AFTER) watches.start();
      const before = survey.visits;
      await survey.visit(survey.root, { ...visit, giveWay });
      if (!giveWay) this.scanned += survey.visits - before;
      if (!giveWay?.()) watches.scanned();
    });
    if (!giveWay?.()) lineup.dismiss();
  }

  /** Reports how places outside the workspace are now. */
  find(spots: Spot[]): Promise<void> {
    const found: Blame = { cause: "found", after: 0 };
    return this.report(
      () => found,
      async (visit) => {
        for (const { path, deep } of spots) await this.survey.visitOutside(path, { ...visit, deep });
      },
    );
  }

  private async report(blame: Visit["blame"], walk: (visit: Visit) => Promise<void>): Promise<void> {
    const send = (record: unknown): Promise<void> => {
      this.mustReport = true;
      return this.writer.write(record);
    };
    try {
      this.closed.signal.throwIfAborted();
      await walk({ blame, send, pace: createPace(this.closed.signal), deep: true });
      if (!this.mustReport) return;
      this.mustReport = false;
      await this.writer.finish("end");
      await this.reply();
    } catch (error) {
      // The survey is now ahead of what is stored, so it must not be used again.
      this.stream.destroy(asBerthError(error));
      throw error;
    }
  }

  private async reply(): Promise<unknown> {
    return (await this.replies.next()).value;
  }
}
