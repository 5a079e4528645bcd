import { onNode, podOf } from "../../test/fixtures/cluster.ts";
import { testWith } from "../../test/fixtures/test.ts";

const MEMORY = 400 * 2 ** 20;
const test = testWith({ config: { profiles: { default: { memory: MEMORY, cpus: 1 } } } });

/** Nothing here may run unless the node's kernel holds the pod to its limits. */
async function checkLimits(session, expect) {
  await session.sh("echo kept > a");
  const { uid } = (await podOf(session.id).inspect()).metadata;
  const read = `cd /sys/fs/cgroup; cat {.,pids,memory}/kubepods/*/pod${uid}/{pids.max,memory.max,memory.limit_in_bytes}; :`;
  expect((await onNode("bash", "-c", read)).trim().split("\n").map(Number)).toEqual([600, MEMORY]);
}

test.concurrent("after a memory hog or a fork bomb in a pod, the next call works", async ({ session, expect }) => {
  await checkLimits(session, expect);
  // On cgroup v2 the guest is killed too, and the code is another.
  expect((await session.run("python -c 'b\"x\" * 2**29'")).error.code).toMatch(/OUT_OF_MEMORY|UNAVAILABLE/);
  expect((await session.run("f() { f | f & }; f; sleep 30", { timeout: 3 })).success).toBe(false);
  expect(await session.sh("cat a | cat")).toBe("kept\n");
});

test.concurrent("a sandbox that has used up its pod's processes can still be stopped", async ({ session, expect }) => {
  await checkLimits(session, expect);
  const { result } = await session.python(`import os
count = 0
try:
    while count < 700 and os.posix_spawn("/bin/sleep", ["sleep", "100"], {}): count += 1
except BlockingIOError: pass
count`);
  expect(result).toBeLessThan(600);
  expect(await session.sandbox("stop")).toMatchObject({ state: "stopped" });
  expect(await session.sh("cat a")).toBe("kept\n");
});
