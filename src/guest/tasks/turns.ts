import { BerthError } from "../../wire/errors.ts";
import type { ToolOutput } from "../../wire/output.ts";
import type { Call } from "../context.ts";
import { followedWith, type Job, type JobOptions } from "./job.ts";
import type { Tasks } from "./tasks.ts";

/** For what runs one job at a time: calls that arrive together run in order, and behind a task a call is BUSY. */
export class Turns {
  private lastInLine: Promise<unknown> = Promise.resolve();
  /** The job that has outlasted its call, if there is one. */
  private task: string | undefined;

  /** `subject` starts a sentence, as "The Python interpreter" does. */
  constructor(
    private readonly subject: string,
    private readonly tasks: Tasks,
  ) {}

  run(start: () => Promise<Job>, options: JobOptions, call: Call): Promise<ToolOutput> {
    const arrived = performance.now();
    const result = this.lastInLine.then(() => this.take(start, options, call, (performance.now() - arrived) / 1000));
    this.lastInLine = result.then(noop, noop);
    return result;
  }

  private async take(start: () => Promise<Job>, options: JobOptions, call: Call, queued: number): Promise<ToolOutput> {
    if (call.signal.aborted) return { success: false, status: "killed", output: "" };
    if (this.task) {
      throw new BerthError("BUSY", `${this.subject} is still running ${this.task}.`, {
        hint: `Call ${followedWith(options)} with bg_status: "${this.task}" to wait for it, or with bg_kill to interrupt it.`,
        task_id: this.task,
      });
    }
    const job = await start();
    const onTask = (id: string): void => {
      this.task = id;
      void Promise.allSettled([job.ended]).then(() => {
        this.task = undefined;
      });
    };
    // Time in the queue counts, since clients give up on a call after a minute.
    const wait = this.tasks.waitOf(options);
    const wait_seconds = Math.max(wait - Math.floor(queued), Math.min(wait, 1));
    return this.tasks.run(job, { ...options, wait_seconds, onTask }, call);
  }
}

function noop(): void {}
