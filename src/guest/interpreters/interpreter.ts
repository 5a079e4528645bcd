import type { PythonArgs } from "../../wire/args/interpreters.ts";
import { addNotice, type ToolOutput } from "../../wire/output.ts";
import type { Handler } from "../context.ts";
import { Capture } from "../output/capture.ts";
import { childEnvironment } from "../processes/environment.ts";
import type { Exit } from "../processes/programs.ts";
import { repairCandidates } from "../repair/candidates.ts";
import type { Job } from "../tasks/job.ts";
import type { Runner } from "../tasks/runner.ts";
import { Turns } from "../tasks/turns.ts";
import { type Answer, Driver, type Language } from "./driver.ts";
import { describeExit, presentExit, presentReply } from "./results.ts";

/** A language's notebook: it takes calls in order, and outlives each process that runs them. */
export class Interpreter {
  private driver: Driver | undefined;
  /** What is printed between calls waits here for the next one. */
  private readonly output: Capture;
  private readonly turns: Turns;

  constructor(
    private readonly language: Language,
    private readonly guest: Runner,
  ) {
    this.output = new Capture(guest.context.settings.limits.max_output);
    this.turns = new Turns(`The ${language.name} interpreter`, guest.tasks);
  }

  readonly run: Handler<PythonArgs> = (args, call) => {
    const { code: command = "", timeout, wait_seconds } = args;
    return this.turns.run(() => this.start(args), { tool: this.language.tool, command, timeout, wait_seconds }, call);
  };

  private async start(args: PythonArgs): Promise<Job> {
    const lost = args.reset ? undefined : this.driver?.exit;
    const driver = this.driver && !args.reset && !lost ? this.driver : await this.replaceDriver(args);
    const stop: Stop = {};
    const ended = this.evaluate(driver, args, stop).then((output) => (lost ? this.reportLoss(output, lost) : output));
    return { ended, output: this.output, stop: () => Object.assign(stop, { done: driver.interrupt() }) };
  }

  private async replaceDriver({ reset }: PythonArgs): Promise<Driver> {
    const { context, fifos } = this.guest;
    await this.driver?.kill();
    if (reset) this.output.take({ last: true });
    const pipe = await fifos.output((bytes) => this.output.write(bytes));
    this.driver = await Driver.start(this.language, childEnvironment(context.settings), pipe);
    return this.driver;
  }

  private async evaluate(driver: Driver, args: PythonArgs, stop: Stop): Promise<ToolOutput> {
    const { context, pressure } = this.guest;
    const strain = pressure.read();
    const { reply, exit, fixes } = await this.runRepaired(driver, args, stop);
    await stop.done;
    const limit = context.settings.limits.max_output;
    const { error, notice } = pressure.explain(strain, exit?.signal === "SIGKILL" && !stop.done);
    if (exit) this.driver = undefined;
    const output = reply
      ? presentReply(reply, this.output, limit, !!stop.done)
      : presentExit(this.language.name, exit, this.output.take({ last: true, limit }), !!stop.done);
    return addNotice({ ...output, ...(error && { error }), ...(fixes && { autofix_applied: fixes }) }, notice);
  }

  /** Code that does not parse has not run, so its mended versions can be tried in turn. */
  private async runRepaired(driver: Driver, args: PythonArgs, stop: Stop): Promise<Answer & { fixes?: string[] }> {
    const { code = "", extended_imports } = args;
    const { cwd } = this.guest.context.settings;
    const original = await driver.run({ code, cwd, extended_imports });
    if (!original.reply?.unparsed) return original;
    for (const { text, fixes } of repairCandidates(code)) {
      if (stop.done) break;
      const mended = await driver.run({ code: text, cwd, extended_imports });
      if (!mended.reply?.unparsed) return { ...mended, fixes };
    }
    return original;
  }

  private reportLoss(output: ToolOutput, exit: Exit): ToolOutput {
    const what = `The ${this.language.name} interpreter ${describeExit(exit)} after the last call`;
    return addNotice({ ...output, restarted: true }, `${what}, so this ran in a new one, without the old variables.`);
  }
}

/** `done` is set when a call is told to stop, and settles when all that it started has ended. */
interface Stop {
  done?: Promise<void>;
}
