// `npm run soak -- --seed 7 --seconds 600 --sessions 50`. The seed fixes the calls and the faults, though not their timing.
import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { checkAudits, checkContainers } from "./aftermath.ts";
import { Agent } from "./agent.ts";
import { harmEngine, harmGateway, harmSandboxes } from "./faults.ts";
import { watchFootprint } from "./footprint.ts";
import { createRandom } from "./random.ts";
import { Report } from "./report.ts";
import { startRig } from "./rig.ts";

const { values } = parseArgs({
  options: {
    seed: { type: "string", default: String(randomInt(1e6)) },
    seconds: { type: "string", default: "600" },
    sessions: { type: "string", default: "50" },
  },
});
const [seconds, sessions] = [Number(values.seconds), Number(values.sessions)];
if (!(seconds > 0 && sessions >= 1)) throw new Error("--seconds and --sessions take numbers above 0");
console.log(`npm run soak -- --seed ${values.seed} --seconds ${seconds} --sessions ${sessions}`);

const report = new Report();
const rig = await startRig(report);
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => rig.close().finally(() => process.exit(130)));
process.on("unhandledRejection", (error) => report.giveUp(report.problem("soak", error.stack)));
await Promise.race([soak(), report.hopeless]).catch((error) => report.problem("soak", error.stack));
await rig.close();
process.exit(report.conclude() ? 0 : 1);

async function soak() {
  const random = (name) => createRandom(`${values.seed} ${name}`);
  // So that two cores are busy and not swamped, however many sessions there are.
  const pauseMs = 8 * sessions;
  const agents = Array.from(
    { length: sessions },
    (_, n) => new Agent(`s${n}`, rig.gateway, random(n), report, pauseMs),
  );
  const [storm, harm, run] = Array.from({ length: 3 }, () => new AbortController());
  const half = seconds * 500;
  const working = Promise.all(agents.map((agent) => agent.work(run.signal)));
  const scene = { rig, agents, report };
  const harming = harmSandboxes(scene, random("sandboxes"), harm.signal);

  // The first half has every fault. In the second, one gateway lives on, so that its growth can show.
  await Promise.all([
    harmGateway(scene, random("gateway"), storm.signal, Math.min(half / 5, 20_000)),
    harmEngine(scene, random("engine"), storm.signal, Math.min(half / 4, 80_000)),
    sleep(half).then(() => storm.abort()),
  ]);
  // One more death with the engine left alone, which must cost no variable and no task.
  await sleep(2000);
  await harmGateway(scene, random("last gateway"), AbortSignal.abort(), 1);
  await Promise.all(agents.map((agent) => agent.recovered()));
  await watchFootprint(scene, half);

  harm.abort();
  await harming;
  run.abort();
  await working;
  if (!report.has("history")) report.problem("history", "no write could be undone");
  await checkContainers(scene);
  await checkAudits(scene);
}
