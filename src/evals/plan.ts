import type { OutFolder } from "./out-folder.ts";
import { errorOf, type TrialResult } from "./reports/results.ts";
import type { Found } from "./tasks/find.ts";
import { type LoadOptions, loadTask, type Task } from "./tasks/task.ts";

export interface Plan {
  /** The verdicts of an earlier run. */
  kept: TrialResult[];
  /** The errors of the tasks that cannot run. They are not saved, as the cause may be gone next time. */
  refused: TrialResult[];
  pending: Pending[];
  /** Each once, however many tasks it is about. */
  warnings: string[];
}

export interface Pending {
  task: Task;
  attempt: number;
}

/** Reads the tasks, and finds which of their trials the output folder lacks. */
export async function planRun(found: Found[], out: OutFolder, run: LoadOptions & { attempts: number }): Promise<Plan> {
  const attempts = Array.from({ length: run.attempts }, (_, index) => index + 1);
  const plan: Plan = { kept: [], refused: [], pending: [], warnings: [] };
  const warned = new Map<string, Set<string>>();
  for (const { name, folder } of found) {
    try {
      const task = await loadTask(name, folder, run);
      for (const warning of task.warnings) warned.set(warning, (warned.get(warning) ?? new Set<string>()).add(name));
      for (const attempt of attempts) {
        const verdict = out.verdictOf({ task: name, attempt }, task.digest);
        if (verdict) plan.kept.push(verdict);
        else plan.pending.push({ task, attempt });
      }
    } catch (error) {
      plan.refused.push(
        ...attempts.map((attempt) => ({ task: name, attempt, ...errorOf(error), duration_seconds: 0 })),
      );
    }
  }
  for (const [warning, [first, ...others]] of warned)
    plan.warnings.push(`${first}${others.length > 0 ? ` and ${others.length} more` : ""}: ${warning}`);
  return plan;
}
