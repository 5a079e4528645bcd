import { existsSync, mkdirSync, rmSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { readJson, writeJson } from "../data/files.ts";
import { BerthError } from "../wire/errors.ts";
import type { TrialResult } from "./reports/results.ts";

export const REPORTS = { results: "results.json", junit: "junit.xml", summary: "summary.md", html: "report.html" };
export const TRIAL_FILES = {
  agent: "agent.log",
  verifier: "verifier.log",
  build: "build.log",
  diff: "changes.diff",
  logs: "logs.tar",
  verifierLogs: "verifier-logs.tar",
};

/** What must be the same for trials to count towards one result. */
export interface RunSettings {
  agent: string;
  reward_key: string;
}

type TrialName = Pick<TrialResult, "task" | "attempt">;

/** All that a run writes. A trial is recorded as it ends, so that a later run can go on from here. */
export class OutFolder {
  readonly path: string;
  readonly dataDir: string;

  constructor(path: string, settings: RunSettings) {
    this.path = resolve(path);
    this.dataDir = join(this.path, "data");
    const hint = "Pass another --out, or delete that folder.";
    if (statSync(this.path, { throwIfNoEntry: false })?.isFile())
      throw new BerthError("NOT_A_DIRECTORY", `${path} is a file.`, { hint: "--out names a folder for the reports." });
    const marker = join(this.path, "run.json");
    const earlier = readJson<RunSettings>(marker);
    const taken = ["data", "trials", ...Object.values(REPORTS)].find((name) => existsSync(join(this.path, name)));
    if (!earlier && taken)
      throw new BerthError("EXISTS", `${path} has its own ${taken}, which a run would write over.`, { hint });
    if (earlier && JSON.stringify(earlier) !== JSON.stringify(settings)) {
      throw new BerthError("CONFLICT", `${path} holds a run with other settings: ${JSON.stringify(earlier)}.`, {
        hint,
      });
    }
    mkdirSync(this.path, { recursive: true });
    writeJson(marker, settings);
  }

  folderOf({ task, attempt }: TrialName): string {
    return join(this.path, "trials", task, String(attempt));
  }

  /** An earlier verdict, if the task has not changed since. An error is none. */
  verdictOf(trial: TrialName, digest: string): TrialResult | undefined {
    const saved = readJson<{ digest?: string; result: TrialResult }>(join(this.folderOf(trial), "trial.json"));
    return saved?.digest === digest && saved.result.status !== "error" ? saved.result : undefined;
  }

  /** Gives the trial's folder, empty. */
  begin(trial: TrialName): string {
    const folder = this.folderOf(trial);
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
    return folder;
  }

  save(result: TrialResult, digest?: string): void {
    writeJson(join(this.folderOf(result), "trial.json"), { digest, result });
  }
}
