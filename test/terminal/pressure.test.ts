import { expect } from "vitest";
import { containerOf } from "../fixtures/gateway.ts";
import { testWith } from "../fixtures/test.ts";

const test = testWith({ config: { profiles: { default: { memory: "128m", pids: 96, cpus: 1 } } } });

/** Nothing here may run unless the limits are in force. */
async function checkLimits(session) {
  await session.sh("true");
  const { HostConfig } = await containerOf(session.id).inspect();
  expect(HostConfig).toMatchObject({ Memory: 128 * 2 ** 20, PidsLimit: 96 });
}

test("a command that takes too much memory is OUT_OF_MEMORY, and the next call works", async ({ box }) => {
  await checkLimits(box);
  for (const options of [{}, { shell_name: "hog" }]) {
    const { error } = await box.run("python3 -c 'b\"x\" * 2**29'", options);
    expect(error).toMatchObject({ code: "OUT_OF_MEMORY", message: expect.stringContaining("128 MiB") });
  }
  // The kernel sometimes kills the shell as well.
  const { notice, error } = await box.run("tail /dev/zero; true");
  expect(notice ?? error.message).toContain("128 MiB");
  expect(await box.sh("echo ok")).toBe("ok\n");
});

test.for([
  ":(){ :|:& };:; sleep 0.5",
  "python3 -c 'import os, time\nwhile os.fork(): pass\nos.setsid(); time.sleep(99)'",
  "while :; do sleep 99 & done",
])("after %j fills the sandbox with processes, the next call works", async (command, { session }) => {
  await checkLimits(session);
  const result = await session.run(command, { timeout: 2 });
  expect(result.notice).toContain("limit of 96");
  expect(await session.sh("echo ok | cat")).toBe("ok\n");
  // A bomb that was caught at a low ebb is ended by a later call.
  await expect.poll(async () => Number(await session.sh("ps -e | wc -l")), { interval: 250 }).toBeLessThan(20);
});

test("a fork bomb that goes off after its call has returned is ended by the next call", async ({ session }) => {
  await checkLimits(session);
  await session.sh("(sleep 0.2; :(){ :|:& };:) >/dev/null 2>&1 &");
  await new Promise((resolve) => setTimeout(resolve, 1500));
  expect(await session.run("echo ok | cat")).toMatchObject({
    output: "ok\n",
    notice: expect.stringMatching(/limit of 96/),
  });
});

test("short orphans leave no zombies", async ({ box }) => {
  expect(await box.sh("for n in $(seq 1000); do (true &); done")).toBe("");
  await expect.poll(async () => (await box.run("ps -eo stat | grep -c Z")).output, { timeout: 5000 }).toBe("0\n");
});

test.for([
  "pkill -9 bash",
  "kill -9 $PPID",
  "kill 0",
  "kill -9 -1",
  "rm -rf /dev/shm/.berth/* /tmp/.berth",
  "rm -rf /dev/shm/.berth",
])("after %j the next calls work, and each runs once", async (command, { box }) => {
  await box.sh("true", { shell_name: "kept" });
  await box.run(command);
  await box.sh("echo a >>log");
  await box.sh("echo b >>log", { shell_name: "kept" });
  expect(await box.run("seq 20000; cat log")).toMatchObject({
    output: expect.stringMatching(/20000\na\nb\n$/),
    output_file: expect.stringMatching(/spool/),
  });
});
