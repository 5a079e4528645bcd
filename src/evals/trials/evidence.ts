import { createWriteStream, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { orThrow, runCall } from "../../calls/run-call.ts";
import { download } from "../../calls/transfer.ts";
import { changesIn, isInGit, patchOf } from "../../history/patch.ts";
import { asBerthError, BerthError } from "../../wire/errors.ts";
import { formatSize } from "../../wire/text/size.ts";
import { TRIAL_FILES } from "../out-folder.ts";
import { openLogs } from "./artifacts.ts";
import { RUNNER, type Stage } from "./stage.ts";

const MAX_DIFF = 4 * 2 ** 20;
const MAX_LOGS = 256 * 2 ** 20;

/** Saves what has changed since the call `from`, less git's own files. No verdict rests on it, so a failure is only noted. */
export async function keepDiff({ trial, sandbox }: Stage, from: number): Promise<void> {
  const call = { caller: RUNNER, sandbox, tool: "history", args: { action: "diff", from }, changesFiles: false };
  const { error } = await runCall(call, async () => {
    await sandbox.history?.sync(await sandbox.guest());
    const diff = await sandbox.history?.reading(async ({ timeline, blobs }) => {
      const changes = changesIn(timeline, { from }).filter((change) => !isInGit(change));
      let text = "";
      for await (const piece of patchOf(changes, blobs)) {
        if (text.length > MAX_DIFF) return `${text}(The other files are left out.)\n`;
        text += piece;
      }
      return text;
    });
    if (diff) writeFileSync(join(trial.folder, TRIAL_FILES.diff), diff);
    return {};
  });
  if (error) trial.notes.push(`There is no diff: ${error.message}`);
}

/** Saves /logs. It stays an archive, so that no link of the sandbox's is made on the host. */
export async function keepLogs(stage: Stage, file: string): Promise<void> {
  const { folder, notes } = stage.trial;
  const path = join(folder, file);
  try {
    await openLogs(stage);
    const source = { caller: RUNNER, sandbox: stage.sandbox };
    orThrow(
      await download(source, { path: "/logs", archive: true }, ({ content }) =>
        pipeline(bounded(content), createWriteStream(path)),
      ),
    );
  } catch (error) {
    rmSync(path, { force: true });
    notes.push(`/logs was not saved: ${asBerthError(error).message}`);
  }
}

async function* bounded(content: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let size = 0;
  for await (const chunk of content) {
    size += chunk.length;
    if (size > MAX_LOGS) throw new BerthError("TOO_LARGE", `It holds more than ${formatSize(MAX_LOGS)}.`);
    yield chunk;
  }
}
