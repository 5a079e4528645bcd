import { close, openSync, type Stats } from "node:fs";
import { O_PATH } from "../../../wire/o-path.ts";
import { isOnLocalDisk } from "../../local-disk.ts";
import { onDisk } from "../../paths.ts";

const HOLD_MS = 50;
const MAX_HELD = 64;
/** The room of a larger file may be needed by the next write. */
const SMALL = 64 * 1024;

const held: number[] = [];
let timer: NodeJS.Timeout | undefined;

/**
 * Keeps a file that is about to be replaced from being freed just then: that can wait for the disk, and so take longer
 * than all the rest of a write. It is freed on another thread, a small one a moment later and with others.
 */
export function holdBriefly(path: string, { dev, size }: Stats): void {
  if (held.length >= MAX_HELD) release();
  try {
    // A network disk would show the file under a new name.
    if (isOnLocalDisk(path, dev)) held.push(openSync(onDisk(path), O_PATH));
  } catch {
    // It is freed at once, then.
  }
  if (size > SMALL) queueMicrotask(release);
  else timer ??= setTimeout(release, HOLD_MS).unref();
}

function release(): void {
  clearTimeout(timer);
  timer = undefined;
  for (const fd of held.splice(0)) close(fd, () => {});
}
