import type { ToolOutput } from "./output.ts";
import type { Stream } from "./stream.ts";

/** A sandbox's guest, as the gateway's parts use it. Nothing that comes back can be trusted. */
export interface Guest {
  /** Runs one of the methods in guest/main.ts, once. A failure in the guest comes back as the output's `error`. */
  request(method: string, params: unknown, options?: RequestOptions): Promise<ToolOutput>;
  /** Opens one of the kinds of stream in guest/main.ts. What is written to an `unhurried` one may wait for a request. */
  open(kind: string, params: unknown, options?: { unhurried?: boolean }): Stream;
}

export interface RequestOptions {
  /** The number of the call that this request is the work of. */
  call?: number;
  /** The guest then reports all changes before it runs, and again after. Only for a guest whose history is followed. */
  changesFiles?: boolean;
  signal?: AbortSignal;
  progress?: (text: string) => void;
}
