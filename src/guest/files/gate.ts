import { lstatSync } from "node:fs";
import { isWithin } from "../../wire/within.ts";
import type { Call } from "../context.ts";
import { onDisk } from "../paths.ts";

/**
 * The one way to a change. `paths` are real: all that the work may make, alter or remove, a folder standing for all
 * below it. Changes that overlap run in the order in which they came; others run side by side.
 */
export function createGate(): Gate {
  const queue = new Set<{ keys: string[]; done: Promise<unknown> }>();
  return async (paths, call, work) => {
    const keys = paths.flatMap(keysOf);
    const earlier = [...queue].filter((other) => overlap(keys, other.keys));
    const done = Promise.allSettled(earlier.map((other) => other.done)).then(() => {
      call.signal.throwIfAborted();
      return work();
    });
    const entry = { keys, done };
    queue.add(entry);
    try {
      return await done;
    } finally {
      queue.delete(entry);
    }
  };
}

export type Gate = <T>(paths: string[], call: Call, work: () => T | Promise<T>) => Promise<T>;

/** A file with hard links is also known by its inode, which all its names share. */
function keysOf(path: string): string[] {
  try {
    const stats = lstatSync(onDisk(path), { throwIfNoEntry: false });
    return stats?.isFile() && stats.nlink > 1 ? [path, `${stats.dev}:${stats.ino}`] : [path];
  } catch {
    // The work says what is wrong with the path.
    return [path];
  }
}

function overlap(some: string[], others: string[]): boolean {
  return some.some((one) => others.some((other) => isWithin(one, other) || isWithin(other, one)));
}
