import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Preview } from "../../history/review.ts";
import { BerthError } from "../../wire/errors.ts";
import { get, post } from "../api.ts";
import { shortPath } from "../format.ts";
import { useLoad } from "../load.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Failure } from "../ui/notes.tsx";
import { Text } from "../ui/text.tsx";
import { Changes } from "./changes.tsx";

export interface Revert {
  action: "undo" | "restore";
  call: number;
}

/** In place of the hint, which is worded for a model. */
const UNDO_ADVICE = "Undo the later calls first, or restore to an earlier call.";

/** Shows what an undo or a restore would change, and then does it. */
export function RevertDialog({ id, revert, onClose }: { id: string; revert: Revert; onClose(): void }): VNode {
  const { action, call } = revert;
  const look = (signal?: AbortSignal): Promise<Preview> => get(`sandboxes/${id}/dry-run`, { action, call }, signal);
  const { value: first, error } = useLoad(look, []);
  const [preview = first, setPreview] = useState<Preview>();
  // The agent may have gone on working while the person read.
  const confirm = async (): Promise<unknown> => {
    const now = await look();
    if (preview && listOf(now) === listOf(preview)) return post(`sandboxes/${id}/${action}`, { call });
    setPreview(now);
    throw new Error("The files have changed meanwhile, so nothing was done. Look at the new list, and confirm again.");
  };
  const isConflict = error instanceof BerthError && error.code === "CONFLICT";
  const target = call === 0 ? "the start" : `right after call #${call}`;

  return (
    <Dialog
      wide
      title={action === "undo" ? `Undo call #${call}?` : `Restore the files to ${target}?`}
      confirm={action === "undo" ? "Undo" : "Restore"}
      disabled={!preview?.changes.length}
      onConfirm={confirm}
      onClose={onClose}
    >
      <Failure error={action === "undo" && isConflict ? new Error(`${error.message} ${UNDO_ADVICE}`) : error} />
      {!preview && !error && <span class="spinner" />}
      {preview?.changes.length === 0 && <p>Nothing would change: the files are that way already.</p>}
      {preview && preview.changes.length > 0 && (
        <>
          <p class="muted">This is what will change. It is recorded as a call, so it can be undone in turn.</p>
          <Changes review={preview} />
        </>
      )}
      {preview?.overlaps && (
        <p class="note">
          Call #{preview.overlaps.join(", #")} ran at the same time, and may have made some of these changes.
        </p>
      )}
      {preview && preview.not_restored.length > 0 && (
        <p class="note">
          These stay as they are: <Text>{preview.not_restored.map(shortPath).join(", ")}</Text>
        </p>
      )}
    </Dialog>
  );
}

/** With no diffs, or a log that grows would hold a restore up for good. */
function listOf({ changes, total_changes }: Preview): string {
  return JSON.stringify([total_changes, changes.map(({ path, change }) => [path, change])]);
}
