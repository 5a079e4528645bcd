import { z } from "zod";
import { identity, type NotRestored, type Order, RecordWriter, readRecords } from "../wire/changes.ts";
import { checked } from "../wire/checked.ts";
import type { Guest } from "../wire/guest.ts";
import { createPace } from "../wire/pace.ts";
import type { Blobs } from "./blobs.ts";
import { storedPath } from "./report-schema.ts";
import { blobOf, type Change } from "./timeline.ts";

const failures = z.array(z.object({ path: storedPath, reason: z.string().transform((text) => text.slice(0, 300)) }));

/** Has a guest make planned changes, as the work of `call`. Gives those that it could not make. */
export async function putBack(guest: Guest, changes: Change[], blobs: Blobs, call: number): Promise<NotRestored[]> {
  if (changes.length === 0) return [];
  const stream = guest.open("restore", { call });
  try {
    const writer = new RecordWriter(stream);
    const pace = createPace();
    for (const { path, before } of changes.filter(removesFirst).reverse()) {
      await writer.write({ path, expect: identity(before) } satisfies Order);
    }
    for (const change of changes) {
      const { path, before, after: entry } = change;
      if (!entry) continue;
      await writer.write({ path, expect: removesFirst(change) ? "" : identity(before), entry } satisfies Order);
      for (const piece of contents(blobs, blobOf(entry))) {
        await writer.write(piece);
        await pace();
      }
    }
    await writer.finish("end");
    return checked(failures, (await readRecords(stream).next()).value);
  } finally {
    stream.destroy();
  }
}

/** Anything else is replaced in one step, by a rename. */
function removesFirst({ before, after }: Change): boolean {
  return before !== undefined && (!after || (before.type === "folder") !== (after.type === "folder"));
}

/** One damaged file does not keep the others from coming back. */
function* contents(blobs: Blobs, key: string | undefined): Generator<Buffer | "damaged"> {
  try {
    if (key) yield* blobs.read(key);
  } catch {
    yield "damaged";
  }
}
