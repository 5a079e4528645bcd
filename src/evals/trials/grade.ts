import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { BerthError } from "../../wire/errors.ts";
import { KIT } from "../../wire/layout.ts";
import { TRIAL_FILES } from "../out-folder.ts";
import type { TrialResult } from "../reports/results.ts";
import { parseReward } from "./reward.ts";
import { execute, mustRun, runScript } from "./script.ts";
import { handOver, makeAfresh } from "./set-up.ts";
import type { Stage } from "./stage.ts";
import { watchNetwork } from "./verifier-network.ts";

/** Runs the task's tests, which enter the sandbox only now, and reads their reward. Throws if there is no fair verdict. */
export async function grade(
  stage: Stage,
  rewardKey: string,
): Promise<Pick<TrialResult, "status" | "reward" | "rewards">> {
  const { task, folder } = stage.trial;
  const { user, env, timeout } = task.verifier;
  if (!task.separate?.holdsTests) {
    await makeAfresh(stage, "/tests", "/logs/verifier");
    await stage.put(join(task.folder, "tests"), "/tests");
    await handOver(stage, "/tests", user);
  }
  stage.enter(task.verifier);
  const network = watchNetwork(stage);
  const command = execute("/tests/test.sh");
  const { output, code, timedOut } = await runScript(stage, {
    command,
    user,
    env: { ...network.env, ...env },
    timeout,
  });
  writeFileSync(join(folder, TRIAL_FILES.verifier), output);
  if (timedOut) throw new BerthError("TIMEOUT", `The verifier did not end within its ${timeout} s.`);

  const files = await readRewards(stage, user);
  const reward = parseReward(files, rewardKey);
  if (reward && reward.reward >= 1) return { status: "passed", ...reward };
  network.check();
  if (reward) return { status: "failed", ...reward };
  const last = output.trim().split("\n").at(-1)?.slice(-200);
  throw new BerthError(
    "NOT_FOUND",
    `The verifier left no reward.txt or reward.json in /logs/verifier, and ended with exit code ${code}.`,
    {
      hint: last && `Its last line: ${last}`,
    },
  );
}

/** As the verifier's user, who may have closed the folder to the agent's. */
async function readRewards(stage: Stage, user?: string): Promise<{ json?: string; txt?: string }> {
  const mark = "\u001e";
  const command = `for type in json txt; do
  if [[ -f /logs/verifier/reward.$type ]]; then : </logs/verifier/reward.$type || exit; printf '\\036%s:' $type; ${KIT}/bin/cat /logs/verifier/reward.$type || exit; fi
done`;
  const parts = (await mustRun(stage, "read the reward", { command, user })).split(mark);
  const part = (type: string): string | undefined =>
    parts.find((text) => text.startsWith(`${type}:`))?.slice(type.length + 1);
  return { json: part("json"), txt: part("txt") };
}
