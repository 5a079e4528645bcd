import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { readEvents } from "../../src/audit/read.ts";

test("any query gives just its events, whatever their lengths, and whatever damage lies between", async () => {
  const folder = mkdtempSync(join(tmpdir(), "berth-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const place = { events: join(folder, "events.jsonl") };
  const lengths = fc.array(fc.oneof(fc.nat(50), fc.nat(70_000)), { maxLength: 8 });
  const rubbish = fc.string({ unit: "binary" }).map((text) => text.replaceAll("\n", ""));

  await fc.assert(
    fc.asyncProperty(
      lengths,
      fc.nat(9),
      fc.option(fc.nat(9), { nil: undefined }),
      rubbish,
      async (lengths, after, last, rubbish) => {
        const events = lengths.map((length, index) => ({
          seq: index + 1,
          type: "",
          text: "é".repeat(length),
          hash: "",
        }));
        const between = last === undefined ? `${rubbish}\n` : "";
        writeFileSync(place.events, events.map((event) => `${JSON.stringify(event)}\n${between}`).join("") + rubbish);
        const read = [];
        for await (const event of readEvents(place, { after, last })) read.push(event);
        expect(read).toEqual(events.filter(({ seq }) => seq > after && seq > events.length - (last ?? Infinity)));
      },
    ),
    { seed: 1, numRuns: 150 },
  );
});
