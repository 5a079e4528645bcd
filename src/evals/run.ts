import { setMaxListeners } from "node:events";
import type { Environment } from "../config/environment.ts";
import { tryLock } from "../data/lock.ts";
import { createGateway } from "../gateway.ts";
import { dockerWorkshop } from "../runtime/docker/docker-workshop.ts";
import { BerthError } from "../wire/errors.ts";
import { Images } from "./images.ts";
import { Leftovers } from "./leftovers.ts";
import { OutFolder } from "./out-folder.ts";
import { type Pending, planRun } from "./plan.ts";
import { type Results, summarize, type TrialResult } from "./reports/results.ts";
import { writeReports } from "./reports/write.ts";
import { findTasks } from "./tasks/find.ts";
import { type AgentChoice, openAgent } from "./trials/agents.ts";
import { runTrial, type Setting } from "./trials/trial.ts";

export interface EvalOptions {
  tasks: string;
  agent: AgentChoice;
  attempts: number;
  concurrency: number;
  filter: string[];
  out: string;
  rewardKey: string;
  keepImages: boolean;
  ignoreUnknownKeys: boolean;
}

/** Hears how a run is going. */
export interface Progress {
  line(text: string): void;
  planned(total: number, kept: TrialResult[]): void;
  started(task: string, attempt: number): void;
  ended(result: TrialResult): void;
}

/** Runs the trials that the output folder lacks, and writes the reports. After an abort they cover those that ended. */
export async function runEval(
  environment: Environment,
  options: EvalOptions,
  progress: Progress,
  signal: AbortSignal,
): Promise<Results> {
  const found = findTasks(options.tasks, options.filter);
  const agent = typeof options.agent === "string" ? options.agent : options.agent.command;
  const out = new OutFolder(options.out, { agent, reward_key: options.rewardKey });
  // A server's settings have no say in a trial.
  const own = { ...environment, dataDir: out.dataDir, configFile: undefined, workspace: undefined, network: undefined };
  const gateway = await createGateway(own, "private");
  // The concurrency is the limit here, and a trial may have several.
  gateway.config.max_sandboxes = Number.POSITIVE_INFINITY;
  const unlock = await tryLock(gateway.folder, "eval");
  if (!unlock) throw new BerthError("BUSY", `Another \`berth eval\` is writing to ${options.out}.`);

  const began = Date.now();
  const { kept, refused, pending, warnings } = await planRun(found, out, {
    ...options,
    oracle: options.agent === "oracle",
  });
  const total = found.length * options.attempts;
  for (const warning of warnings) progress.line(warning);
  progress.planned(total, kept);
  for (const result of refused) progress.ended(result);

  const workshop = dockerWorkshop(environment.baseImage);
  const leftovers = new Leftovers(workshop);
  const { instance } = gateway.folder;
  const images = new Images(
    pending.map(({ task }) => task),
    { workshop, leftovers, instance, keep: options.keepImages, announce: progress.line, signal },
  );
  const { work, close } = await openAgent(options.agent, gateway);
  const setting = { gateway, workshop, leftovers, images, agent: work, rewardKey: options.rewardKey, signal };
  const ran: TrialResult[] = [];
  setMaxListeners(0, signal);

  const ended = (result: TrialResult): void => {
    ran.push(result);
    progress.ended(result);
  };
  try {
    // The kit that each sandbox needs comes from this image.
    if (pending.length > 0) await gateway.start("node");
    const queue = pending.values();
    await Promise.all(
      Array.from({ length: options.concurrency }, () => runInTurn(queue, out, setting, { ...progress, ended })),
    );
  } finally {
    await close();
    await gateway.close();
    await images.close();
    await leftovers.close();
    unlock();
  }

  const results = summarize([...kept, ...refused, ...ran], {
    agent,
    planned: total,
    seconds: (Date.now() - began) / 1000,
  });
  await writeReports(results, out);
  return results;
}

/** Takes trials from a queue that others share. Removing a sandbox is mostly waiting, so the next trial starts meanwhile. */
async function runInTurn(
  queue: Iterable<Pending>,
  out: OutFolder,
  setting: Setting,
  progress: Progress,
): Promise<void> {
  let clearing: Promise<void> | undefined;
  for (const { task, attempt } of queue) {
    if (setting.signal.aborted) break;
    const name = { task: task.name, attempt };
    progress.started(task.name, attempt);
    const { outcome, clear } = await runTrial(task, out.begin(name), setting);
    const earlier = clearing;
    clearing = clear().then(() => setting.images.release(task));
    if (!setting.signal.aborted) {
      out.save({ ...name, ...outcome }, task.digest);
      progress.ended({ ...name, ...outcome });
    }
    await earlier;
  }
  await clearing;
}
