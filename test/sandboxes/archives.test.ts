import { expect, test } from "vitest";
import { newSandboxId, Records } from "../../src/sandboxes/records.ts";
import { startGateway } from "../fixtures/gateway.ts";

const MIB = 2 ** 20;

/** Least recently used first. Half of `max_archives` is 5 MiB. */
const STOPPED = [
  { tenant: "a", mib: 9, name: "oldest", becomes: "stopped" },
  { tenant: "a", mib: 2, becomes: "removed" },
  { tenant: "a", mib: 2, becomes: "removed" },
  { tenant: "a", mib: 3, becomes: "stopped" },
  { tenant: "a", mib: 2, becomes: "stopped" },
  { tenant: "a", mib: 9, name: "newest", becomes: "stopped" },
  { tenant: "b", mib: 1, becomes: "removed" },
  { tenant: "b", mib: 9, becomes: "stopped" },
];

test("past half of max_archives a tenant's least recently used go, but not its newest or a named one", async () => {
  await using gateway = await startGateway({ config: { tenants: { "*": { max_archives: "10m" } } } });
  await gateway.kill();
  // Docker keeps no archives, so these are the records that stops on a cluster leave.
  const records = new Records(gateway.dataDir);
  const now = Date.now();
  const minutesAgo = (minutes) => new Date(now - minutes * 60_000).toISOString();
  const ids = STOPPED.map(({ tenant, name, mib }, index) => {
    const sandbox = { id: newSandboxId(), tenant, name, profile: "default", state: "stopped", conversations: [] };
    const times = { created: minutesAgo(STOPPED.length + index), last_used: minutesAgo(STOPPED.length - index) };
    records.add({ ...sandbox, ...times, archived: mib * MIB });
    return sandbox.id;
  });
  await gateway.start();

  const states = () => ids.map((id) => records.read(id).state);
  const expected = STOPPED.map(({ becomes }) => becomes);
  await expect.poll(states).toEqual(expected);
  // An orderly end lets a removal that has begun finish.
  await gateway.kill("SIGTERM");
  expect(states()).toEqual(expected);
  expect(gateway.events(ids[1], "a")).toMatchObject([
    { type: "sandbox.removed", reason: expect.stringContaining("half of max_archives") },
  ]);
});
