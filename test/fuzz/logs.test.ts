import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { kinds, readEntries } from "../../src/audit/entries.ts";
import { AuditLog } from "../../src/audit/log.ts";
import { auditPlace } from "../../src/audit/place.ts";
import { readEvents } from "../../src/audit/read.ts";
import { verifyLog } from "../../src/audit/verify.ts";
import { Store } from "../../src/history/store.ts";
import { netChanges } from "../../src/history/timeline.ts";
import { temporaryFolder } from "../fixtures/folder.ts";
import { anyBytes, fuzz, mutated } from "../fixtures/fuzz.ts";
import { steps } from "../fixtures/timeline.ts";

const PIECES = [
  "\n",
  "\0",
  '"',
  ",",
  "null",
  "\n5\n",
  "\nnull\n",
  "\n{}\n",
  '\n{"seq":1,"hash":""}\n',
  '\n{"changes":[[]]}\n',
];

async function soundLog() {
  const place = auditPlace(temporaryFolder(), { tenant: "a", id: "b" });
  mkdirSync(dirname(place.head));
  const log = new AuditLog(place, true);
  steps(6)(log);
  log.record("net.denied", "sandbox", { host: "a.test" });
  await log.close();
  return { place, events: readFileSync(place.events), head: readFileSync(place.head) };
}

test("a damaged audit log never verifies, and each line that is whole can still be read", async () => {
  const { place, events } = await soundLog();
  const lines = events.toString().split("\n").slice(0, -1);
  const { signal } = new AbortController();
  const damaged = fc.oneof(mutated(fc.constant(events), PIECES), anyBytes());
  await fuzz(200, [damaged, fc.constantFrom(...Object.keys(kinds))], async (bytes, kind) => {
    writeFileSync(place.events, bytes);
    // What follows the last line end is a line that is still being written.
    const written = bytes.subarray(0, bytes.lastIndexOf("\n") + 1);
    expect((await verifyLog(place)).ok).toBe(written.equals(events));

    const read = [];
    for await (const event of readEvents(place)) read.push(event);
    const whole = lines.filter((line) => `\n${written}`.includes(`\n${line}\n`));
    expect(read).toEqual(expect.arrayContaining(whole.map((line) => JSON.parse(line))));
    for (const query of [{}, { kind }, { search: "step" }]) {
      const { entries } = await readEntries(place, { ...query, limit: 50 }, signal);
      expect(read).toEqual(expect.arrayContaining(entries.flatMap(({ events }) => events)));
    }
  });
});

test("a log whose head is damaged verifies only if the head still fits it", async () => {
  const { place, head } = await soundLog();
  await fuzz(100, [mutated(fc.constant(head), PIECES)], async (bytes) => {
    writeFileSync(place.head, bytes);
    const { ok, problem } = await verifyLog(place);
    // An empty first line is a head that was never written.
    if (ok) expect(bytes.toString()).toMatch(/^(\n|$|.*"seq"\s*:\s*\d.*"hash")/s);
    else expect(problem).toBeTypeOf("string");
  });
});

test("a damaged journal opens, with what its whole lines tell", async () => {
  const folder = temporaryFolder();
  const step = (call) => ({
    time: "",
    cause: "call",
    call,
    after: call,
    changes: [[`${call}`, { type: "folder", mode: 0 }]],
  });
  const lines = [{ mark: "started", workspace: "/w" }, ...[1, 2, 3].map(step), { mark: "pruned", after: 0, first: 0 }];
  const journal = Buffer.from(lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
  await fuzz(200, [fc.oneof(mutated(fc.constant(journal), PIECES), anyBytes())], async (bytes) => {
    writeFileSync(join(folder, "journal.jsonl"), bytes);
    const store = await Store.open(folder);
    await store.close();
    const { timeline } = store;
    for (const call of [1, 2, 3].filter((call) => bytes.includes(`\n${JSON.stringify(step(call))}\n`)))
      expect(timeline.steps().map(({ call }) => call)).toContain(call);
    expect(timeline.after).not.toBeNaN();
    expect(timeline.treeAt(0).size).toBe(0);
    for (const { path } of netChanges(timeline.steps())) expect(path).toBeTypeOf("string");
    expect(() => timeline.latestUndoable()).not.toThrow();
  });
});
