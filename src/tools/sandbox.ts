import { z } from "zod";
import { tenantNamed } from "../config/tenants.ts";
import { describeSandbox } from "../sandboxes/describe.ts";
import { forkSandbox } from "../sandboxes/make.ts";
import type { Sandbox } from "../sandboxes/sandbox.ts";
import type { Sandboxes } from "../sandboxes/sandboxes.ts";
import { profilesOf } from "../tenants/profiles.ts";
import type { ToolOutput } from "../wire/output.ts";
import { makeLink } from "./link.ts";
import type { Scope, ToolCall, ToolSpec } from "./tool.ts";

const schema = z.object({
  action: z.enum([
    "info",
    "create",
    "list",
    "stop",
    "destroy",
    "snapshot",
    "drop_snapshot",
    "fork",
    "workdir",
    "expose",
    "link",
  ]),
  name: z.string().min(1).optional().describe("A named sandbox is kept until destroyed"),
  profile: z.string().min(1).optional(),
  snapshot: z.string().min(1).optional(),
  path: z.string().min(1).optional(),
  upload: z.boolean().optional(),
  port: z.int().min(1).max(65_535).optional(),
});

type Args = z.infer<typeof schema>;

interface Action {
  required?: (keyof Args)[];
  optional?: (keyof Args)[];
  run(args: Args, call: ToolCall): Promise<ToolOutput>;
}

const actions: Record<Args["action"], Action> = {
  info: {
    async run(_args, { sandbox, sandboxes, ask }) {
      const inside = await ask("info", {});
      const usage = { ...(inside.usage as { memory?: number }), disk: await sandbox.disk.meter.read() };
      // An older Docker takes a second to tell, so the runtime is asked only if the guest cannot.
      usage.memory ??= await sandboxes.services.containers.runtime.memoryUsed(sandbox.id);
      const { image, user, workspace, cpus, memory, pids, disk, idle_timeout, limits, tools, mounts } = sandbox.asMade;
      return {
        ...inside,
        usage,
        ...describeSandbox(sandbox),
        image,
        user,
        workspace,
        tools,
        mounts: mounts.map(({ target, read_only }) => ({ target, read_only })),
        limits: { cpus, memory, pids, disk, idle_timeout, ...limits },
        policy: sandbox.profile.policy,
        quotas: quotasOf(sandbox, sandboxes),
        profiles: profilesOf(sandboxes.services.config, sandbox.record.tenant),
        network: sandbox.profile.network,
        secrets: sandbox.profile.secrets.map(({ url_env, upstream }) => ({ url_env, upstream })),
      };
    },
  },
  create: {
    optional: ["name", "profile", "snapshot"],
    run: async (_args, { sandbox }) => ({ ...describeSandbox(sandbox) }),
  },
  list: { run: async (_args, call) => list(call) },
  stop: {
    async run(_args, { sandbox }) {
      await sandbox.stop("on request");
      return { state: sandbox.record.state };
    },
  },
  destroy: {
    async run(_args, { sandbox, sandboxes }) {
      await sandboxes.destroy(sandbox, "on request");
      return { state: sandbox.record.state };
    },
  },
  snapshot: {
    run: async (_args, { caller, sandbox, sandboxes }) => ({
      snapshot: (await sandboxes.snapshots.take(caller, sandbox, "keep")).id,
    }),
  },
  drop_snapshot: {
    required: ["snapshot"],
    async run({ snapshot = "" }, { caller, sandboxes }) {
      sandboxes.snapshots.release(sandboxes.snapshotFor(caller, snapshot));
      await sandboxes.collectSnapshots();
      return { dropped: snapshot };
    },
  },
  fork: {
    optional: ["name"],
    async run({ name }, { caller, conversation, sandbox, sandboxes }) {
      return { fork: (await forkSandbox(sandboxes, caller, sandbox, { name, conversation })).id };
    },
  },
  expose: {
    required: ["port"],
    run: async ({ port = 0 }, { caller, sandbox, previews }) => ({
      url: previews.urlOf(sandbox.id, port, caller.id),
      notice: previews.notice,
    }),
  },
  workdir: {
    optional: ["path"],
    async run({ path = "." }, { sandbox, ask }) {
      const output = await ask("folder", { path });
      if (!output.error) sandbox.changeFolder(z.string().max(4096).parse(output.path));
      return output;
    },
  },
  link: { required: ["path"], optional: ["upload"], run: makeLink },
};

const NAME_ADVICE = new Map([["name", "To act on another sandbox, pass its id or name as `sandbox`."]]);

export const sandboxTool: ToolSpec<Args> = {
  name: "sandbox",
  description: `Manage sandboxes. One is made for you at your first call, so you seldom need this.
info: limits, network, usage, versions
create(name?, profile?, snapshot?): another sandbox; pass its id as \`sandbox\` to any tool
list: the named ones and this conversation's
stop: ends processes, keeps files. destroy: deletes it for good
snapshot: saves the files, for create. drop_snapshot(snapshot)
fork(name?): a new sandbox with a copy of them
workdir(path): sets where relative paths and commands start
link(path, upload?): an expiring URL where the user downloads that path, or uploads to it
expose(port): a URL where the user opens your web server`,
  annotations: { title: "Sandboxes", destructiveHint: true, openWorldHint: false },
  schema,
  usage: ({ action = "info" }) => ({
    label: `sandbox ${action}`,
    required: actions[action].required ?? [],
    optional: actions[action].optional ?? [],
    instead: action === "snapshot" ? undefined : NAME_ADVICE,
  }),
  changesFiles: () => false,
  target({ action, name, profile, snapshot }) {
    if (action === "create") return { create: { name, profile, snapshot } };
    if (action === "list") return { answer: list };
    return ["stop", "destroy", "drop_snapshot"].includes(action) ? "existing" : "any";
  },
  run: (args, call) => actions[args.action].run(args, call),
};

const MAX_LISTED = 100;

function list({ caller, sandboxes, conversation }: Scope): ToolOutput {
  const found = sandboxes
    .visibleTo(caller)
    .filter(
      ({ record }) =>
        record.name !== undefined ||
        (conversation && (record.made_in === conversation || record.conversations.includes(conversation))),
    )
    .sort((a, b) => b.usedAt - a.usedAt);
  return {
    sandboxes: found.slice(0, MAX_LISTED).map(describeSandbox),
    ...(found.length > MAX_LISTED && { truncated: true }),
  };
}

/** The tenant's limits, and how many of its sandboxes run. One that has no limit is left out. */
function quotasOf({ record: { tenant } }: Sandbox, sandboxes: Sandboxes): object {
  const limits = Object.entries(tenantNamed(sandboxes.services.config, tenant)).filter(([, value]) =>
    Number.isFinite(value),
  );
  const running = sandboxes.all().filter(({ takesRoom, record }) => takesRoom && record.tenant === tenant).length;
  return { ...Object.fromEntries(limits), running };
}
