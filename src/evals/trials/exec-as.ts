import { randomUUID } from "node:crypto";
import { addAbortSignal } from "node:stream";
import { guestSettings } from "../../sandboxes/containers.ts";
import { BerthError } from "../../wire/errors.ts";
import { KIT } from "../../wire/layout.ts";
import type { ToolOutput } from "../../wire/output.ts";
import type { Stage } from "./stage.ts";

/** Of a script's output, this much of the end is kept. */
export const MAX_OUTPUT = 200_000;

/** The guest cannot change its user, so the engine starts this one. Past its timeout it runs on until the trial ends. */
export async function execAs(
  { sandbox, setting, workdir }: Stage,
  user: string,
  { command, env, timeout }: { command: string; env?: Record<string, string>; timeout: number },
): Promise<ToolOutput> {
  await sandbox.guest();
  const mark = randomUUID();
  const wrapper = `"$0" -c "$1" bash </dev/null 2>&1; printf '${mark} %d\\n' $?`;
  const bash = `${KIT}/bin/bash`;
  const as = { user, cwd: workdir, env: { ...guestSettings(sandbox.profile).env, ...env } };
  const late = AbortSignal.timeout(Math.ceil(timeout * 1000));
  const stream = await setting.workshop.execAs(sandbox.id, [bash, "-c", wrapper, bash, command], as);
  addAbortSignal(AbortSignal.any([late, setting.signal]), stream);

  const ending = new RegExp(`${mark} (\\d+)\\n`);
  let output = "";
  return new Promise((resolve, reject) => {
    stream.setEncoding("utf8").on("error", () => {});
    stream.on("data", (text: string) => {
      output = (output + text).slice(-MAX_OUTPUT);
      const found = ending.exec(output);
      if (!found) return;
      const exit_code = Number(found[1]);
      resolve({
        success: exit_code === 0,
        status: exit_code ? "failed" : "completed",
        exit_code,
        output: output.slice(0, found.index),
      });
      stream.destroy();
    });
    stream.on("close", () => {
      if (late.aborted) resolve({ success: false, status: "timeout", output });
      else
        reject(
          new BerthError("UNAVAILABLE", `Could not run a command as the user ${user}: ${output.trim().slice(-300)}`),
        );
    });
  });
}
