// A program that outlives the runner. It hears of leftovers on stdin, and removes those that remain when that ends.
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { endGroup, type Leftover, removeLeftover } from "./leftovers.ts";

/** The engine may still be making a container that the runner asked for, and holds an image until its containers go. */
const PAUSES_MS = [0, 2000, 10_000];

void sweep();

async function sweep(): Promise<void> {
  const heard = new Set<string>();
  for await (const line of createInterface({ input: process.stdin })) {
    if (line.startsWith("+")) heard.add(line.slice(1));
    else heard.delete(line.slice(1));
  }

  const leftovers = [...heard].map((json): Leftover => JSON.parse(json));
  // Once only, and at once: a process id is soon another's.
  for (const leftover of leftovers) if ("processes" in leftover) endGroup(leftover.processes);
  const lasting = leftovers.filter((leftover) => !("processes" in leftover));
  if (lasting.length > 0) {
    const { dockerWorkshop } = await import("../runtime/docker/docker-workshop.ts");
    const workshop = dockerWorkshop("");
    for (const pause of PAUSES_MS) {
      await setTimeout(pause);
      await Promise.allSettled(lasting.map((leftover) => removeLeftover(leftover, workshop)));
    }
  }
}
