import { expect } from "vitest";
import { test } from "../fixtures/test.ts";
import { sandboxWithLog, steps } from "../fixtures/timeline.ts";

const reader =
  (gateway, id) =>
  async (query = {}) =>
    (await gateway.fetch(`/api/sandboxes/${id}/timeline?${new URLSearchParams(query)}`)).json();
const typesOf = ({ entries }) => entries.map(({ events }) => events.map(({ type }) => type));
const callsOf = ({ entries }) => entries.map(({ events }) => events[0].call);

test("a call's events stay together, however much happens between them", async ({ gateway }) => {
  const id = await sandboxWithLog(gateway, (log) => {
    const slow = log.callStarted("admin", { tool: "shell", args: {} });
    steps(4)(log);
    log.record("net.denied", "sandbox", { host: "example.org" });
    log.record("files.changed", "sandbox", { call: slow, changes: [] });
    log.callFinished(slow, "admin", { result: { success: true } });
  });
  const read = reader(gateway, id);
  const whole = ["call.started", "files.changed", "call.finished"];

  const first = await read({ limit: 3 });
  expect(first).toMatchObject({ more: true, seq: 8 });
  expect(callsOf(first)).toEqual([undefined, 3, 2]);
  const second = await read({ limit: 3, before: first.entries.at(-1).seq });
  expect([typesOf(second), second.more]).toEqual([[whole], false]);
  expect(typesOf(await read({ since: 7 }))).toEqual([whole]);
  expect(typesOf(await read({ since: 8 }))).toEqual([]);
  expect(typesOf(await read({ kind: "changes" }))).toEqual([whole]);
  expect(typesOf(await read({ kind: "failures" }))).toEqual([["net.denied"]]);
});

test("a search covers the whole log, and the middle of an output too long for its line", async ({ gateway }) => {
  const id = await sandboxWithLog(gateway, (log) => {
    const call = log.callStarted("admin", { tool: "terminal", args: { command: "make" } });
    log.callFinished(call, "admin", { result: { output: `${"x".repeat(9000)}a "Needle"${"x".repeat(9000)}` } });
    steps(2000)(log);
  });
  const read = reader(gateway, id);
  expect(callsOf(await read({ search: 'A "needle' }))).toEqual([1]);
  expect(callsOf(await read({ search: "#7" }))).toEqual([7]);
  expect(callsOf(await read({ search: "step-7.", kind: "code" }))).toEqual([]);
  for (const search of ["exit_code", "finished"]) expect(callsOf(await read({ search }))).toEqual([]);
});

test("the list tells of memory and of destroyed sandboxes when asked", async ({ gateway, session }) => {
  const listed = async (query) =>
    (await (await gateway.fetch(`/api/sandboxes?${query}`)).json()).sandboxes.find(({ id }) => id === session.id);
  await session.sh("true");
  await expect.poll(async () => (await listed("usage=true")).memory?.used).toBeGreaterThan(2 ** 20);
  await session.sandbox("destroy");
  expect(await listed("all=true")).toBeUndefined();
  expect(await listed("destroyed=true")).toMatchObject({ state: "destroyed" });
});

test("a call with keep_notices leaves the agent its notice", async ({ gateway, session }) => {
  await session.sh("true");
  await session.sandbox("stop");
  const init = { method: "POST", body: JSON.stringify({ action: "list" }) };
  const response = await gateway.fetch(`/api/sandboxes/${session.id}/tools/fs?keep_notices=true`, init);
  expect(await response.json()).toMatchObject({ success: true });
  expect((await session.run("true")).notice).toContain("has started again");
});
