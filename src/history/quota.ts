import { asBerthError, BerthError } from "../wire/errors.ts";
import type { Stream } from "../wire/stream.ts";
import { Recorder, type RecorderOptions } from "./recorder.ts";

/** A tenant's `max_history`. */
export interface Quota {
  grew(bytes: number): void;
  /** Prunes if the tenant is over it, and says whether there is room then. */
  makeRoom(): Promise<boolean>;
}

/** Stores what a guest reports on `stream` until that closes, as far as the quota has room for it. */
export function recordWithin(
  { quota, notify }: { quota: Quota; notify(notice: string): void },
  stream: Stream,
  options: Omit<RecorderOptions, "makeRoom">,
): void {
  const { store } = options;
  let counted = store.size;
  const count = (): void => {
    quota.grew(Math.max(0, store.size - counted));
    counted = store.size;
  };
  const recorder = new Recorder(stream, {
    ...options,
    makeRoom: async () => {
      count();
      const hasRoom = (await quota.makeRoom()) && !store.blobs.full;
      counted = store.size;
      if (!hasRoom) notify(FULL);
      return hasRoom;
    },
    stored: (step) => {
      count();
      options.stored(step);
    },
  });
  recorder.run().catch((cause) => stream.destroy(notStored(cause)));
}

const FULL = "History is full (max_history), so the contents of some files are not kept and cannot be restored.";

function notStored(cause: unknown): BerthError {
  const { code, message } = asBerthError(cause);
  const known = code === "DISK_FULL" || code === "TOO_LARGE";
  return new BerthError(known ? code : "UNAVAILABLE", `The history cannot be stored, so nothing was run: ${message}`, {
    hint: "Try again. If it goes on failing, the operator must make room in Berth's data folder.",
  });
}
