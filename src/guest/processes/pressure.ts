import { openSync, readSync } from "node:fs";
import type { ToolOutput } from "../../wire/output.ts";
import { cgroupFile } from "../cgroup.ts";
import type { Context } from "../context.ts";
import { endProcesses, type Family, listProcesses } from "./sweep.ts";

/** How often the sandbox has run into each of its limits. */
export interface Strain {
  oomKills: number;
  refusedForks: number;
}

/** Watches the sandbox's limits on memory and processes, in cgroup v1 or v2. It lives as long as the guest. */
export class Pressure {
  private readonly oomKills = counter(/^oom_kill (\d+)/m, "memory.events", "memory/memory.oom_control");
  private readonly refusedForks = counter(/^max (\d+)/m, "pids.events", "pids/pids.events");
  private readonly processes = counter(/(\d+)/, "pids.current", "pids/pids.current");
  private refusedAtLastLook = this.refusedForks();

  constructor(private readonly context: Context) {}

  /** Take this before starting something, to pass to `explain` after it. */
  read(): Strain {
    return { oomKills: this.oomKills(), refusedForks: this.refusedForks() };
  }

  /** What to add to a result if a limit was hit since `before`. `killed` says that SIGKILL ended the work. */
  explain(before: Strain, killed: boolean): Pick<ToolOutput, "error" | "notice"> {
    const { memory, pids } = this.context.settings.limits;
    if (this.oomKills() > before.oomKills) {
      const limit = `${Math.round(memory / 2 ** 20)} MiB`;
      const message = `The sandbox reached its memory limit of ${limit}, and the kernel killed a process.`;
      const hint = "Work on less data at a time, end other processes, or use a profile with more `memory`.";
      return killed ? { error: { code: "OUT_OF_MEMORY", message, hint } } : { notice: message };
    }
    if (this.refusedForks() === before.refusedForks) return {};
    return { notice: `The sandbox reached its limit of ${pids} processes and threads (pids), so some did not start.` };
  }

  /**
   * If one command has filled the sandbox with processes, ends them and gives a notice of that.
   * A fork bomb hovers below the limit, so less counts as full when a fork was refused since the last look.
   */
  async makeRoom({ refusedForks }: Strain): Promise<string | undefined> {
    const { pids } = this.context.settings.limits;
    const full = refusedForks > this.refusedAtLastLook ? pids * 0.7 : pids - 4;
    this.refusedAtLastLook = refusedForks;
    if (pids <= 0 || this.processes() < full) return undefined;

    // What an interpreter has started carries no mark, but is in its session.
    const families = new Map<number, { family: Family; count: number }>();
    for (const { mark, session, threads } of listProcesses()) {
      const count = threads + (families.get(mark ?? session)?.count ?? 0);
      families.set(mark ?? session, { family: mark ? { mark } : { session }, count });
    }
    const [largest] = [...families.values()].sort((a, b) => b.count - a.count);
    if (!largest || largest.count < pids / 3) return undefined;
    await endProcesses(largest.family, 0);
    const ended = `the ${largest.count} that one command had started were ended`;
    return `The sandbox was at its limit of ${pids} processes (pids), so ${ended}.`;
  }
}

/** The file stays open, since it is read for every command. Where the runtime shows no cgroup, the count is 0. */
function counter(pattern: RegExp, ...names: string[]): () => number {
  const path = cgroupFile(...names);
  if (!path) return () => 0;
  const fd = openSync(path, "r");
  const buffer = Buffer.alloc(256);
  return () => Number(pattern.exec(buffer.toString("latin1", 0, readSync(fd, buffer, 0, buffer.length, 0)))?.[1] ?? 0);
}
