import { closeSync, openSync, statSync } from "node:fs";
import type { AuditEvent } from "../audit/chain.ts";
import type { AuditPlace } from "../audit/place.ts";
import { linesBefore, parseEvent } from "../audit/read.ts";
import { BerthError } from "../wire/errors.ts";
import type { ToolOutput } from "../wire/output.ts";
import { createPace } from "../wire/pace.ts";
import { describeChanges, overlapsOf, within } from "./describe.ts";
import { netChanges, type Step, type Timeline } from "./timeline.ts";

/** What the audit and the timeline know of a sandbox's calls. `budget` is the characters that an answer may hold. */
export interface CallSource {
  place: AuditPlace;
  timeline: Timeline;
  budget: number;
}

const MAX_LISTED = 200;
const MAX_SUMMARY = 100;

/** The latest calls up to `to`, oldest first, and the changes that were made between them. */
export async function listCalls({ place, timeline, budget }: CallSource, to: number): Promise<ToolOutput> {
  const { workspace = "/", pruned } = timeline;
  const found = await readCalls(place, Math.max(1, to - MAX_LISTED + 1), to);
  const steps = timeline.steps();
  const byCall = groupBy(steps, ({ call }) => call);
  const calls = within(budget * 0.75, found, ({ call, tool, args, time }) => {
    const own = byCall.get(call as number) ?? [];
    const changes = describeChanges(netChanges(own), workspace, budget / 8);
    const gone = (call as number) <= pruned.after || undefined;
    return { call: call as number, tool, time, summary: summarize(args), ...changes, ...overlapsOf(own), pruned: gone };
  }).reverse();

  const first = calls[0]?.call ?? 1;
  const between = groupBy(steps, ({ cause, after }) =>
    cause === "outside" && after >= first - 1 && after <= to ? after : undefined,
  );
  const outside = within(budget * 0.2, [...between].reverse(), ([after_call, own]) => ({
    after_call,
    ...describeChanges(netChanges(own), workspace, budget / 16),
  })).reverse();
  return {
    calls,
    ...(outside.length > 0 && { outside }),
    ...(first > 1 && { truncated: true, notice: `For earlier calls, pass to: ${first - 1}.` }),
  };
}

/** One call: its arguments and result as the audit has them, and its changes. */
export async function showCall({ place, timeline, budget }: CallSource, call: number): Promise<ToolOutput> {
  const [found] = await readCalls(place, call, call);
  if (!found) throw noSuchCall(call);
  const { tool, time, args, result, error } = found;
  const steps = call > timeline.pruned.after ? timeline.stepsOf(call) : undefined;
  const left = budget - JSON.stringify([args, result]).length;
  const changes = describeChanges(netChanges(steps ?? []), timeline.workspace ?? "/", left);
  const pruned = steps ? undefined : true;
  return {
    shown: call,
    tool,
    time,
    args,
    result: result ?? (error && { error }),
    ...changes,
    ...overlapsOf(steps ?? []),
    pruned,
  };
}

export function noSuchCall(call: number): BerthError {
  return new BerthError("NOT_FOUND", `There is no earlier call ${call} in this sandbox.`, {
    hint: "The history tool's list action shows them.",
  });
}

/** The starts of the calls in a range, each with its result. Latest first. */
async function readCalls({ events }: AuditPlace, from: number, to: number): Promise<AuditEvent[]> {
  const calls: AuditEvent[] = [];
  const results = new Map<number, unknown>();
  const pace = createPace();
  const file = openSync(events, "r");
  try {
    for (const { text } of linesBefore(file, statSync(events).size)) {
      await pace();
      const event = parseEvent(text);
      const call = Number(event?.call);
      if (!event?.type.startsWith("call.") || call > to) continue;
      if (event.type === "call.finished") {
        if (call >= from) results.set(call, event.result);
        continue;
      }
      // A call that was refused after its start has its arguments in that start.
      if (event.type === "call.denied" && !("args" in event)) continue;
      if (call >= from) calls.push({ ...event, result: results.get(call) });
      if (call <= from) break;
    }
  } finally {
    closeSync(file);
  }
  return calls;
}

function summarize(args: unknown): string | undefined {
  const { action, command, code, path, call } = Object(args);
  const words = [action, command, code, path, call].filter((word) => word !== undefined).join(" ");
  return words.length > MAX_SUMMARY ? `${[...words.slice(0, MAX_SUMMARY)].slice(0, -1).join("")}…` : words || undefined;
}

function groupBy(steps: Step[], keyOf: (step: Step) => number | undefined): Map<number, Step[]> {
  const groups = new Map<number, Step[]>();
  for (const step of steps) {
    const key = keyOf(step);
    if (key !== undefined) (groups.get(key) ?? groups.set(key, []).get(key))?.push(step);
  }
  return groups;
}
