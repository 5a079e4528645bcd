import { abridge } from "../audit/abridge.ts";
import type { ErrorBody } from "../wire/errors.ts";
import { recordedArguments } from "./redact.ts";
import type { CallRequest } from "./run-call.ts";

/** The rules that refuse a call once it has started. A guest can send any text, so no other is believed. */
const LATE_RULES: unknown[] = [
  "allow_dirs",
  "overwrite",
  "read_only",
  "max_concurrent",
  "max_sandboxes",
  "max_memory",
  "max_named",
  "max_snapshots",
  "max_archives",
  "profiles",
  "sandbox",
];

/** Records a call that was never started, and gives its number: none, if it is one of a flood and only counted. */
export function recordDenied({ caller, sandbox, tool, args }: CallRequest, error: ErrorBody): number | undefined {
  const details = { tool, args: recordedArguments(args) };
  // A mistake in its arguments, which has counted against the quota like any call.
  if (typeof error.rule !== "string") return sandbox.log.callDenied(caller.id, { ...details, error });
  const admitted = sandbox.services.refusals.admit(caller.tenant, error.rule);
  return admitted && sandbox.log.callDenied(caller.id, { ...admitted, ...abridge({ ...details, error }) });
}

/** Records the refusal of a call that had started, between its start and its end. */
export function recordDeniedLate({ caller, sandbox, tool }: CallRequest, call: number, error: ErrorBody): void {
  const admitted =
    LATE_RULES.includes(error.rule) && sandbox.services.refusals.admit(caller.tenant, String(error.rule));
  if (admitted) sandbox.log.record("call.denied", caller.id, { call, ...admitted, tool, error });
}
