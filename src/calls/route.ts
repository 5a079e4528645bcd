import type { Conversations } from "../sandboxes/conversations.ts";
import { createSandbox } from "../sandboxes/make.ts";
import { sandboxNotFound } from "../sandboxes/names.ts";
import type { Sandbox } from "../sandboxes/sandbox.ts";
import type { Scope } from "../tools/tool.ts";
import { BerthError } from "../wire/errors.ts";

/** All that can say which sandbox a call goes to, in the order in which it counts. */
export interface Route extends Scope {
  /** The call's `sandbox` argument: an id, a name or "new". */
  argument?: string;
  /** The name in the URL. Its sandbox is made at first use. */
  name?: string;
  /** For a sandbox that has to be made. The one that `name` names must have it. */
  profile?: string;
}

/** The sandbox that a route leads to, if it exists. An argument that names none is an error. */
export function findSandbox(route: Route, conversations: Conversations): Sandbox | undefined {
  const { caller, sandboxes, argument, conversation, name = caller.sandbox } = route;
  if (argument !== undefined) return argument === "new" ? undefined : sandboxes.get(caller, argument);
  if (name !== undefined) return ofProfile(route.profile, sandboxes.find(caller, name));
  return conversation === undefined ? undefined : conversations.sandboxOf(conversation);
}

/** Whoever asks for a profile counts on its limits and its policy. */
function ofProfile(wanted: string | undefined, named: Sandbox | undefined): Sandbox | undefined {
  if (!named || wanted === undefined || wanted === named.record.profile) return named;
  const { name, profile } = named.record;
  throw new BerthError("CONFLICT", `The sandbox ${name} exists with the profile ${profile}, not ${wanted}.`, {
    hint: `Ask for no profile, choose another name, or destroy it first with \`berth rm ${name}\`.`,
  });
}

/** Makes the sandbox for a route that leads to none yet. */
export function makeSandbox(route: Route): Sandbox {
  const { caller, sandboxes, argument, conversation, profile } = route;
  const name = argument === "new" ? undefined : (route.name ?? caller.sandbox);
  if (argument !== "new" && name === undefined && conversation === undefined) throw noSandbox(route);
  return createSandbox(sandboxes, caller, { name, profile, conversation });
}

export function noSandbox({ caller, conversation, name = caller.sandbox }: Route): BerthError {
  if (name !== undefined) return sandboxNotFound(name);
  if (conversation !== undefined) {
    return new BerthError("SANDBOX_NOT_FOUND", "This conversation has no sandbox.", {
      hint: "Pass an id or a name as `sandbox`.",
    });
  }
  return new BerthError(
    "SANDBOX_REQUIRED",
    "This client has no session, so each call must say which sandbox it is for.",
    {
      hint: 'Pass sandbox: "new" once, then the `sandbox` id from that result in every later call.',
    },
  );
}
