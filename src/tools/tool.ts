import type { ToolAnnotations } from "@modelcontextprotocol/server";
import type { z } from "zod";
import type { Previews } from "../network/previews.ts";
import type { NewSandbox } from "../sandboxes/make.ts";
import type { Sandbox } from "../sandboxes/sandbox.ts";
import type { Sandboxes } from "../sandboxes/sandboxes.ts";
import type { Caller } from "../tenants/caller.ts";
import type { Links } from "../tenants/links.ts";
import type { ToolOutput } from "../wire/output.ts";

/** How a tool presents itself to a model, and which arguments it accepts. */
export interface ToolSpec<Args = Record<string, unknown>> {
  name: string;
  description: string;
  annotations: ToolAnnotations;
  /** Flat, with no defaults and without `sandbox`, which every tool is given. */
  schema: z.ZodType<Args> & z.ZodObject;
  /** Which arguments this use of the tool takes, and which of them it must have. Left out, it takes them all. */
  usage?(args: Partial<Args>): Usage;
  /** Whether the call could change a file, and so must wait for the history to be up to date. */
  changesFiles(args: Args): boolean;
  /** Which sandbox the call is about. Left out, it is the caller's, which is made if need be. */
  target?(args: Args): Target;
  /** The gateway's part of the work. Left out, the guest's method of the same name does it all. */
  run?(args: Args, call: ToolCall): Promise<ToolOutput>;
}

export type Target =
  | "any"
  /** The caller's, which is never made for this call. */
  | "existing"
  | { create: NewSandbox }
  /** It is answered with no sandbox, but is recorded in the caller's if there is one. */
  | { answer(scope: Scope): ToolOutput };

export interface Scope {
  caller: Caller;
  sandboxes: Sandboxes;
  /** The hash of the caller's conversation, if it is in one. */
  conversation?: string;
}

/** A call that has been allowed and recorded. */
export interface ToolCall extends Scope {
  sandbox: Sandbox;
  number: number;
  links: Links;
  previews: Previews;
  /** Runs a method of the guest as this call's work. Starts the sandbox if need be. */
  ask(method: string, params: unknown): Promise<ToolOutput>;
}

export interface Usage {
  /** For messages, such as "fs delete". */
  label: string;
  required: readonly string[];
  optional: readonly string[];
  /** What to do instead, for the arguments that models are apt to send by mistake. */
  instead?: ReadonlyMap<string, string>;
}
