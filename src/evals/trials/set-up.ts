import { setTimeout } from "node:timers/promises";
import { BerthError } from "../../wire/errors.ts";
import { KIT } from "../../wire/layout.ts";
import type { Environment } from "../tasks/environment.ts";
import { mustRun, quote, runScript, sameUser } from "./script.ts";
import type { Stage } from "./stage.ts";

const LOGS = "/logs/agent /logs/verifier /logs/artifacts";
/** The engine leaves a task's /etc/hosts empty: see runtime/docker/container-options.ts. */
const PREPARE = `printf '127.0.0.1 localhost sandbox\\n::1 localhost ip6-localhost ip6-loopback\\n' >/etc/hosts || exit
mkdir -p ${LOGS} && chmod 777 ${LOGS}`;

/** Starts the sandbox, and brings it to the state in which the format hands it to an agent. */
export async function setUp(stage: Stage): Promise<void> {
  const { environment, image } = stage.place;
  const { sandbox, workdir } = stage;
  if (workdir !== sandbox.profile.workspace) await sandbox.use(() => sandbox.changeFolder(workdir));
  await mustRun(stage, "prepare the sandbox", { command: PREPARE, user: "root" });
  if (environment.files) await stage.put(environment.files, workdir);
  if (image.entrypoint.length > 0)
    await mustRun(stage, "start the image's ENTRYPOINT", { command: launch(image.entrypoint) });
  if (environment.healthcheck) await untilHealthy(stage, environment.healthcheck);
}

/** Makes each of these an empty folder that any user can write to. */
export async function makeAfresh(stage: Stage, ...folders: string[]): Promise<void> {
  const paths = folders.join(" ");
  // The shell itself looks, since the agent may have replaced `rm`.
  const command = `rm -rf ${paths}; mkdir -p -m 777 ${paths} || exit
shopt -s nullglob dotglob
for folder in ${paths}; do for left in $folder/*; do echo "$left is still there"; exit 1; done; done`;
  await mustRun(stage, `empty ${folders.join(" and ")}`, { command, user: "root" });
}

/** The files of an upload belong to the agent's user. */
export async function handOver(stage: Stage, path: string, user = stage.place.image.user): Promise<void> {
  if (sameUser(user, stage.sandbox.profile.user)) return;
  await mustRun(stage, `hand ${path} to ${user}`, {
    command: `chown -R ${quote(user)} ${path} && chmod 755 ${path}`,
    user: "root",
  });
}

/** The format gives an ENTRYPOINT a command that only waits. Most prepare something and then run it, so wait for that. */
function launch(entrypoint: string[]): string {
  const ready = "/logs/agent/.ready";
  const words = [...entrypoint, "sh", "-c", `: >${ready}; sleep infinity`].map(quote).join(" ");
  return `${words} </dev/null &>/logs/agent/entrypoint.log &
for _ in {1..100}; do [[ -e ${ready} || ! -e /proc/$! ]] && break; ${KIT}/bin/sleep 0.05; done; rm -f ${ready}`;
}

/** As with Docker's HEALTHCHECK, failures within the start period do not count. */
async function untilHealthy(stage: Stage, check: NonNullable<Environment["healthcheck"]>): Promise<void> {
  const { signal } = stage.setting;
  const counted = Date.now() + check.start_period_sec * 1000;
  for (let failures = 0; ; ) {
    const starting = Date.now() < counted;
    const { code, output } = await runScript(stage, { command: check.command, timeout: check.timeout_sec });
    if (code === 0) return;
    if (!starting && ++failures >= check.retries) {
      throw new BerthError(
        "UNAVAILABLE",
        `The task's healthcheck failed ${failures} times. ${output.trim().slice(-500)}`.trim(),
      );
    }
    await setTimeout((starting ? check.start_interval_sec : check.interval_sec) * 1000, undefined, { signal });
  }
}
