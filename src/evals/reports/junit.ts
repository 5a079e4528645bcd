import { html } from "hono/html";
import type { OutFolder } from "../out-folder.ts";
import { excerpt, textOf } from "./details.ts";
import type { Results } from "./results.ts";
import { remarks } from "./wording.ts";

/** junit.xml, with a test case for each trial. What escapes text for HTML does so for XML too. */
export function* junit(results: Results, out: OutFolder): Generator<string> {
  const { trials, planned, complete, failed, errors, duration_seconds } = results;
  const more = complete ? 0 : 1;
  const totals = `name="berth eval" tests="${trials.length + more}" failures="${failed}" errors="${errors + more}" time="${duration_seconds}"`;
  yield `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites ${totals}>\n  <testsuite ${totals}>\n`;
  for (const trial of trials) {
    const { status, attempt, reward } = trial;
    const task = excerpt(trial.task, 1000);
    const tag = status === "error" ? "error" : "failure";
    const message = excerpt(
      [...(status === "failed" ? [`The reward was ${reward}.`] : []), ...remarks(trial)].join(" "),
      2000,
    );
    const log = status === "passed" ? "" : textOf(trial, "verifier", out, 8000) || textOf(trial, "build", out, 8000);
    const verdict = status === "passed" ? "" : html`<${tag} message="${message}">${log}</${tag}>`;
    yield String(
      html`    <testcase classname="${task}" name="${task} #${attempt}" time="${trial.duration_seconds}">${verdict}</testcase>\n`,
    );
  }
  if (!complete) {
    const message = `It was interrupted when ${trials.length} of ${planned} had ended.`;
    yield `    <testcase classname="berth eval" name="all trials"><error message="${message}"/></testcase>\n`;
  }
  yield "  </testsuite>\n</testsuites>\n";
}
