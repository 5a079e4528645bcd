import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { AuditLog } from "../../src/audit/log.ts";
import { History } from "../../src/history/history.ts";
import { MAX_CHANGES } from "../../src/history/prune.ts";
import { safeUndo } from "../../src/history/revert.ts";
import { RecordWriter, readRecords } from "../../src/wire/changes.ts";
import { Stream } from "../../src/wire/stream.ts";
import { temporaryFolder } from "../fixtures/folder.ts";

/** A history that follows a guest whose reports the test writes: a real one is too slow to reach the bounds. */
async function followed() {
  const folder = temporaryFolder();
  const place = { folder, events: join(folder, "events"), head: join(folder, "head"), details: join(folder, "full") };
  const log = new AuditLog(place, true);
  const history = new History({
    folder: join(folder, "history"),
    log,
    profile: () => ({ workspace: "/w", history_skip: [], mounts: [] }),
    notify() {},
    quota: { grew() {}, makeRoom: async () => true },
  });
  onTestFinished(() => Promise.all([history.close(), log.close()]));
  const sendTo = (end) => (type, payload) =>
    setImmediate((frame) => ends[end].receive(frame), { type, stream: 1, payload: Buffer.from(payload) });
  const ends = [new Stream(sendTo(1)), new Stream(sendTo(0))];
  await history.follow({ open: () => ends[0] });
  const [replies, writer] = [readRecords(ends[1]), new RecordWriter(ends[1])];
  await replies.next();

  /** Resolves once the changes are stored, and any pruning that they set off is over. */
  const report = async (changes, blame = { cause: "outside" }) => {
    for (const { path, after } of changes) await writer.write({ path, entry: after, after: log.calls, ...blame });
    await writer.finish("end");
    await replies.next();
    await history.glance(async () => {});
  };
  await report([{ path: ".", after: { type: "folder", mode: 0o755 } }]);
  const store = await history.store();

  return {
    history,
    store,
    report,
    startCall: () => log.callStarted("admin", {}),
    /** A call that leaves a thousand links at `target`, by `count` changes. All but its last step skip the stream. */
    async changingCall(count, target) {
      const call = log.callStarted("admin", {});
      await history.during(call, undefined, async () => {
        for (let left = count / 1000 - 1; left >= 0; left--) {
          const changes = Array.from({ length: 1000 }, (_, path) => link(`${path}`, left ? `${left}` : target));
          if (left > 0) store.add({ time: new Date().toISOString(), cause: "call", call, after: call, changes });
          else await report(changes, { cause: "call", call });
        }
      });
      return call;
    },
    announced: () =>
      readFileSync(place.events, "utf8")
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line))
        .filter(({ type }) => type === "files.changed"),
  };
}

const link = (path, target) => ({ path, after: { type: "link", target } });

test("the thousandth files.changed since a call is muted, and until the next only the history grows", async () => {
  const { store, report, startCall, announced } = await followed();
  // Each call lets a guest report a hundred small steps before it is slowed down.
  for (let call = 0; call < 11; call++) startCall();
  await report(Array.from({ length: 1010 }, (_, step) => link("a", `${step + 1}`)));
  expect(announced().map(({ muted }) => muted)).toEqual([...Array(999).fill(undefined), true]);
  expect(store.timeline.changeCount).toBe(1010);
  expect(store.timeline.tree.get("a").target).toBe("1010");

  startCall();
  await report([link("b", "1")]);
  expect(announced().slice(1000)).toMatchObject([{ outside: true, changes: [{ path: "/w/b" }] }]);
  expect(announced().at(-1).muted).toBeUndefined();
});

test("pruning at the most changes takes older calls, and leaves the latest whole to be undone", async () => {
  const { store, changingCall } = await followed();
  const old = await changingCall(MAX_CHANGES / 4, "old");
  const latest = await changingCall(MAX_CHANGES * 0.75 + 1000, "new");

  expect(() => safeUndo(store, old)).toThrow("pruned");
  expect(store.timeline.latestUndoable()).toBe(latest);
  const { changes } = safeUndo(store, latest);
  expect(changes.map(({ after }) => after.target)).toEqual(Array(1000).fill("old"));
});

test("a pruning that frees nothing is not run again at each step", async () => {
  const { history, store, report, changingCall } = await followed();
  const prune = vi.spyOn(history, "prune");
  const call = await changingCall(MAX_CHANGES + 1000, "new");
  for (const path of ["a", "b", "c"]) await report([link(path, "1")], { cause: "call", call });

  expect(store.timeline.changeCount).toBe(MAX_CHANGES + 1003);
  expect(prune).toHaveBeenCalledOnce();
});
