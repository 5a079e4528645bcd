import type { ToolOutput } from "../../wire/output.ts";

/** Work that has started and may outlast its call: a command, or code in an interpreter. */
export interface Job {
  /** The result, with the output not yet taken. It counts as failed if it has an `error` or `success: false`. */
  ended: Promise<ToolOutput>;
  /** What it prints meanwhile. A Capture fits. */
  output: {
    take(): ToolOutput;
    watch(send: (text: string) => void): () => void;
  };
  /** Called at most once. `ended` must follow within seconds. */
  stop(reason: StopReason): void;
  /** Types into it. Left out, it takes no input. */
  input?(text: string): void;
}

export type StopReason = "timeout" | "killed";

export interface JobOptions {
  /** For `bg_list`: the tool, and the command or code. */
  tool: string;
  command: string;
  description?: string | undefined;
  /** The call's own arguments, in seconds. Defaults and limits come from the settings. */
  timeout?: number | undefined;
  wait_seconds?: number | undefined;
  run_in_background?: boolean | undefined;
  /** Called if the job outlasts its call, so that whoever is behind it can be told which task it is. */
  onTask?(taskId: string): void;
}

/** The tool that follows its task. A profile that offers `delegate` may have no `terminal`. */
export function followedWith({ tool }: JobOptions): string {
  return tool === "delegate" ? tool : "terminal";
}
