import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Gateway } from "../../gateway.ts";
import { TRIAL_FILES } from "../out-folder.ts";
import { runHostAgent } from "./host-agent.ts";
import { execute, runScript, sameUser } from "./script.ts";
import { makeAfresh } from "./set-up.ts";
import { RUNNER, type Stage } from "./stage.ts";

export type AgentChoice = "oracle" | "nop" | { command: string };

/** Works on a trial's task. It throws only if there is nothing to grade. */
export type Agent = (stage: Stage) => Promise<void>;

export async function openAgent(
  choice: AgentChoice,
  gateway: Gateway,
): Promise<{ work: Agent; close(): Promise<void> }> {
  const nothing = async (): Promise<void> => {};
  if (typeof choice === "string") return { work: choice === "oracle" ? oracle : nothing, close: nothing };
  const { serveAgents } = await import("../../http/serve-agents.ts");
  const server = await serveAgents(gateway);
  return { work: (stage) => runHostAgent(stage, choice.command, server), close: server.close };
}

async function oracle(stage: Stage): Promise<void> {
  const { task, folder, notes } = stage.trial;
  // Only root can make that folder.
  if (!sameUser(stage.sandbox.profile.user, "root")) await makeAfresh(stage, "/solution");
  await stage.put(join(task.folder, "solution"), "/solution");
  const command = execute("/solution/solve.sh");
  const { output, code, timedOut } = await runScript(stage, {
    ...task.agent,
    command,
    caller: { ...RUNNER, id: "oracle" },
  });
  writeFileSync(join(folder, TRIAL_FILES.agent), output);
  if (timedOut) notes.push(`The solution was stopped at its timeout of ${task.agent.timeout} s.`);
  else if (code !== 0) notes.push(`The solution ended with exit code ${code}.`);
}
