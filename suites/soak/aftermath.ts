import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { auditPlace } from "../../src/audit/place.ts";
import { verifyLog } from "../../src/audit/verify.ts";
import { POOL } from "./rig.ts";

/** The gateway looks for stray containers several times within this. */
const SWEEPS_MS = 45_000;

/** With every sandbox destroyed, only the pool is left in the engine, and once the gateway has ended, nothing. */
export async function checkContainers({ rig: { gateway, containers }, report }) {
  // A gateway that was killed may have made a sandbox, and told nobody.
  const { sandboxes } = await (await gateway.fetch("/api/sandboxes")).json();
  for (const { id } of sandboxes) await gateway.fetch(`/api/sandboxes/${id}`, { method: "DELETE" });

  const deadline = Date.now() + SWEEPS_MS;
  const onlyPool = (all) => all.length === POOL && all.every(({ State }) => State === "running");
  while (!onlyPool(await containers()) && Date.now() < deadline) await sleep(200);
  if (Date.now() >= deadline)
    report.problem("leak", `${(await containers()).length} containers, for a pool of ${POOL}`);
  await gateway.kill("SIGTERM");
  for (const { Names, State } of await containers()) report.problem("leak", `the container ${Names} is ${State}`);
}

/** Every chain verifies, and holds the start and the end of each call that was answered, once. */
export async function checkAudits({ rig: { gateway }, agents, report }) {
  const recorded = new Map();
  for (const id of readdirSync(join(gateway.dataDir, "audit", "default")).filter((name) => name.startsWith("sb_"))) {
    const { ok, problem } = await verifyLog(auditPlace(gateway.dataDir, { tenant: "default", id }));
    report.count("audit", ok ? "chains verified" : "chains broken");
    if (!ok) report.problem("audit", `${id}: ${problem}`);
    for (const { type, call, tool } of gateway.events(id)) {
      const key = `${id} call ${call} (${tool})`;
      if (type.startsWith("call.")) recorded.set(key, [...(recorded.get(key) ?? []), type]);
    }
  }
  for (const [id, call, tool] of agents.flatMap(({ answered }) => answered)) {
    const key = `${id} call ${call} (${tool})`;
    const events = recorded.get(key)?.join(", ") ?? "no event";
    if (events !== "call.started, call.finished") report.problem("audit", `${key} was answered, and has ${events}`);
    recorded.delete(key);
  }
  // A call that got no answer may lack its end, but nothing of it is recorded twice.
  for (const [key, events] of recorded)
    if (new Set(events).size < events.length) report.problem("audit", `${key} has ${events.join(", ")}`);
}
