import { fork } from "node:child_process";
import { once } from "node:events";
import { exec, startContainer } from "../baseline.ts";
import { exchange } from "../client.ts";
import { faster, report, time } from "../measure.ts";

const trips: [name: string, path: string, answer: string][] = [
  ["bare HTTP, answered at once", "/", "1+1"],
  ["and on through a held exec to `cat`", "/cat", "1+1"],
  ["or to a loop of Python's `eval`", "/python", "2"],
  ["or to a subshell of a live bash", "/subshell", "hi"],
];

/** What a call would take if Berth itself took no time. */
export default async function (): Promise<void> {
  await using container = await startContainer();
  const baseline = await time(() => exec(container, "echo hi"), { runs: 60, warmup: 5 });
  report("baseline: one exec of `echo hi`", baseline);

  const server = fork(new URL("../floor.ts", import.meta.url), [container.id]);
  try {
    const [url] = await once(server, "message");
    for (const [name, path, answer] of trips) {
      const timing = await time(async () => {
        const { text } = await exchange({ url, token: "" }, "POST", path, "1+1\n");
        if (text.trim() !== answer) throw new Error(`${path} answered ${JSON.stringify(text)}`);
      });
      report(name, timing, faster(timing, baseline));
    }
  } finally {
    server.disconnect();
  }
}
