import type { VNode } from "preact";
import { formatSize } from "../../wire/text/size.ts";
import type { Sandbox } from "../api.ts";

const labels: Record<Sandbox["state"], string> = {
  new: "Not started",
  running: "Running",
  stopped: "Stopped",
  removed: "Expired",
  destroyed: "Removed",
};

export function State({ sandbox: { state } }: { sandbox: Sandbox }): VNode {
  return (
    <span class="state">
      <span class={`dot ${state}`} /> {labels[state]}
    </span>
  );
}

export function Memory({ sandbox: { memory } }: { sandbox: Sandbox }): VNode {
  if (!memory) return <span class="muted">–</span>;
  return (
    <span class="memory" title={`of ${formatSize(memory.limit)}`}>
      <progress value={memory.used} max={memory.limit} aria-label="Memory" /> {formatSize(memory.used)}
    </span>
  );
}

/** Only its history is left. */
export function isGone({ state }: Sandbox): boolean {
  return state === "removed" || state === "destroyed";
}
