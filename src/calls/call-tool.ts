import type { Previews } from "../network/previews.ts";
import type { Conversations } from "../sandboxes/conversations.ts";
import { startSandbox } from "../sandboxes/make.ts";
import type { Sandbox } from "../sandboxes/sandbox.ts";
import type { Links } from "../tenants/links.ts";
import { parseArguments } from "../tools/arguments.ts";
import type { Target, ToolSpec } from "../tools/tool.ts";
import { asBerthError, BerthError } from "../wire/errors.ts";
import type { RequestOptions } from "../wire/guest.ts";
import type { ToolOutput } from "../wire/output.ts";
import { confine } from "./confine.ts";
import { checkRole } from "./permit.ts";
import { findSandbox, makeSandbox, noSandbox, type Route } from "./route.ts";
import { type CallResult, failure, runCall } from "./run-call.ts";

export interface ToolRequest extends Omit<Route, "argument">, Pick<RequestOptions, "signal" | "progress"> {
  conversations: Conversations;
  links: Links;
  previews: Previews;
  tool: ToolSpec;
  /** As the client sent them, `sandbox` included. */
  args: Record<string, unknown>;
  /** Runs it also where the profile does not offer the tool: the API can stop a sandbox that its agent cannot. */
  anyProfile?: boolean;
  keepsNotices?: boolean;
}

/** Checks a tool call's arguments, finds or makes its sandbox, and runs it there. Never throws. */
export async function callTool(request: ToolRequest): Promise<CallResult> {
  const { tool, caller, sandboxes, conversations, conversation, links, previews, signal, progress } = request;
  const { sandbox: argument, ...given } = request.args;
  const { callRates, refusals } = sandboxes.services;
  try {
    if (argument && typeof argument !== "string") {
      throw new BerthError("INVALID_ARGUMENT", '`sandbox` must be text: an id, a name or "new".');
    }
    const route: Route = { argument: (argument as string) || undefined, ...request };
    let args: Record<string, unknown>;
    try {
      args = parseArguments(tool, given);
    } catch (error) {
      return await refuse(route, request, error);
    }

    const target = tool.target?.(args) ?? "any";
    const found = typeof target === "object" && "create" in target ? undefined : findSandbox(route, conversations);
    if (found && route.argument !== undefined) confine(route, found.record.profile);
    // `runCall` checks these for the rest, but nothing must be made for a call that they refuse.
    if (!found) {
      checkRole({ caller, tool: tool.name, args });
      callRates.take(caller.tenant);
    }
    if (!found && typeof target === "object" && "answer" in target) return { success: true, ...target.answer(route) };
    // A sandbox that is made is bound with no `await` between, so calls that arrive together all go to it.
    const made = found ?? make(route, target);
    const sandbox = made instanceof Promise ? await made : made;
    if (!found) sandbox.notify(madeNotice(sandbox));
    const works = caller.role !== "auditor";
    if (works && conversation !== undefined && route.name === undefined)
      await conversations.bind(conversation, sandbox);
    if (works && found && route.argument !== undefined && !sandbox.record.shared)
      await sandbox.use(() => sandbox.update({ shared: true }));

    const check = request.anyProfile ? undefined : (): void => checkOffered(tool, sandbox);
    const changesFiles = tool.changesFiles(args);
    return await runCall(
      {
        caller,
        sandbox,
        tool: tool.name,
        args,
        changesFiles,
        marksRequests: true,
        keepsNotices: request.keepsNotices || !works,
        check,
        counted: !found,
      },
      (number) => {
        const ask = async (method: string, params: unknown): Promise<ToolOutput> =>
          (await sandbox.guest()).request(method, params, {
            call: number,
            changesFiles: changesFiles && !!sandbox.history,
            signal,
            progress,
          });
        return tool.run
          ? tool.run(args, { caller, sandboxes, conversation, sandbox, number, links, previews, ask })
          : ask(tool.name, args);
      },
    );
  } catch (error) {
    refusals.record(caller, asBerthError(error).toJSON(), { tool: tool.name });
    return failure(error);
  }
}

function make(route: Route, target: Target): Sandbox | Promise<Sandbox> {
  if (target === "existing") throw noSandbox(route);
  if (typeof target !== "object" || !("create" in target))
    return makeSandbox({ ...route, profile: confine(route, route.profile) });
  const { caller, sandboxes, conversation } = route;
  const profile = confine(route, target.create.profile ?? (target.create.snapshot ? undefined : route.profile));
  return startSandbox(sandboxes, caller, { ...target.create, profile, conversation });
}

/** A call with wrong arguments makes no sandbox, but is recorded in the one that it was meant for. */
async function refuse(route: Route, { tool, args, conversations }: ToolRequest, error: unknown): Promise<CallResult> {
  const sandbox = findSandbox(route, conversations);
  if (!sandbox) return failure(error);
  const check = (): never => {
    throw error;
  };
  return runCall({ caller: route.caller, sandbox, tool: tool.name, args, changesFiles: false, check }, check);
}

export function checkOffered({ name }: Pick<ToolSpec, "name">, { profile }: Sandbox): void {
  if (profile.tools.some((offered) => offered === name)) return;
  throw new BerthError("DENIED", `The profile ${profile.name} does not offer the tool ${name}.`, {
    hint: `It offers: ${profile.tools.join(", ")}.`,
    rule: "tools",
  });
}

function madeNotice({ id }: Sandbox): string {
  return `A new sandbox was made. Pass sandbox: "${id}" in later calls to keep its files and variables.`;
}
