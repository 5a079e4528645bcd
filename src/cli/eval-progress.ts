import { styleText } from "node:util";
import type { TrialResult } from "../evals/reports/results.ts";
import { elapsed, plural, remarks } from "../evals/reports/wording.ts";
import type { Progress } from "../evals/run.ts";
import { printable } from "./print.ts";

const COLOURS = { passed: "green", failed: "red", error: "yellow" } as const;
const ERASE_LINE = "\r\x1b[K";

/** A line for each trial that ends. In a terminal, one more line below them shows what is running. */
export function showProgress(stream: NodeJS.WriteStream): Progress & { close(): void } {
  const live = stream.isTTY && !process.env.CI;
  const began = Date.now();
  const running = new Set<string>();
  const tally = { passed: 0, failed: 0, error: 0 };
  let total = 0;
  const done = (): number => tally.passed + tally.failed + tally.error;

  const draw = (): void => {
    if (!live || total === 0) return;
    const bar = "█".repeat(Math.round((done() / total) * 12)).padEnd(12, "░");
    const counts = `${tally.passed} passed, ${tally.failed} failed, ${plural(tally.error, "error")}`;
    const status = `${bar} ${done()}/${total}  ${counts}  ${Math.floor((Date.now() - began) / 1000)} s  ${[...running].join(", ")}`;
    stream.write(ERASE_LINE + oneLine(status).slice(0, (stream.columns || 80) - 1));
  };
  const write = (text: string): void => {
    stream.write(`${live ? ERASE_LINE : ""}${text}\n`);
    draw();
  };
  const timer = setInterval(draw, 1000).unref();

  return {
    line: (text) => write(oneLine(text)),
    planned(all, kept) {
      total = all;
      for (const { status } of kept) tally[status]++;
      if (kept.length > 0)
        write(`Resuming: the earlier run in this folder ended ${kept.length} of ${plural(all, "trial")}`);
    },
    started(task, attempt) {
      running.add(`${task} #${attempt}`);
      draw();
    },
    ended(result: TrialResult) {
      const { task, attempt, status } = result;
      running.delete(`${task} #${attempt}`);
      tally[status]++;
      const place = `[${String(done()).padStart(String(total).length)}/${total}]`;
      const verdict = live && stream.hasColors() ? styleText(COLOURS[status], status.padEnd(6)) : status.padEnd(6);
      const rest = [
        `${task} #${attempt}`,
        result.sandbox ? elapsed(result.duration_seconds) : [],
        remarks(result),
      ].flat();
      write(`${place} ${verdict} ${oneLine(rest.join("  "))}`);
    },
    close() {
      clearInterval(timer);
      if (live) stream.write(ERASE_LINE);
    },
  };
}

/** A CI runner could take a line of its own for a command, and GitHub's takes `##[` for one anywhere in a line. */
function oneLine(text: string): string {
  return printable(text)
    .replace(/\s*\n\s*/g, " ")
    .replaceAll("##[", "## [");
}
