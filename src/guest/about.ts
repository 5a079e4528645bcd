import { execFile } from "node:child_process";
import { accessSync, constants, readFileSync, statSync } from "node:fs";
import { promisify } from "node:util";
import { BerthError } from "../wire/errors.ts";
import type { ToolOutput } from "../wire/output.ts";
import { cgroupFile } from "./cgroup.ts";
import type { Context } from "./context.ts";
import { resolvePath } from "./paths.ts";
import { childEnvironment } from "./processes/environment.ts";
import { listProcesses } from "./processes/sweep.ts";

const PROGRAMS = { python: "python3", node: "node", bash: "bash", git: "git" };

/** What only the inside of a sandbox can tell of it. A program that the image lacks has no version. */
export async function describeInside({ settings }: Context, tasks: number): Promise<ToolOutput> {
  const usage = { processes: listProcesses().length, tasks, memory: memoryUsed() };
  const options = { env: childEnvironment(settings), timeout: 5000 };
  const versions = await Promise.all(
    Object.entries(PROGRAMS).map(async ([name, program]) => {
      const { stdout } = await promisify(execFile)(program, ["--version"], options).catch(() => ({ stdout: "" }));
      return [name, /\d+(\.\d+)+/.exec(stdout)?.[0]];
    }),
  );
  return { workdir: settings.cwd, usage, versions: Object.fromEntries(versions) };
}

/** As `docker stats` counts it. */
function memoryUsed(): number | undefined {
  const read = (...names: string[]): string => {
    const path = cgroupFile(...names);
    return path ? readFileSync(path, "utf8") : "";
  };
  const cache = /^inactive_file (\d+)/m.exec(read("memory.stat", "memory/memory.stat"))?.[1] ?? 0;
  const used = Number(read("memory.current", "memory/memory.usage_in_bytes")) - Number(cache);
  return used > 0 ? used : undefined;
}

/** The whole path of a folder that could be the working directory. */
export async function findFolder(context: Context, given: string): Promise<ToolOutput> {
  const path = resolvePath(context, given);
  if (!statSync(path).isDirectory()) throw new BerthError("NOT_A_DIRECTORY", `${path} is not a folder.`);
  accessSync(path, constants.X_OK);
  return { path };
}
