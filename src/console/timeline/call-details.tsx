import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { AuditEvent } from "../../audit/chain.ts";
import type { Entry } from "../../audit/entries.ts";
import type { Review } from "../../history/review.ts";
import { get } from "../api.ts";
import { useLoad } from "../load.ts";
import { Code } from "../ui/code.tsx";
import { Icon } from "../ui/icon.tsx";
import { Failure } from "../ui/notes.tsx";
import { Pictures } from "../ui/pictures.tsx";
import { Text } from "../ui/text.tsx";
import { type Call, lookOf, readCall, sourceOf, textOf } from "./call.ts";
import { Changes } from "./changes.tsx";
import type { Revert } from "./revert.tsx";

/** What the row, or another part of the details, says already. */
const SAID = ["success", "status", "exit_code", "duration_seconds", "sha256", "images", "error"];
/** A command of one line, and up to this length, shows whole in its row. */
const SHORT = 30;
/** The colours, modes and titles that a shell sets at each prompt, which would bury its transcript. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: They are what this looks for.
const DRAWING = /\x1b\[[\d;]{0,40}m|\x1b\[\?2004[hl]\r?|\x1b\]0;[^\x07\n]{0,300}\x07/g;

export function CallDetails(props: { id: string; entry: Entry; onRevert?(revert: Revert): void }): VNode {
  const { id, entry, onRevert } = props;
  const [raw, setRaw] = useState(false);
  const { value: events = entry.events, error } = useLoad((signal) => unabridge(id, entry, signal), [entry]);
  const call = readCall({ ...entry, events });

  return (
    <div class="details">
      <Failure error={error} />
      {raw ? <Block label="Events" text={JSON.stringify(events, null, 2)} language="json" /> : <Parts call={call} />}
      {call.changedAt && <CallChanges id={id} call={call.number} changedAt={call.changedAt} />}
      <footer>
        <span class="muted">
          By <Text>{call.actor}</Text>
        </span>
        <button type="button" class="small quiet" aria-pressed={raw} onClick={() => setRaw(!raw)}>
          <Icon name="code" /> JSON
        </button>
        {onRevert && (
          <button type="button" class="small quiet" onClick={() => onRevert({ action: "restore", call: call.number })}>
            <Icon name="restore" /> Restore to here
          </button>
        )}
      </footer>
    </div>
  );
}

function Parts({ call }: { call: Call }): VNode {
  const [argument = "", language] = lookOf(call).source ?? [];
  const source = sourceOf(call);
  const { output, stdout, stderr, result: value, ...others } = call.result;
  const printed = textOf(output ?? stdout ?? "");
  const { message, traceback, hint } = Object(call.result.error);
  const given = Object.entries(call.args).filter(([name]) => source === undefined || name !== argument);
  const answered = Object.entries(others).filter(([name, field]) => !SAID.includes(name) && field !== null);
  // Of a call that only changes files, the changes say it best.
  const plain = source === undefined && call.changed > 0 && call.status === "done";
  return (
    <>
      {source && (source.length > SHORT || source.includes("\n")) && (
        <Block label={argument} text={source} language={language} />
      )}
      {!plain && <Block label="Arguments" text={listed(given)} />}
      <Block label="Output" text={call.tool === "shell" ? printed.replace(DRAWING, "") : printed} />
      <Block label="Standard error" text={textOf(stderr ?? "")} />
      <Block label="Value" text={textOf(value ?? "")} />
      <Pictures images={call.result.images} />
      <Block label="Error" text={(traceback ? [traceback] : [message, hint]).filter(Boolean).map(textOf).join("\n")} />
      {!plain && <Block label="Result" text={listed(answered)} />}
    </>
  );
}

function Block({ label, text, language }: { label: string; text: string; language?: string }): VNode | null {
  if (!text) return null;
  return (
    <section class={label === "Error" ? "block error" : "block"}>
      <h3>{label}</h3>
      <Code text={text} language={language} />
    </section>
  );
}

function listed(fields: [string, unknown][]): string {
  return fields
    .map(([name, value]) => `${name}:${textOf(value).includes("\n") ? "\n" : " "}${textOf(value)}`)
    .join("\n");
}

function CallChanges({ id, call, changedAt }: { id: string; call: number; changedAt: number }): VNode {
  const { value, error } = useLoad((signal) => get<Review>(`sandboxes/${id}/review`, { call }, signal), [changedAt]);
  return value ? <Changes review={value} /> : <Failure error={error} />;
}

/** A long event is abridged in the list, and so are its images. */
function unabridge(id: string, { events }: Entry, signal: AbortSignal): Promise<Entry["events"]> {
  const whole = (event: AuditEvent): AuditEvent | Promise<AuditEvent> =>
    event.full && event.type !== "files.changed" ? get(`sandboxes/${id}/events/${event.seq}`, {}, signal) : event;
  return Promise.all(events.map(whole)) as Promise<Entry["events"]>;
}
