import { availableParallelism } from "node:os";
import { join } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import type { EvalOptions } from "../evals/run.ts";
import { examples, print, printError, printJson } from "./print.ts";
import { stopRequested } from "./signals.ts";

interface Options extends Omit<EvalOptions, "tasks" | "agent" | "out"> {
  agent?: "oracle" | "nop";
  agentCmd?: string;
  minPass: number;
  out?: string;
  json?: boolean;
}

const EXIT = { ok: 0, belowMinPass: 1, errors: 2, interrupted: 130 };

export function evalCommand(): Command {
  return new Command("eval")
    .description("run an agent on tasks in Harbor's format, each in a fresh sandbox, and grade it")
    .argument("<tasks>", "a task's folder, or a folder of tasks")
    .addOption(
      new Option("--agent <name>", "oracle runs each task's solution; nop does nothing")
        .choices(["oracle", "nop"])
        .conflicts("agentCmd"),
    )
    .option("--agent-cmd <command>", "a shell command, given $BERTH_INSTRUCTION, $BERTH_MCP_URL, _TOKEN and _CONFIG")
    .option("--attempts <n>", "trials of each task", wholeNumber(10_000), 1)
    .option("--concurrency <n>", "trials at once", wholeNumber(250), Math.min(4, 2 * availableParallelism()))
    .option(
      "--filter <glob>",
      "only the tasks whose name matches; may be repeated",
      (glob, globs: string[]) => [...globs, glob],
      [],
    )
    .option("--min-pass <rate>", "exit 1 below this pass rate, such as 0.8 or 80%", rate, 0)
    .option("--out <dir>", "where the reports go; an earlier run in it is resumed (default: berth-eval/<time>)")
    .option("--reward-key <name>", "the score in reward.json that counts", "reward")
    .option("--keep-images", "leave the images that it builds or pulls", false)
    .option("--ignore-unknown-keys", "run a task whose task.toml has keys that the format lacks", false)
    .option("--json", "print results.json, and the progress on stderr")
    .addHelpText("after", "\nExit code: 0; 1 below --min-pass; 2 if anything went wrong; 130 if interrupted.")
    .addHelpText(
      "after",
      examples(
        "berth eval examples/tasks --agent oracle",
        'berth eval examples/tasks --agent-cmd "node $PWD/examples/agent.mjs" --attempts 3',
      ),
    )
    .exitOverride(({ exitCode }) => process.exit(exitCode && EXIT.errors))
    .action(async (tasks: string, options: Options, command: Command) => {
      const agent = options.agentCmd?.trim() ? { command: options.agentCmd } : options.agent;
      if (!agent)
        return command.error("error: name an agent, with --agent oracle, --agent nop or --agent-cmd <command>");
      const out = options.out ?? join("berth-eval", new Date().toISOString().slice(0, 19).replaceAll(":", "-"));
      const code = await evaluate({ ...options, tasks, agent, out }, options).catch((thrown) => {
        printError(thrown);
        return EXIT.errors;
      });
      // A long result may still be on its way down a pipe.
      process.stdout.write("", () => process.exit(code));
    });
}

async function evaluate(options: EvalOptions, { minPass, json }: Options): Promise<number> {
  const interrupt = new AbortController();
  void stopRequested().then(() => interrupt.abort());
  const { readEnvironment } = await import("../config/environment.ts");
  const { runEval } = await import("../evals/run.ts");
  const { headline, interruption, percent } = await import("../evals/reports/wording.ts");
  const { showProgress } = await import("./eval-progress.ts");

  const progress = showProgress(json ? process.stderr : process.stdout);
  const results = await runEval(readEnvironment(), options, progress, interrupt.signal).finally(progress.close);
  const below = results.pass_rate < minPass;
  if (json) printJson(results, 2);
  else {
    print(`\n${headline(results)}\nReport: ${join(options.out, "report.html")}`);
    if (!results.complete) print(`${interruption(results)} To go on, run it again with --out ${options.out}`);
    else if (below) print(`That is below --min-pass, ${percent(minPass)}.`);
  }
  if (!results.complete) return EXIT.interrupted;
  return results.errors > 0 ? EXIT.errors : below ? EXIT.belowMinPass : EXIT.ok;
}

function wholeNumber(most: number): (text: string) => number {
  return (text) => {
    if (/^[1-9]\d*$/.test(text) && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Expected a whole number from 1 to ${most}.`);
  };
}

function rate(text: string): number {
  const [, digits, percentage] = /^(\d*\.?\d+)\s*(%?)$/.exec(text.trim()) ?? [];
  const value = Number(`${digits}e${percentage ? -2 : 0}`);
  if (value <= 1) return value;
  throw new InvalidArgumentError("Expected a rate from 0 to 1, or a percentage such as 80%.");
}
