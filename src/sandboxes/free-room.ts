import { readdirSync, statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { auditPlace } from "../audit/place.ts";
import type { History } from "../history/history.ts";
import { historyFolder } from "../history/store.ts";
import { isGone, type SandboxRecord } from "./records.ts";

/** The way to what sandboxes keep in the data folder. */
export interface Holdings {
  dataDir: string;
  /** Runs `work` with the sandbox claimed, on its history and its record as it then is. BUSY if another process has it. */
  claimed<T>(
    record: SandboxRecord,
    work: (history: History | undefined, record: SandboxRecord) => Promise<T>,
  ): Promise<T>;
  warn(error: unknown): void;
}

/** A sandbox, with the bytes of its history and of its long outputs. */
export interface Holder {
  record: SandboxRecord;
  history: number;
  details: number;
}

/** A pass goes below the cap, so that the next call does not need another. */
const TARGET = 0.8;
/** A history this small holds only the mark that it was pruned. */
const MARK_ONLY = 100;

/** Brings a tenant's `usage` under its `cap`, at the cost of what will be missed least. */
export async function freeRoom(
  holders: Holder[],
  usage: { bytes: number },
  cap: number,
  holdings: Holdings,
): Promise<void> {
  holders.sort((a, b) => a.record.last_used.localeCompare(b.record.last_used));
  const isRunning = ({ record }: Holder): boolean => record.state === "running";
  // What goes first. The last state of a sandbox goes late, since a rebuild needs it, and never that of a running one.
  const passes: [takes: (holder: Holder) => boolean, all: boolean][] = [
    [({ record }) => record.state === "destroyed", true],
    [({ record }) => isGone(record), false],
    [({ record }) => isGone(record), true],
    [(holder) => !isRunning(holder) || holder.history + holder.details > cap / 4, false],
    [(holder) => !isRunning(holder), true],
    [isRunning, false],
  ];
  // Not `usage`: that counts twice what is stored during a pass, and the next pass would free as much too much.
  let total = holders.reduce((sum, { history, details }) => sum + history + details, 0);
  for (const [takes, all] of passes) {
    for (const holder of holders.filter(takes)) {
      // Nobody's last state goes just to get below the cap by a margin.
      if (total <= (all && !isGone(holder.record) ? cap : cap * TARGET)) break;
      const before = holder.history + holder.details;
      await shrink(holder, all ? "all" : total - cap * TARGET, holdings).catch(holdings.warn);
      const freed = before - holder.history - holder.details;
      total -= freed;
      usage.bytes -= freed;
    }
  }
}

export function measure(dataDir: string, record: SandboxRecord): Holder {
  return {
    record,
    history: sizeOf(historyFolder(dataDir, record)),
    details: sizeOf(auditPlace(dataDir, record).details),
  };
}

/** Outputs go before contents: undo does not need them. */
async function shrink(holder: Holder, wanted: number | "all", { dataDir, claimed }: Holdings): Promise<void> {
  const { details } = auditPlace(dataDir, holder.record);
  let left = wanted === "all" ? Number.POSITIVE_INFINITY : wanted;
  for (const { path, size } of filesIn(details).sort((a, b) => a.mtimeMs - b.mtimeMs)) {
    if (left <= 0) break;
    await rm(path, { force: true });
    left -= size;
    holder.details -= size;
  }
  if (left <= 0 || holder.history < MARK_ONLY) return;
  await claimed(holder.record, async (history, { state }) => {
    if (!history || (wanted === "all" && state === "running")) return;
    holder.history = Math.min(holder.history, await history.prune(wanted === "all" ? wanted : left));
  });
}

function sizeOf(folder: string): number {
  return filesIn(folder).reduce((sum, { size }) => sum + size, 0);
}

function filesIn(folder: string): { path: string; size: number; mtimeMs: number }[] {
  if (!statSync(folder, { throwIfNoEntry: false })) return [];
  return readdirSync(folder).flatMap((name) => {
    const stats = statSync(join(folder, name), { throwIfNoEntry: false });
    return stats ? [{ path: join(folder, name), size: stats.size, mtimeMs: stats.mtimeMs }] : [];
  });
}
