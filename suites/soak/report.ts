import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const SHOWN_PER_CHECK = 3;
const MAX_PROBLEMS = 500;

/** What a run did and found. Its folder is kept only if it found a problem. */
export class Report {
  folder = mkdtempSync(join(tmpdir(), "berth-soak-"));
  /** Resolves once there are so many problems that to go on would tell no more. */
  hopeless = new Promise((resolve) => {
    this.giveUp = resolve;
  });
  summary = [];
  #counts = new Map();
  #problems = 0;

  trace(who, text) {
    appendFileSync(join(this.folder, "trace.log"), `${new Date().toISOString()} ${who} ${text}\n`);
  }

  count(group, name) {
    const counts = this.#counts.get(group) ?? {};
    counts[name] = (counts[name] ?? 0) + 1;
    this.#counts.set(group, counts);
    return counts[name];
  }

  has(group) {
    return this.#counts.has(group);
  }

  problem(check, text) {
    this.trace("PROBLEM", `${check}: ${text}`);
    if (this.count("problems", check) <= SHOWN_PER_CHECK) console.log(`${new Date().toISOString()} ${check}: ${text}`);
    if (++this.#problems > MAX_PROBLEMS) this.giveUp();
  }

  /** Prints the summary, and says whether the run passed. */
  conclude() {
    for (const [group, counts] of [...this.#counts].sort()) {
      const parts = Object.entries(counts).map(([name, count]) => `${count} ${name}`);
      console.log(`${group}: ${parts.join(", ")}`);
    }
    for (const line of this.summary) console.log(line);
    if (this.#problems > 0) {
      console.log(`Failed. ${this.folder} has each call and fault in trace.log, gateway.log, and the data folder.`);
      return false;
    }
    rmSync(this.folder, { recursive: true });
    console.log("Passed.");
    return true;
  }
}
