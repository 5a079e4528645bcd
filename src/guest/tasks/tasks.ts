import { BerthError } from "../../wire/errors.ts";
import { addNotice, type ToolOutput } from "../../wire/output.ts";
import type { Call, Context } from "../context.ts";
import { followedWith, type Job, type JobOptions } from "./job.ts";
import { Task } from "./task.ts";

const MAX_ENDED = 64;
/** How long an unfinished line must stay the latest output to count as a prompt. */
const PROMPT_MS = 300;

/** Runs jobs against the clock, and keeps those that outlast their call. How many run is bounded by the pid limit. */
export class Tasks {
  /** The calls whose task runs. */
  readonly calls = new Set<number>();
  private readonly tasks = new Map<string, Task>();
  /** The ids of those that have ended, oldest first. */
  private readonly ended: string[] = [];

  constructor(private readonly context: Context) {}

  get running(): number {
    return this.calls.size;
  }

  /** For how many seconds a call waits for its job. */
  waitOf({ wait_seconds, run_in_background }: JobOptions): number {
    return wait_seconds ?? (run_in_background ? 0 : this.context.settings.limits.wait);
  }

  /** Answers with the job's result or, after `wait_seconds`, with the task that it has become. */
  async run(job: Job, options: JobOptions, call: Call): Promise<ToolOutput> {
    const { limits } = this.context.settings;
    const timeout = options.timeout ?? (options.run_in_background ? undefined : limits.timeout);
    const task = new Task(`task-${call.number}`, job, options, timeout && Math.min(timeout, limits.max_timeout));
    await task.wait(this.waitOf(options), call);
    if (call.signal.aborted) {
      task.stop("killed");
      await task.ended;
    }
    if (!task.running && !options.run_in_background) return task.report();

    this.keep(task, call.number);
    if (!task.running) return { task_id: task.id, ...task.report() };
    options.onTask?.(task.id);
    const follow = `Call ${followedWith(options)} with bg_status: "${task.id}" to wait for more, or with bg_kill to end it.`;
    return addNotice(task.report(), `Still running. ${follow}`);
  }

  /** Cancelling this call ends the wait, and leaves the task running. Nobody reads its answer, so it takes no output. */
  async status(id: string, options: { wait_seconds?: number; input?: string }, call: Call): Promise<ToolOutput> {
    const task = this.find(id);
    const seconds = options.wait_seconds ?? this.context.settings.limits.wait;
    if (options.input) type(task, options.input);
    await (options.input ? waitForPrompt(task, seconds, call) : task.wait(seconds, call));
    return call.signal.aborted ? task.summary() : { task_id: id, ...task.report() };
  }

  async kill(id: string): Promise<ToolOutput> {
    const task = this.find(id);
    task.stop("killed");
    await task.ended;
    // However the task ended, this call did what it was asked.
    const { error, ...report } = task.report();
    return { task_id: id, ...report, success: true };
  }

  list(): ToolOutput {
    return { tasks: [...this.tasks.values()].map((task) => task.summary()) };
  }

  private keep(task: Task, call: number): void {
    this.tasks.set(task.id, task);
    this.calls.add(call);
    void task.ended.then((result) => {
      this.calls.delete(call);
      this.ended.push(task.id);
      for (const id of this.ended.splice(0, this.ended.length - MAX_ENDED)) this.tasks.delete(id);
      this.context.taskEnded(call, { task_id: task.id, ...result });
    });
  }

  private find(id: string): Task {
    const task = this.tasks.get(id);
    if (task) return task;
    throw new BerthError("NOT_FOUND", `There is no task ${JSON.stringify(id)} in this sandbox.`, {
      hint: `bg_list shows the running tasks and the last ${MAX_ENDED} that ended. None outlives a stop of the sandbox.`,
    });
  }
}

function type(task: Task, text: string): void {
  if (!task.running) {
    throw new BerthError("INVALID_ARGUMENT", `${task.id} has ended, so it takes no input.`, {
      hint: "Call bg_status without `input` for its result.",
    });
  }
  if (!task.job.input) {
    throw new BerthError("INVALID_ARGUMENT", `The input of ${task.id} is closed.`, {
      hint: "To type into a command, start it with `tty`, or with `run_in_background` and no `stdin`.",
    });
  }
  task.job.input(text);
}

/** A program that was typed into seldom ends, so its next prompt ends the wait as well. */
async function waitForPrompt(task: Task, seconds: number, call: Call): Promise<void> {
  const prompted = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const progress = (text: string): void => {
    call.progress?.(text);
    clearTimeout(timer);
    // biome-ignore lint/suspicious/noControlCharactersInRegex: a prompt may end in a terminal's escape sequences
    if (/[>$#:?)\]] (\x1b\[[\d;?]*[a-zA-Z])*$/.test(text)) timer = setTimeout(() => prompted.abort(), PROMPT_MS);
  };
  await task.wait(seconds, { signal: AbortSignal.any([call.signal, prompted.signal]), progress });
  clearTimeout(timer);
}
