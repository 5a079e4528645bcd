import type { VNode } from "preact";
import type { AuditEvent } from "../../audit/chain.ts";
import { formatSize } from "../../wire/text/size.ts";
import { count, formatDuration, formatTime, shortPath } from "../format.ts";
import { Icon, type IconName } from "../ui/icon.tsx";
import { Text } from "../ui/text.tsx";

/** An event that belongs to no call: a connection, a change by a background process, a start or a stop. */
export function EventRow({ event }: { event: AuditEvent }): VNode {
  const { icon, label, summary } = describe(event);
  const { type, time, duration_ms, bytes_sent, bytes_received, connections } = event;
  return (
    <li class="event row">
      <span class="tool">
        <Icon name={icon} /> {label}
      </span>
      <span class="summary clip" title={summary}>
        <Text>{summary}</Text>
      </span>
      {type === "net.denied" && <span class="badge bad">denied</span>}
      {typeof connections === "number" && <span class="badge">{count(connections, "connection")}</span>}
      {type === "net.allowed" && bytes_sent !== undefined && (
        <span class="traffic">
          ↑ {formatSize(Number(bytes_sent))} ↓ {formatSize(Number(bytes_received ?? 0))}
        </span>
      )}
      <span class="duration">{typeof duration_ms === "number" && formatDuration(duration_ms)}</span>
      <time dateTime={time} title={time}>
        {formatTime(time)}
      </time>
    </li>
  );
}

function describe(event: AuditEvent): { icon: IconName; label: string; summary: string } {
  const [area = "", what = ""] = event.type.split(".");
  const reason = event.reason ? ` (${event.reason})` : "";
  if (area === "net") {
    return {
      icon: "network",
      label: "network",
      summary: `${event.host}${event.port ? `:${event.port}` : ""}${reason}`,
    };
  }
  if (area === "files") {
    const changes = event.changes as { path?: string; change?: string }[];
    const named = changes.slice(0, 10).map(({ path = "", change = "" }) => `${change} ${shortPath(path)}`);
    return { icon: "file", label: "files", summary: `outside any call: ${named.join(", ")}` };
  }
  return { icon: "box", label: area, summary: what.replaceAll("_", " ") + reason };
}
