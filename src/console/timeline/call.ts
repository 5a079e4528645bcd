import type { Entry } from "../../audit/entries.ts";
import { shortPath } from "../format.ts";
import type { IconName } from "../ui/icon.tsx";

type Fields = Record<string, unknown>;

/** What the events of one call come to. `args` and `result` may hold anything: a model or a sandbox wrote them. */
export interface Call {
  number: number;
  tool: string;
  actor: string;
  time: string;
  args: Fields;
  result: Fields;
  status: "running" | "done" | "failed" | "denied";
  durationMs?: number;
  /** The `seq` of its latest report of changed files. */
  changedAt?: number;
  changed: number;
}

export function readCall({ events: [first, ...later], changed }: Entry): Call {
  const finished = later.find(({ type }) => type === "call.finished");
  const taskEnd = later.find(({ type }) => type === "task.finished");
  const denied = first.type === "call.denied";
  const result: Fields = denied ? { error: first.error } : Object((taskEnd ?? finished)?.result);
  const args: Fields = Object(first.args);
  const goesOn = !taskEnd && (!finished || (result.status === "running" && !args.bg_status));
  const failed = result.success === false || result.error !== undefined;
  return {
    number: first.call as number,
    tool: String(first.tool),
    actor: first.actor,
    time: first.time,
    args,
    result,
    status: denied ? "denied" : goesOn ? "running" : failed ? "failed" : "done",
    durationMs: taskEnd ? Date.parse(taskEnd.time) - Date.parse(first.time) : (finished?.duration_ms as number),
    changedAt: later.findLast(({ type }) => type === "files.changed")?.seq,
    changed,
  };
}

interface Look {
  label: string;
  icon: IconName;
  /** The argument that holds its code, and the language of that. */
  source?: [argument: string, language: string];
}

const looks = new Map<string, Look>([
  ["terminal", { label: "terminal", icon: "terminal", source: ["command", "bash"] }],
  ["shell", { label: "shell", icon: "terminal", source: ["command", "bash"] }],
  ["python_exec", { label: "python", icon: "code", source: ["code", "python"] }],
  ["js_exec", { label: "javascript", icon: "code", source: ["code", "javascript"] }],
  ["delegate", { label: "delegate", icon: "plug", source: ["prompt", ""] }],
  ["fs", { label: "files", icon: "file" }],
  ["history", { label: "history", icon: "restore" }],
  ["upload", { label: "upload", icon: "upload" }],
  ["download", { label: "download", icon: "download" }],
  ["preview", { label: "preview", icon: "network" }],
  ["forward", { label: "forward", icon: "network" }],
]);

export function lookOf({ tool }: Call): Look {
  return looks.get(tool) ?? { label: tool, icon: "box" };
}

export function sourceOf(call: Call): string | undefined {
  const source = call.args[lookOf(call).source?.[0] ?? ""];
  return typeof source === "string" ? source : undefined;
}

/** One line that says what the call asked for. It comes from what ran, never from the model's `description` of it. */
export function summarize(call: Call): string {
  const { action, path, paths, name, pattern, destination, call: target, port, args, bg_status, bg_kill } = call.args;
  const parts = [
    sourceOf(call),
    args,
    action,
    path && shortPath(textOf(path)),
    paths,
    name,
    pattern,
    destination && ["→", destination],
  ];
  parts.push(target !== undefined && `#${textOf(target)}`, port && ["port", port]);
  parts.push(
    bg_status && ["check task", bg_status],
    bg_kill && ["kill task", bg_kill],
    call.args.bg_list && "list tasks",
  );
  const summary = parts.flat(2).filter(Boolean).map(textOf).join(" ");
  return (
    summary
      .slice(0, 300)
      .trim()
      .replace(/\s*\n\s*/g, " ↵ ") || (call.tool === "shell" ? "interactive" : "")
  );
}

/** Why it did not succeed, in a word or two. */
export function verdictOf({ status, result }: Call): string {
  if (status === "denied") return "denied";
  const { code, type } = Object(result.error);
  const exit = typeof result.exit_code === "number" ? `exit ${result.exit_code}` : undefined;
  return textOf(type ?? code ?? exit ?? result.signal ?? "failed").slice(0, 30);
}

export function textOf(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}
