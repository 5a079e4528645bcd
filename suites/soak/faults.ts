import { setTimeout as sleep } from "node:timers/promises";
import { openExec } from "../../src/runtime/docker/exec.ts";
import { appendThen } from "./steps.ts";

/** The oldest such process in a container is its guest. A newer one relays to it. */
const GUESTS = "'^/opt/berth/bin/node --max'";
const KILL_GUEST = `kill -9 $(pgrep -of ${GUESTS})`;
/** The gateway drops a channel with rubbish on it, and sends its calls again on the next. */
const CUT = `printf '\\xff%.0s' {1..64} > /proc/$(pgrep -nf ${GUESTS})/fd/1`;

const MAX_LATE_TRIES = 50;

const inSandbox = {
  "guests killed": ({ container }) => runIn(container, KILL_GUEST),
  "connections cut": ({ container }) => runIn(container, CUT),
  // A call that has done its work and has no answer yet is the one that could run twice.
  "guests killed by a call": ({ agent }) => inCall(agent, KILL_GUEST, ({ error }) => /was killed/.test(error?.message)),
  "connections cut by a call": ({ agent }) => inCall(agent, CUT, ({ success }) => success),
  "containers killed": ({ container }) => container.kill(),
  "containers removed": ({ container }) => container.remove({ force: true, v: true }),
};

/** A third of the agents are spared, so that any harm to a neighbour shows. */
export function harmSandboxes({ rig, agents, report }, random, signal) {
  const victims = agents.filter((_agent, n) => n % 3 !== 2);
  return repeat(
    Object.keys(inSandbox),
    { random, report, signal, gapMs: Math.max(700, 50 * agents.length) },
    (kind) => {
      const agent = random.pick(victims);
      report.trace(agent.name, `FAULT ${kind} ${agent.sandbox}`);
      const harming = inSandbox[kind]({ agent, container: rig.docker.getContainer(`berth-${agent.sandbox}`) });
      // Its container may be stopped or gone already, or the engine down.
      return agent.exposure.during(kind === "containers removed" ? "files" : "processes", harming).then(
        () => true,
        () => false,
      );
    },
  );
}

export function harmGateway({ rig, agents, report }, random, signal, gapMs) {
  return repeat(["gateways killed"], { random, report, signal, gapMs }, async (kind) => {
    await allSuffer({ agents, report }, kind, "calls", () => rig.restartGateway(random.below(1000)));
    return true;
  });
}

export function harmEngine({ rig, agents, report }, random, signal, gapMs) {
  const signals = { "engines restarted": "SIGTERM", "engines killed": "SIGKILL" };
  return repeat(Object.keys(signals), { random, report, signal, gapMs }, async (kind) => {
    await allSuffer({ agents, report }, kind, "processes", () => rig.restartEngine(signals[kind]));
    await Promise.all(agents.map((agent) => agent.recovered()));
    return true;
  });
}

/** Each kind once, even if that takes longer, and then any of them until `signal`. `inflict` says whether it hit. */
async function repeat(kinds, { random, report, signal, gapMs }, inflict) {
  let owed = kinds;
  for (let lateTries = 0; ; ) {
    await sleep(random.below(2 * gapMs), undefined, { signal }).catch(() => sleep(200));
    if (signal.aborted && owed.length === 0) return;
    if (signal.aborted && ++lateTries > MAX_LATE_TRIES) return report.problem("soak", `there were no ${owed[0]}`);
    const kind = random.pick(owed.length > 0 ? owed : kinds);
    if (!(await inflict(kind))) continue;
    owed = owed.filter((other) => other !== kind);
    report.count("faults", kind);
  }
}

async function allSuffer({ agents, report }, kind, reaches, harm) {
  report.trace("all", `FAULT ${kind}`);
  const harming = harm();
  await Promise.all(agents.map((agent) => agent.exposure.during(reaches, harming)));
  report.trace("all", `FAULT ${kind}: over`);
}

async function runIn(container, command) {
  const output = await openExec(container, ["bash", "-c", `${command} && echo done`]);
  for await (const _done of output) return;
  throw new Error(`${command} failed`);
}

async function inCall(agent, command, hit) {
  const result = await agent.interject((token) => appendThen(agent, token, `${command}; sleep 0.3`));
  if (!hit(result)) throw new Error(`${command} had no effect`);
}
