import { join } from "node:path";
import { readText } from "../data/files.ts";
import { BerthError } from "../wire/errors.ts";

/** Where one sandbox's audit is. */
export interface AuditPlace {
  folder: string;
  events: string;
  /** Holds `<seq>.json` for each event whose details were too long for its line. */
  details: string;
  /** Beside the sandbox's record, apart from the log, so that a cut-off end shows. */
  head: string;
}

export interface Head {
  seq: number;
  hash: string;
  /** The number of the latest call. */
  calls: number;
  /** The calls that started and have no recorded end. */
  open: number[];
}

export function auditPlace(dataDir: string, { tenant, id }: { tenant: string; id: string }): AuditPlace {
  const folder = join(dataDir, "audit", tenant, id);
  return {
    folder,
    events: join(folder, "events.jsonl"),
    details: join(folder, "details"),
    head: join(dataDir, "sandboxes", `${id}.head`),
  };
}

/** The head is its file's first line: the file is written over in place, and never shortened. */
export function readHead(place: AuditPlace): Head {
  const [line] = readText(place.head)?.split("\n") ?? [];
  if (!line) return { seq: 0, hash: "", calls: 0, open: [] };
  try {
    const { seq, hash, calls, open } = JSON.parse(line);
    if ([seq, calls, ...open].every((number) => Number.isInteger(number) && number >= 0) && typeof hash === "string")
      return { seq, hash, calls, open };
  } catch {
    // Told below, as is a wrong shape.
  }
  throw new BerthError("UNAVAILABLE", `${place.head} is damaged.`, {
    hint: "Delete it, and the head is taken from the log. A cut-off end would then no longer show.",
  });
}
