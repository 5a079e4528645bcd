import { Command } from "commander";
import { BerthError } from "../wire/errors.ts";
import { examples, printJson } from "./print.ts";

interface Options {
  sandbox: string;
  profile?: string;
  json?: boolean;
}

export function callCommand(): Command {
  return new Command("call")
    .description("call a tool through a running gateway; exits with 1 unless the call succeeds")
    .argument("<tool>", "fs, terminal, python_exec, js_exec, …")
    .argument("[json]", "the arguments, or - to read them from stdin", "{}")
    .option("-s, --sandbox <sandbox>", 'an id, "new", or a name, whose sandbox is made at first use', "cli")
    .option("--profile <name>", "the profile of the sandbox; one that exists must have it")
    .option("--json", "print the result on one line")
    .addHelpText("after", examples(`berth call terminal '{"command": "echo hi"}'`))
    .action(call);
}

async function call(tool: string, json: string, options: Options): Promise<void> {
  const { text } = await import("node:stream/consumers");
  const { callTool } = await import("../client/call-tool.ts");
  const { defaultConnection } = await import("../client/connection.ts");
  const { isSandboxId } = await import("../sandboxes/records.ts");
  const { sandbox, profile } = options;
  const args = parseObject(json === "-" ? await text(process.stdin) : json);
  const isName = sandbox !== "new" && !isSandboxId(sandbox);
  if (profile && isSandboxId(sandbox)) {
    throw new BerthError("INVALID_ARGUMENT", "--profile cannot go with an id: that sandbox has its profile already.");
  }
  const path = `/mcp${isName ? `/${encodeURIComponent(sandbox)}` : ""}${profile ? `?profile=${encodeURIComponent(profile)}` : ""}`;
  const result = await callTool(defaultConnection(), path, tool, isName ? args : { sandbox, ...args });
  printJson(result, options.json ? undefined : 2);
  if (!result.success) process.exitCode = 1;
}

function parseObject(json: string): object {
  try {
    const value = JSON.parse(json);
    if (typeof value !== "object" || value === null || Array.isArray(value))
      throw new Error("it is another kind of value");
    return value;
  } catch (error) {
    throw new BerthError("INVALID_ARGUMENT", `The arguments are not a JSON object: ${(error as Error).message}`, {
      hint: `Quote them for the shell, as in '{"command": "ls"}'.`,
    });
  }
}
