import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Review } from "../../history/review.ts";
import { count, shortPath } from "../format.ts";
import { Icon } from "../ui/icon.tsx";
import { Text } from "../ui/text.tsx";

const MAX_OPEN = 5;

export function Changes({ review: { changes, total_changes = 0 } }: { review: Review }): VNode {
  return (
    <div class="changes">
      {changes.map((change) => (
        <FileChange key={change.path} file={change} few={changes.length <= MAX_OPEN} />
      ))}
      {total_changes > changes.length && (
        <p class="muted">And {count(total_changes - changes.length, "more change")}.</p>
      )}
    </div>
  );
}

function FileChange({ file, few }: { file: Review["changes"][number]; few: boolean }): VNode {
  const { path, change, type, diff, truncated } = file;
  const [open, setOpen] = useState(few);
  const lines = useMemo(() => linesOf(diff ?? ""), [diff]);
  const [added, removed] = ["added", "removed"].map((kind) => lines.filter((line) => line.kind === kind).length);
  const heading = (
    <>
      <span class={`badge ${change}`}>{change}</span>
      <span class="path clip">
        <Text>{shortPath(path) + (type === "folder" ? "/" : "")}</Text>
      </span>
      {type === "unkept" && <span class="muted">not kept</span>}
      {truncated && <span class="muted">too long to show whole</span>}
      {Boolean(added) && <span class="added">+{added}</span>}
      {Boolean(removed) && <span class="removed">−{removed}</span>}
    </>
  );
  if (lines.length === 0) return <div class="file-heading">{heading}</div>;
  return (
    <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary class="file-heading">
        {heading}
        <Icon name="chevron" />
      </summary>
      <div class="diff">
        {open &&
          lines.map(({ kind, before, after, text }, index) => (
            <div key={index} class={kind}>
              <span class="line-number">{before}</span>
              <span class="line-number">{after}</span>
              <span class="line">
                {kind !== "remark" && <span class="sign">{text[0]}</span>}
                <Text>{kind === "remark" ? text : text.slice(1)}</Text>
              </span>
            </div>
          ))}
      </div>
    </details>
  );
}

interface Line {
  kind: "added" | "removed" | "same" | "remark";
  before?: number;
  after?: number;
  text: string;
}

/** The lines of one file's git diff, numbered, less the headers that only repeat its name. */
function linesOf(diff: string): Line[] {
  const lines: Line[] = [];
  let at: { before: number; after: number } | undefined;
  // A carriage return shows on a changed line, where it may be all that has changed.
  for (const line of diff.split("\n")) {
    const text = line.startsWith(" ") ? line.replace(/\r$/, "") : line;
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    if (hunk) at = { before: Number(hunk[1]), after: Number(hunk[2]) };
    else if (text.startsWith("diff ")) at = undefined;
    if (at && text[0] === "+") lines.push({ kind: "added", after: at.after++, text });
    else if (at && text[0] === "-") lines.push({ kind: "removed", before: at.before++, text });
    else if (at && text[0] === " ") lines.push({ kind: "same", before: at.before++, after: at.after++, text });
    else if (text.startsWith("Binary ")) lines.push({ kind: "remark", text: "Binary, or too large to compare" });
    else if (/^(\\|(old|new) mode)/.test(text) || (hunk && lines.length > 0)) lines.push({ kind: "remark", text });
  }
  return lines;
}
