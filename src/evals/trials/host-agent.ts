import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { AgentServer } from "../../http/serve-agents.ts";
import { BerthError } from "../../wire/errors.ts";
import { TRIAL_FILES } from "../out-folder.ts";
import { runOnHost } from "./host-command.ts";
import { RUNNER, type Stage } from "./stage.ts";

/** Linux allows a variable 128 KiB, with its name. */
const MAX_INSTRUCTION = 127 * 1024;

/** Runs the agent that is a command on this machine. It reaches its sandbox at `url`, with a token that ends with it. */
export async function runHostAgent(stage: Stage, command: string, { url, cancelCalls }: AgentServer): Promise<void> {
  const { gateway, leftovers, signal } = stage.setting;
  const { task, folder, notes } = stage.trial;
  if (Buffer.byteLength(task.instruction) > MAX_INSTRUCTION)
    throw new BerthError("TOO_LARGE", "instruction.md is over 127 KiB, the most that BERTH_INSTRUCTION can hold.");
  const { id, token } = gateway.tokens.create({ tenant: RUNNER.tenant, role: "user", sandbox: stage.sandbox.id });
  // Not in the output folder: agents read settings from the folders above their own.
  const scratch = { folder: mkdtempSync(join(tmpdir(), "berth-agent-")) };
  leftovers.expect(scratch);
  try {
    const [cwd, config] = [join(scratch.folder, "work"), join(scratch.folder, "mcp.json")];
    mkdirSync(cwd);
    writeFileSync(
      config,
      JSON.stringify({ mcpServers: { berth: { type: "http", url, headers: { Authorization: `Bearer ${token}` } } } }),
    );
    const env = {
      ...process.env,
      // A server's admin token is not for the agent.
      BERTH_TOKEN: undefined,
      PWD: cwd,
      BERTH_MCP_URL: url,
      BERTH_MCP_TOKEN: token,
      BERTH_MCP_CONFIG: config,
      BERTH_INSTRUCTION: task.instruction,
    };
    const { timeout } = task.agent;
    const { output, failure, timedOut } = await runOnHost({ command, cwd, env, timeout }, leftovers, signal);
    const log = output.replaceAll(token, "[token]");
    writeFileSync(join(folder, TRIAL_FILES.agent), log);
    if (timedOut) notes.push(`The agent was stopped at its timeout of ${timeout} s.`);
    else if (failure && (await madeCall(stage, id))) notes.push(`The agent ended with ${failure}.`);
    else if (failure) throw neverBegan(failure, log);
  } finally {
    gateway.tokens.revoke(id);
    await cancelCalls(id);
    await leftovers.remove(scratch);
  }
}

async function madeCall(stage: Stage, agent: string): Promise<boolean> {
  for await (const { type, actor } of stage.events()) if (actor === agent && type.startsWith("call.")) return true;
  return false;
}

function neverBegan(failure: string, log: string): BerthError {
  const lines = log.trim().split("\n");
  const said = (lines.find((line) => /error\b/i.test(line) && !/^\s/.test(line)) ?? lines.at(-1))?.slice(0, 300);
  const lost = /not found|no such file|cannot find/i.test(log);
  return new BerthError("UNAVAILABLE", `The agent ended with ${failure} before any call${said ? `: ${said}` : "."}`, {
    hint: lost ? "(It runs in an empty folder, so its paths must be absolute.)" : undefined,
  });
}
