import { readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const SAMPLES = 20;
const MB = 2 ** 20;

/** Samples the gateway for `ms`. After a quarter of that to warm up, the last quarter must be as the second was. */
export async function watchFootprint({ rig: { gateway }, agents, report }, ms) {
  const samples = [];
  while (samples.length < SAMPLES) {
    await sleep(ms / SAMPLES);
    samples.push(await sample(gateway));
    report.trace("gateway", JSON.stringify(samples.at(-1)));
  }
  // Sandboxes come and go, each with its files and its history, so there is some slack for each.
  const slack = { "live MB": 4 + agents.length / 10, "resident MB": 80, descriptors: 12 + agents.length };
  const changes = Object.entries(slack).map(([what, allowed]) => {
    const [early, late] = [1, 3].map((quarter) => {
      const part = samples.slice((quarter * SAMPLES) / 4, ((quarter + 1) * SAMPLES) / 4);
      return median(part.map((reading) => reading[what]));
    });
    if (late - early > allowed) report.problem("growth", `the gateway's ${what} rose from ${early} to ${late}`);
    return `${early} to ${late} ${what}`;
  });
  report.summary.push(`gateway: ${changes.join(", ")}`);
}

async function sample(gateway) {
  const { pid } = gateway.process;
  const from = gateway.output.length;
  const answer = () => /^memory (.+)\n/m.exec(gateway.output.slice(from))?.[1];
  process.kill(pid, "SIGUSR2");
  while (!answer() && process.kill(pid, 0)) await sleep(20);
  const { heapUsed, external, rss } = JSON.parse(answer());
  return {
    "live MB": Math.round(((heapUsed + external) / MB) * 10) / 10,
    "resident MB": Math.round(rss / MB),
    descriptors: readdirSync(`/proc/${pid}/fd`).length,
  };
}

function median(numbers) {
  return numbers.toSorted((a, b) => a - b)[numbers.length >> 1];
}
