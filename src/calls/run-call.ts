import { basename, dirname } from "node:path/posix";
import { loopbackNotice } from "../network/loopback.ts";
import { auditFailure } from "../sandboxes/claim.ts";
import type { Sandbox } from "../sandboxes/sandbox.ts";
import type { Caller } from "../tenants/caller.ts";
import { asBerthError, BerthError } from "../wire/errors.ts";
import { SPOOL_DIR } from "../wire/layout.ts";
import { addNotice, type ToolOutput } from "../wire/output.ts";
import { recordDenied, recordDeniedLate } from "./denied.ts";
import { permit } from "./permit.ts";
import { recordedArguments, recordedResult } from "./redact.ts";

export interface CallRequest {
  caller: Caller;
  sandbox: Sandbox;
  /** A tool's name, or that of a kind of stream such as `upload`. */
  tool: string;
  args: Record<string, unknown>;
  changesFiles: boolean;
  /** Its requests tell the guest that they change files, which saves the round trip of holding the call open there. */
  marksRequests?: boolean;
  /** No model reads its result, so the sandbox's notices wait for a later call. */
  keepsNotices?: boolean;
  /** It has been counted against `calls_per_minute` already. */
  counted?: boolean;
  /** Throws if the call must not run. */
  check?(): void;
}

export interface CallResult extends ToolOutput {
  success: boolean;
  /** Left out, as is `call`, if the call never reached a sandbox. */
  sandbox?: string;
  call?: number;
}

/**
 * The one way that anything runs in a sandbox, so that no route can skip the audit: check, record the start, do the
 * work, record the end. `work` gets the call's number. A failure is a result too: this never throws.
 */
export async function runCall(request: CallRequest, work: (call: number) => Promise<ToolOutput>): Promise<CallResult> {
  const { sandbox, caller, tool } = request;
  try {
    return await sandbox.use(async () => {
      try {
        permit(request);
      } catch (thrown) {
        const error = asBerthError(thrown).toJSON();
        return toResult(
          request,
          recording(() => recordDenied(request, error)),
          { error },
        );
      }

      sandbox.usedAt = Date.now();
      const call = recording(() => sandbox.log.callStarted(caller.id, { tool, args: recordedArguments(request.args) }));
      const started = performance.now();
      const output = await sandbox.disk.around(request, () => inHistory(request, call, work).catch(failure));
      const result = toResult(request, call, output);
      const duration_ms = Math.round((performance.now() - started) * 100) / 100;
      sandbox.usedAt = Date.now();
      const ending = result.error?.code ?? (result.success ? "ok" : "failed");
      sandbox.services.metrics.called(sandbox.record.tenant, tool, ending, duration_ms / 1000);
      try {
        if (result.error?.rule) recordDeniedLate(request, call, result.error);
        const { sandbox: _id, call: _call, ...outcome } = result;
        sandbox.log.callFinished(call, caller.id, { tool, duration_ms, result: recordedResult(outcome) });
      } catch (error) {
        return addNotice(result, `The call ran, but its end could not be recorded: ${asBerthError(error).message}`);
      }
      return result;
    });
  } catch (error) {
    return { ...failure(error), sandbox: sandbox.id };
  }
}

export function failure(thrown: unknown): CallResult {
  return { success: false, error: asBerthError(thrown).toJSON() };
}

/** The error of a call, which has been recorded with it. */
export class FailedCall extends BerthError {}

/** For callers to whom a failure is an exception. */
export function orThrow<Output extends ToolOutput>(output: Output): Output {
  if (output.error) {
    const { code, message, ...details } = output.error;
    throw new FailedCall(code, message, details);
  }
  return output;
}

/** Nothing is overwritten before the history has stored it, and what the call changes is put down to it. */
async function inHistory(
  request: CallRequest,
  call: number,
  work: (call: number) => Promise<ToolOutput>,
): Promise<ToolOutput> {
  const { sandbox, changesFiles, marksRequests } = request;
  const { history } = sandbox;
  if (!changesFiles || !history) return work(call);
  const guest = await sandbox.guest();
  return history.during(call, marksRequests ? undefined : guest, () => work(call));
}

function recording<T>(write: () => T): T {
  try {
    return write();
  } catch (error) {
    throw auditFailure(error);
  }
}

function toResult({ sandbox, keepsNotices }: CallRequest, call: number | undefined, output: ToolOutput): CallResult {
  const success = !output.error && (output.success ?? true);
  // Set twice: first for their place, and again so that the guest's output cannot replace them.
  const result: CallResult = { success, sandbox: sandbox.id, call, ...output };
  Object.assign(result, { success, sandbox: sandbox.id, call });
  const { output_file } = output;
  if (typeof output_file === "string" && dirname(output_file) === SPOOL_DIR) {
    result.output_resource = `spool://${sandbox.id}/${encodeURIComponent(basename(output_file))}`;
  }
  if (keepsNotices) return result;
  const notices = sandbox.takeNotices().join(" ");
  return addNotice(result, notices || success ? notices : loopbackNotice(sandbox.profile, output));
}
