import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Gateway } from "../../gateway.ts";
import type { Workshop } from "../../runtime/workshop.ts";
import { fsTool } from "../../tools/fs.ts";
import { asBerthError } from "../../wire/errors.ts";
import type { Images } from "../images.ts";
import type { Leftovers } from "../leftovers.ts";
import { TRIAL_FILES } from "../out-folder.ts";
import { errorOf, type TrialResult } from "../reports/results.ts";
import type { Task } from "../tasks/task.ts";
import type { Agent } from "./agents.ts";
import { gatherArtifacts, passArtifacts } from "./artifacts.ts";
import { keepDiff, keepLogs } from "./evidence.ts";
import { grade } from "./grade.ts";
import { setUp } from "./set-up.ts";
import { type Place, Stage, type Trial } from "./stage.ts";

/** What the trials of a run share. */
export interface Setting {
  gateway: Gateway;
  workshop: Workshop;
  leftovers: Leftovers;
  images: Images;
  agent: Agent;
  rewardKey: string;
  signal: AbortSignal;
}

type Outcome = Omit<TrialResult, "task" | "attempt">;

/** One attempt at a task. Its files go to `folder`, and a failure is a result too. `clear` removes its sandboxes. */
export async function runTrial(
  task: Task,
  folder: string,
  setting: Setting,
): Promise<{ outcome: Outcome; clear(): Promise<unknown> }> {
  const trial: Trial = { task, folder, notes: [] };
  const stages: Stage[] = [];
  const checkNeverLost = (): Promise<unknown> => Promise.all(stages.map((stage) => stage.checkNeverLost()));
  let began = performance.now();
  let verdict: Omit<Outcome, "duration_seconds">;
  try {
    const [own, separate] = await placesOf(task, setting.images);
    began = performance.now();
    const open = async (place: Place): Promise<Stage> => {
      setting.signal.throwIfAborted();
      const stage = new Stage(trial, place, setting);
      stages.push(stage);
      await setUp(stage);
      return stage;
    };

    const stage = await open(own);
    stage.enter(task.agent);
    const start = await stage.sandbox.use(() => stage.sandbox.log.calls);
    await setting.agent(stage);
    await keepDiff(stage, start);
    // An agent that has deleted it is to be graded all the same, and every script starts there.
    await stage.call(fsTool, { action: "mkdir", path: stage.workdir });
    await gatherArtifacts(stage);
    const grading = separate ? await open(separate) : stage;
    if (separate) {
      await passArtifacts(stage, grading);
      await keepLogs(stage, TRIAL_FILES.logs);
      await stage.close();
    }
    const logs = separate ? TRIAL_FILES.verifierLogs : TRIAL_FILES.logs;
    verdict = await grade(grading, setting.rewardKey).finally(() => keepLogs(grading, logs));
    await checkNeverLost();
  } catch (thrown) {
    const { output } = asBerthError(thrown).details;
    if (stages.length === 0 && output) writeFileSync(join(folder, TRIAL_FILES.build), `${output}\n`);
    // Whatever went wrong after a sandbox was lost follows from that.
    verdict = errorOf(
      await checkNeverLost().then(
        () => thrown,
        (lost) => lost,
      ),
    );
  }
  const duration_seconds = Math.round(performance.now() - began) / 1000;
  const notes = trial.notes.length > 0 ? trial.notes : undefined;
  return {
    outcome: { ...verdict, duration_seconds, notes, sandbox: stages[0]?.sandbox.id },
    clear: () => Promise.all(stages.map((stage) => stage.close())),
  };
}

/** Both images are got first, so that no agent works in vain. */
async function placesOf(
  { name, environment, separate, agent, verifier }: Task,
  images: Images,
): Promise<[Place, Place?]> {
  const own = { environment, image: await images.get(environment, name), user: agent.user };
  if (!separate) return [own];
  return [own, { environment: separate, image: await images.get(separate, `${name}'s verifier`), user: verifier.user }];
}
