import { close, openSync, type Stats } from "node:fs";
import { isOnLocalDisk } from "../../local-disk.ts";
import { onDisk } from "../../paths.ts";

/** Linux's flag for a descriptor that only refers to a file. */
const O_PATH = 0o10000000;
const HOLD_MS = 50;
const MAX_HELD = 64;

const held: number[] = [];
let timer: NodeJS.Timeout | undefined;

/**
 * Keeps a file that is about to be replaced from being freed until the call has answered, and then frees it on another
 * thread. Freeing can wait for the disk, and so take longer than all the rest of a write.
 */
export function holdBriefly(path: string, { dev }: Stats): void {
  if (held.length >= MAX_HELD) release();
  try {
    // A network disk would show the file under a new name.
    if (isOnLocalDisk(path, dev)) held.push(openSync(onDisk(path), O_PATH));
  } catch {
    // It is freed at once, then.
  }
  timer ??= setTimeout(release, HOLD_MS).unref();
}

function release(): void {
  clearTimeout(timer);
  timer = undefined;
  for (const fd of held.splice(0)) close(fd, () => {});
}
