import { setTimeout as sleep } from "node:timers/promises";
import { openSession } from "./client.ts";
import { Exposure } from "./exposure.ts";
import { Ledger } from "./ledger.ts";
import { steps } from "./steps.ts";

/** The gateway may hear of a fault a little after it is over. */
const LAG_MS = 2000;
const MAX_STEPS = 400;

/** One user: it opens a session, works in its sandbox for a while, checks the files, destroys it, and begins again. */
export class Agent {
  exposure = new Exposure();
  /** Each call that ran and was answered, as `[sandbox, call, tool]`. */
  answered = [];
  sandbox;
  #send;
  #tokens = 0;
  #lastBegan = 0;
  #waiting = [];
  #interjected = [];

  /** It waits up to `pauseMs` between its steps. */
  constructor(name, gateway, random, report, pauseMs) {
    Object.assign(this, { name, gateway, random, report, pauseMs });
  }

  async work(signal) {
    while (!signal.aborted) {
      this.#send = openSession(this.gateway);
      this.ledger = new Ledger(this.exposure);
      this.variables = new Map();
      this.sandbox = undefined;
      this.sandbox = (await this.insist("terminal", { command: "true" })).sandbox;
      for (let left = this.random.below(MAX_STEPS); left > 0 && !signal.aborted; left--) {
        const step = this.#interjected.shift() ?? this.random.pick(steps);
        await step(this, `${this.name}-${++this.#tokens}`);
        await sleep(this.random.below(this.pauseMs));
      }
      for (const path of [...this.ledger.files.keys(), ...this.ledger.logs.keys()]) await this.check(path);
      await this.insist("sandbox", { action: "destroy", sandbox: this.sandbox }, ["SANDBOX_NOT_FOUND"]);
      this.report.count("sandboxes", "checked and destroyed");
    }
  }

  /** Makes `step` its next, and gives what that does. */
  interject(step) {
    return new Promise((resolve) => this.#interjected.push((_agent, token) => step(token).then(resolve)));
  }

  /** Resolves at its next call that succeeds. */
  recovered() {
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  /** The result, with the time at which the call `began`. It must succeed, or fail as `expected`, or by a fault. */
  async call(tool, args, expected = []) {
    const began = performance.now();
    // A fault explains the failure of the first call after it, however late that comes.
    const from = Math.min(this.#lastBegan, began - LAG_MS);
    this.#lastBegan = began;
    const result = await this.#send(tool, args);
    const { success, error, sandbox, call, status } = result;
    const told = `${tool} ${JSON.stringify(args).slice(0, 200)} gave ${JSON.stringify(result).slice(0, 500)}`;
    this.report.trace(this.name, `${Math.round(performance.now() - began)} ms: ${told}`);
    if (call) this.answered.push([sandbox, call, tool]);

    const hung = error?.code === "HUNG" || (status === "running" && !args.run_in_background);
    const asMeant = !hung && (success || expected.includes(error?.code));
    this.report.count("calls", asMeant ? "answered" : "cut off");
    if (this.sandbox && sandbox && sandbox !== this.sandbox) this.problem("lost session", told);
    if (hung) this.problem("hang", told);
    else if (asMeant) for (const resolve of this.#waiting.splice(0)) resolve();
    else {
      const byFault = [undefined, "UNAVAILABLE", "NO_ANSWER"].includes(error?.code);
      if (!byFault || !this.exposure.since(from, "calls")) this.problem("failure that no fault explains", told);
      await sleep(300);
    }
    return { ...result, success: success && !hung, asMeant, began };
  }

  async insist(tool, args, expected) {
    for (;;) {
      const result = await this.call(tool, args, expected);
      if (result.asMeant) return result;
    }
  }

  /** Reads a file, and holds it against the ledger. */
  async check(path) {
    const { content } = await this.insist("fs", { action: "read", path }, ["NOT_FOUND"]);
    for (const [check, text] of this.ledger.faultsIn(path, content)) this.problem(check, text);
  }

  problem(check, text) {
    this.report.problem(check, `${this.name} in ${this.sandbox}: ${text}`);
  }
}
