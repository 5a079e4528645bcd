import { atMost } from "../wire/at-most.ts";
import { BerthError } from "../wire/errors.ts";
import { addNotice, type ToolOutput } from "../wire/output.ts";
import { formatSize } from "../wire/text/size.ts";
import { DiskMeter, type MeterOptions } from "./disk-meter.ts";
import type { Sandbox } from "./sandbox.ts";

interface DiskCall {
  tool: string;
  args: Record<string, unknown>;
  changesFiles: boolean;
}

/** Room for the logs and lock files that commands write while they clean up. */
const SLACK = 2 ** 20;
const MAX_STRIKES = 3;
const SEARCH_MS = 300;
const PATIENCE_MS = 3000;
const HINT =
  "Delete what is not needed (`du -sh /workspace/* /tmp/* ~` shows what is large), or use a profile with more `disk`.";

/**
 * Holds a sandbox to its `disk`. Each time that it is found to have grown while over the limit is a strike, at which the
 * guest is asked to end whatever writes. At the third the container is stopped, which needs no help from the guest, and
 * from then on its files can only be read or deleted, until it is under the limit.
 */
export class DiskLimit {
  readonly meter: DiskMeter;
  private strikes = 0;
  private struckAt = 0;
  /** While it is over the limit, the usage that it must not exceed. */
  private tolerated?: number;

  constructor(
    private readonly sandbox: Sandbox,
    private readonly options: Pick<MeterOptions, "link" | "measure" | "neighbours">,
  ) {
    const threshold = (): number => this.tolerated ?? this.limit;
    this.meter = new DiskMeter({ ...options, threshold, measured: (used, again) => this.judge(used, again) });
  }

  /** Runs a call, and makes its result DISK_FULL if the sandbox grew past its limit meanwhile. */
  async around(call: DiskCall, work: () => Promise<ToolOutput>): Promise<ToolOutput> {
    const refusal = this.refusal(call) && (await this.recheck(call));
    if (refusal) return { error: refusal.toJSON() };
    const began = performance.now();
    const output = await this.meter.during(work, call.changesFiles && this.over);

    if (!output.error && endedBy(output, "SIGXFSZ", 153)) {
      return { ...output, error: this.full("A file would have been larger than the whole of it.").toJSON() };
    }
    if (!this.over) return output;
    const guilty = (call.changesFiles && this.struckAt > began) || (!output.error && endedBy(output, "SIGKILL", 137));
    const full = this.full("Whatever was still writing has been ended, and what it wrote is still there.");
    return guilty ? { ...output, error: full.toJSON() } : addNotice(output, `${full.message} ${full.details.hint}`);
  }

  /** How many more bytes may be sent to it now. It must be running. */
  async room(): Promise<number> {
    return this.confined ? this.limit - (await this.meter.read()) : Number.POSITIVE_INFINITY;
  }

  full(detail: string): BerthError {
    const message = `The sandbox's disk limit is ${formatSize(this.limit)}, and its files take ${formatSize(this.meter.used)}. ${detail}`;
    const hint = this.strikes >= MAX_STRIKES ? "Delete files with the fs tool's delete or rmdir." : HINT;
    return new BerthError("DISK_FULL", message, { hint });
  }

  /** The limit does not cover a writable mount, and only the guest knows where a path leads. */
  private get confined(): boolean {
    return this.sandbox.profile.mounts.every(({ read_only }) => read_only);
  }

  private get limit(): number {
    return this.sandbox.hasProfile ? this.sandbox.profile.disk : Number.POSITIVE_INFINITY;
  }

  private get over(): boolean {
    return this.tolerated !== undefined;
  }

  private refusal({ tool, args, changesFiles }: DiskCall): BerthError | undefined {
    if (!changesFiles || (tool === "fs" && (args.action === "delete" || args.action === "rmdir"))) return undefined;
    if (this.strikes >= MAX_STRIKES) return this.full("It kept growing, so it runs nothing until files are deleted.");
    const bytes = tool === "fs" && typeof args.content === "string" ? args.content.length : 0;
    const fits = bytes * (args.encoding === "base64" ? 0.75 : 1) <= Math.max(this.limit - this.meter.used, 0);
    return fits || !this.confined ? undefined : this.full("This does not fit, so nothing was written.");
  }

  /** A refusal never rests on an old measurement. */
  private async recheck(call: DiskCall): Promise<BerthError | undefined> {
    await this.meter.read().catch(() => {});
    return this.refusal(call);
  }

  private async judge(used: number, measureAgain: () => Promise<number>): Promise<void> {
    if (used <= this.limit) {
      this.strikes = 0;
      this.tolerated = undefined;
    } else if (this.tolerated !== undefined && used <= this.tolerated) {
      this.tolerated = Math.min(this.tolerated, used + SLACK);
    } else {
      this.strikes++;
      this.tolerated ??= this.limit;
      await this.endWriters();
      this.struckAt = performance.now();
      const after = await measureAgain();
      this.tolerated = after > this.limit ? after + SLACK : undefined;
    }
  }

  private async endWriters(): Promise<void> {
    // A writer that slipped through the first search is a slow one.
    const ms = SEARCH_MS * this.strikes ** 2;
    const asked = this.strikes < MAX_STRIKES ? this.options.link()?.request("endWriters", { ms }) : undefined;
    if (!(await atMost(ms + PATIENCE_MS, asked))) await this.sandbox.stop("it kept writing past its disk limit");
  }
}

/** A shell reports a signal that ended its last command as an exit code. */
function endedBy({ signal, exit_code }: ToolOutput, name: string, code: number): boolean {
  return signal === name || exit_code === code;
}
