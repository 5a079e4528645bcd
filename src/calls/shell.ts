import { addAbortSignal } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { z } from "zod";
import type { Sandbox } from "../sandboxes/sandbox.ts";
import type { Caller } from "../tenants/caller.ts";
import { encodeFrame, FrameType } from "../wire/frames.ts";
import { parseUntrusted } from "../wire/json.ts";
import { receiveFrames, type ShellExit, type ShellParams, type TerminalSize } from "../wire/shell.ts";
import type { Stream } from "../wire/stream.ts";
import { checkOffered } from "./call-tool.ts";
import { type CallResult, failure, runCall } from "./run-call.ts";

/** The person's end of a shell. */
export interface Terminal {
  /** Keys, and new sizes. */
  input: AsyncIterable<Buffer | TerminalSize>;
  /** Aborted once the person has gone, even if some of their keys still wait. */
  gone: AbortSignal;
  show(bytes: Buffer): Promise<unknown>;
}

/** How much of a shell's output the audit keeps, from its start and again from its end. */
const KEPT = 256 * 1024;

const exitMessage = z.object({
  exit_code: z.int().nullable(),
  signal: z.string().max(20).nullish(),
}) satisfies z.ZodType<ShellExit>;

/** An interactive shell, as one call. What it showed is recorded; keys are not, so a hidden password stays hidden. */
export function runShell(
  caller: Caller,
  sandbox: Sandbox,
  params: ShellParams,
  terminal: Terminal,
): Promise<CallResult> {
  const check = (): void => checkOffered({ name: "terminal" }, sandbox);
  return runCall(
    { caller, sandbox, tool: "shell", args: { ...params }, changesFiles: true, keepsNotices: true, check },
    async () => {
      const stream = (await sandbox.guest()).open("shell", params);
      const transcript = new Transcript();
      addAbortSignal(terminal.gone, stream);
      type(terminal.input, stream).catch((error) => stream.destroy(error));
      try {
        for await (const frame of receiveFrames(stream)) {
          if (frame.type === FrameType.message) {
            const exit = exitMessage.parse(parseUntrusted(frame.payload));
            return { success: exit.exit_code === 0, ...exit, ...transcript.read() };
          }
          transcript.add(frame.payload);
          await terminal.show(frame.payload);
        }
      } catch (error) {
        if (!terminal.gone.aborted) return { ...failure(error), ...transcript.read() };
      }
      return { success: false, exit_code: null, signal: "SIGHUP", ...transcript.read() };
    },
  );
}

async function type(input: Terminal["input"], stream: Stream): Promise<void> {
  for await (const item of input) {
    const frame = Buffer.isBuffer(item)
      ? encodeFrame(FrameType.data, 0, item)
      : encodeFrame(FrameType.message, 0, JSON.stringify(item));
    await new Promise((written) => stream.write(frame, written));
  }
}

class Transcript {
  private readonly decoder = new StringDecoder();
  private start = "";
  private end = "";
  private truncated = false;

  add(bytes: Buffer): void {
    if (this.start.length < KEPT) this.start += this.decoder.write(bytes);
    else this.end += this.decoder.write(bytes);
    if (this.end.length < 2 * KEPT) return;
    this.end = this.end.slice(-KEPT);
    this.truncated = true;
  }

  read(): { output: string; truncated?: true } {
    return this.truncated
      ? { output: `${this.start}\n[…]\n${this.end}`, truncated: true }
      : { output: this.start + this.end };
  }
}
