import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { startGateway } from "../fixtures/gateway.ts";
import { testWith } from "../fixtures/test.ts";

const CAP = 2 * 2 ** 20;
const test = testWith({ config: { tenants: { default: { max_history: CAP } } } });
const noise = (kilobytes, path) => `head -c ${kilobytes}K /dev/urandom > ${path}`;

function stored({ dataDir }, id = "") {
  const find = `find . -type f '(' -path './history/*${id}*' -o -path '*${id}*/details/*' ')' -printf '%s\\n'; true`;
  const sizes = execFileSync("sh", ["-c", find], { cwd: dataDir, encoding: "utf8", stdio: "pipe" }).split("\n");
  return sizes.reduce((sum, size) => sum + Number(size), 0);
}

test("appending to a large log stores only what was added", async ({ gateway, session }) => {
  await session.sh("head -c 600K /dev/urandom | base64 > log");
  await session.history("list");
  const before = stored(gateway, session.id);
  const calls = [];
  for (let line = 0; line < 100; line++) calls.push((await session.run(`echo ${line} >> log`)).call);
  expect(stored(gateway, session.id) - before).toBeLessThan(100 * 1000);
  await session.history("restore", { call: calls[41] });
  expect(await session.sh("tail -n 2 log")).toBe("40\n41\n");
  await session.sandbox("destroy");
});

test("at the cap, a destroyed sandbox's history goes first, then the oldest of the rest", async ({
  gateway,
  session,
}) => {
  const other = await gateway.connect();
  await other.sh(noise(500, "a"));
  await other.sandbox("destroy");
  const calls = [];
  for (let round = 0; round < 20; round++) calls.push(await session.run(`${noise(200, "a")}; sha256sum a`));
  await expect.poll(() => stored(gateway)).toBeLessThanOrEqual(CAP);
  expect((await gateway.cli(["audit", "diff", other.id])).stderr).toContain("pruned");

  for (const action of ["undo", "restore"]) {
    expect((await session.history(action, { call: calls[1].call })).error.message).toContain("pruned");
  }
  expect(await session.sh("sha256sum a")).toBe(calls[19].output);
  await gateway.kill();
  await gateway.start();
  expect((await session.history("restore", { call: calls[17].call })).error).toBeUndefined();
  expect(await session.sh("sha256sum a")).toBe(calls[17].output);
  await session.sandbox("destroy");
});

test("files for which there is no room are said not to be kept, and undo never deletes them", async ({
  gateway,
  session,
}) => {
  await session.sh(`for n in {1..12}; do ${noise(400, "$n")}; done`);
  expect((await session.history("list")).notice).toContain("History is full");
  expect(stored(gateway)).toBeLessThan(CAP + 500 * 1024);
  const { changes, not_restored } = await session.history("undo");
  expect(changes.length + not_restored.length).toBe(12);
  expect((await session.fs("list")).items).toHaveLength(not_restored.length);
  await session.sandbox("destroy");
});

test("long outputs count towards the cap, and the chain holds without them", async ({ gateway, session }) => {
  for (let round = 0; round < 12; round++) await session.run("wc -c", { stdin: "x".repeat(400_000) });
  await expect.poll(() => stored(gateway)).toBeLessThanOrEqual(CAP);
  expect((await gateway.cli(["audit", "verify", session.id])).code).toBe(0);
});

test("past audit_retention nothing is left of a destroyed sandbox, and all of a live one", async () => {
  await using gateway = await startGateway({ config: { audit_retention: 1 } });
  const [gone, live] = [await gateway.connect({ path: "/mcp/old" }), await gateway.connect()];
  await Promise.all([gone.sh("echo 1 > a"), live.sh("echo 1 > a")]);
  await gone.sandbox("destroy");
  const traces = (id) =>
    [`audit/default/${id}`, `history/default/${id}`, `sandboxes/${id}.json`, `sandboxes/${id}.head`].filter((path) =>
      existsSync(join(gateway.dataDir, path)),
    );
  await expect.poll(() => traces(gone.id), { timeout: 20_000 }).toEqual([]);
  expect(traces(live.id)).toHaveLength(4);
});
