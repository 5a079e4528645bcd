import { randomBytes } from "node:crypto";
import type { AuditEvent } from "../../audit/chain.ts";
import { auditPlace } from "../../audit/place.ts";
import { readEvents } from "../../audit/read.ts";
import { callTool } from "../../calls/call-tool.ts";
import { type CallResult, orThrow } from "../../calls/run-call.ts";
import { upload } from "../../calls/transfer.ts";
import { profileNamed } from "../../config/profiles.ts";
import type { Profile } from "../../config/schema.ts";
import { createSandbox } from "../../sandboxes/make.ts";
import type { Sandbox } from "../../sandboxes/sandbox.ts";
import type { Caller } from "../../tenants/caller.ts";
import type { ToolSpec } from "../../tools/tool.ts";
import { packFolder } from "../../wire/archive/pack.ts";
import { BerthError } from "../../wire/errors.ts";
import type { Image } from "../images.ts";
import type { Environment } from "../tasks/environment.ts";
import type { Phase, Task } from "../tasks/task.ts";
import type { Setting } from "./trial.ts";

/** Who sets a trial up and grades it, in the audit. */
export const RUNNER: Caller = { id: "eval", tenant: "default", role: "user" };

export interface Trial {
  task: Task;
  /** Where its files go, on the host. */
  folder: string;
  /** What its result should mention. */
  notes: string[];
}

/** What a stage is made from. The guest in it runs as `user`, or else as the image's. */
export interface Place {
  environment: Environment;
  image: Image;
  user?: string;
}

/** A trial's sandbox, from the runner's side. */
export class Stage {
  readonly sandbox: Sandbox;
  readonly workdir: string;
  private readonly profile: Profile;

  constructor(
    readonly trial: Trial,
    readonly place: Place,
    readonly setting: Setting,
  ) {
    const { config, sandboxes } = setting.gateway;
    const { task } = trial;
    const { environment, image, user = image.user } = place;
    const base = profileNamed(config);
    this.workdir = environment.workdir ?? image.workdir;
    this.profile = {
      ...base,
      ...environment.resources,
      network: environment.network,
      env: environment.env,
      name: `trial-${randomBytes(6).toString("hex")}`,
      ofTask: true,
      image: image.name,
      user,
      // The history follows the workspace, and a whole system is too much for that.
      workspace: this.workdir === "/" ? "/logs/artifacts" : this.workdir,
      pids: 8192,
      limits: {
        ...base.limits,
        max_timeout: Math.max(base.limits.max_timeout, task.agent.timeout, task.verifier.timeout),
      },
      // With that tool an agent could stop its sandbox, and so escape a fail.
      tools: base.tools.filter((tool) => tool !== "sandbox"),
    };
    config.profiles.set(this.profile.name, this.profile);
    this.sandbox = createSandbox(sandboxes, RUNNER, { profile: this.profile.name });
    setting.leftovers.expect({ container: this.sandbox.id });
  }

  /** Gives the sandbox the network of a phase. Connections that it does not allow end here. */
  enter({ network }: Phase): void {
    if (network === this.profile.network) return;
    this.profile.network = network;
    this.sandbox.followNetwork();
  }

  call(tool: ToolSpec, args: Record<string, unknown>, caller = RUNNER): Promise<CallResult> {
    const { gateway, signal } = this.setting;
    return callTool({ ...gateway, caller, tool, args: { ...args, sandbox: this.sandbox.id }, signal });
  }

  /** Copies what a folder of the host holds to `path`. */
  async put(folder: string, path: string): Promise<void> {
    orThrow(await upload({ caller: RUNNER, sandbox: this.sandbox }, { path, archive: true }, packFolder(folder)));
  }

  events(): AsyncGenerator<AuditEvent> {
    return readEvents(auditPlace(this.setting.gateway.folder.path, this.sandbox.record));
  }

  /** A call to a lost sandbox gets a new container, which is not the one that the agent worked in. */
  async checkNeverLost(): Promise<void> {
    for await (const { type, reason } of this.events()) {
      if (type === "sandbox.removed") throw new BerthError("SANDBOX_LOST", `The sandbox was lost: ${reason}.`);
    }
  }

  async close(): Promise<void> {
    const { gateway, leftovers } = this.setting;
    const container = { container: this.sandbox.id };
    await gateway.sandboxes.destroy(this.sandbox, "its trial ended").then(
      () => leftovers.forget(container),
      () => {},
    );
  }
}
