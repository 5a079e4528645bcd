import { asBerthError } from "../../wire/errors.ts";

export interface TrialResult {
  task: string;
  /** From 1. */
  attempt: number;
  status: "passed" | "failed" | "error";
  /** Null for an error. */
  reward: number | null;
  rewards?: Record<string, number>;
  /** The wait for its image is left out. */
  duration_seconds: number;
  error?: string;
  notes?: string[];
  /** Its id in the audit. */
  sandbox?: string;
}

/** results.json. */
export interface Results {
  agent: string;
  /** False if the run was interrupted. The rest is then about the trials that had ended. */
  complete: boolean;
  planned: number;
  passed: number;
  failed: number;
  errors: number;
  /** An error counts as not passed. */
  pass_rate: number;
  /** For each k, the chance that at least one of k attempts at a task passes, averaged over the tasks. */
  pass_at_k: Record<number, number>;
  duration_seconds: number;
  trials: TrialResult[];
}

export function summarize(unordered: TrialResult[], run: { agent: string; planned: number; seconds: number }): Results {
  const trials = unordered.toSorted((a, b) => (a.task === b.task ? a.attempt - b.attempt : a.task < b.task ? -1 : 1));
  const passed = count(trials, "passed");
  return {
    agent: run.agent,
    complete: trials.length === run.planned,
    planned: run.planned,
    passed,
    failed: count(trials, "failed"),
    errors: count(trials, "error"),
    pass_rate: passed / (trials.length || 1),
    pass_at_k: passAtK([...byTask(trials).values()]),
    duration_seconds: run.seconds,
    trials,
  };
}

export function errorOf(thrown: unknown): Pick<TrialResult, "status" | "reward" | "error"> {
  const { message, details } = asBerthError(thrown);
  return { status: "error", reward: null, error: [message, details.hint].filter(Boolean).join(" ") };
}

export function byTask(trials: TrialResult[]): Map<string, TrialResult[]> {
  const tasks = new Map<string, TrialResult[]>();
  for (const trial of trials) {
    const attempts = tasks.get(trial.task) ?? [];
    attempts.push(trial);
    tasks.set(trial.task, attempts);
  }
  return tasks;
}

export function count(trials: TrialResult[], status: TrialResult["status"]): number {
  return trials.filter((trial) => trial.status === status).length;
}

/** The unbiased estimate from n attempts of which c passed: 1 − C(n − c, k) / C(n, k). */
function passAtK(tasks: TrialResult[][]): Record<number, number> {
  const states = tasks.map((trials) => ({ n: trials.length, c: count(trials, "passed"), allFail: 1 }));
  const chances: Record<number, number> = {};
  for (let k = 1; states.length > 0 && states.every(({ n }) => n >= k); k++) {
    for (const state of states) state.allFail *= Math.max(state.n - state.c - k + 1, 0) / (state.n - k + 1);
    const sum = states.reduce((total, { allFail }) => total + 1 - allFail, 0);
    chances[k] = Number((sum / states.length).toFixed(10));
  }
  return chances;
}
