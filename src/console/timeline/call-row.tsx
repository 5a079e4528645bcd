import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Entry } from "../../audit/entries.ts";
import { count, formatDuration, formatTime } from "../format.ts";
import { Icon } from "../ui/icon.tsx";
import { Text } from "../ui/text.tsx";
import { type Call, lookOf, readCall, sourceOf, summarize, verdictOf } from "./call.ts";
import { CallDetails } from "./call-details.tsx";
import type { Revert } from "./revert.tsx";

interface Props {
  id: string;
  entry: Entry;
  /** It is among the newest. */
  isNew: boolean;
  /** The sandbox's processes have ended since it began. */
  isOver: boolean;
  onRevert?(revert: Revert): void;
}

export function CallRow({ id, entry, isNew, isOver, onRevert }: Props): VNode {
  const call = useMemo(() => readCall(entry), [entry]);
  const [cameNew] = useState(isNew);
  const [chosen, setChosen] = useState<boolean>();
  const open = chosen ?? (cameNew && (sourceOf(call) !== undefined || call.changed > 0));
  const { icon, label } = lookOf(call);

  return (
    <li class={`call ${call.status}`} aria-label={`Call ${call.number}`}>
      <div class="row">
        <button type="button" class="opener" aria-expanded={open} onClick={() => setChosen(!open)}>
          <Icon name="chevron" />
          <span class="number">#{call.number}</span>
          <span class="tool">
            <Icon name={icon} /> {label}
          </span>
          <span class="summary clip">
            <Text>{summarize(call)}</Text>
          </span>
          <Outcome call={call} isOver={isOver} />
          {call.changed > 0 && <span class="badge">{count(call.changed, "change")}</span>}
        </button>
        {onRevert && call.changed > 0 && (
          <button type="button" class="small" onClick={() => onRevert({ action: "undo", call: call.number })}>
            <Icon name="undo" /> Undo
          </button>
        )}
        <span class="duration">
          {call.status !== "running" && call.durationMs !== undefined && formatDuration(call.durationMs)}
        </span>
        <time dateTime={call.time} title={call.time}>
          {formatTime(call.time)}
        </time>
      </div>
      {open && <CallDetails id={id} entry={entry} onRevert={onRevert} />}
    </li>
  );
}

function Outcome({ call, isOver }: { call: Call; isOver: boolean }): VNode | null {
  if (call.status === "done") return null;
  if (call.status === "running") return <span class="badge warn">{isOver ? "cut off" : "running"}</span>;
  return (
    <span class="badge bad">
      <Text>{verdictOf(call)}</Text>
    </span>
  );
}
