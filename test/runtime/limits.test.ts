import { expect } from "vitest";
import { containerOf } from "../fixtures/gateway.ts";
import { testWith } from "../fixtures/test.ts";

const MIB = 2 ** 20;
const test = testWith({ config: { profiles: { default: { memory: "192m", pids: 96, cpus: 0.5, disk: "20m" } } } });

/** Files of 4 MiB without end, which no limit on one file's size would stop. */
const FLOOD = "for ((i = 0; ; i++)); do head -c 4M /dev/zero > flood-$i; sleep 0.05; done";

test("info tells the limits, and how much memory and disk are in use", async ({ session }) => {
  await session.sh("head -c 5M /dev/zero > /tmp/five");
  const { limits, usage } = await session.sandbox("info");
  expect(limits).toMatchObject({ memory: 192 * MIB, pids: 96, cpus: 0.5, disk: 20 * MIB });
  expect(Math.round(usage.disk / MIB)).toBe(5);
  expect(usage.memory).toBeGreaterThan(MIB);
  expect(usage.memory).toBeLessThan(192 * MIB);
});

test("two busy loops together get no more than the sandbox's share of a core", async ({ session }) => {
  const output = await session.sh(
    "TIMEFORMAT='%R %U %S'; time { for i in 1 2; do timeout 1 yes >/dev/null & done; wait; }",
  );
  const [real, user, system] = output.split(" ").map(Number);
  expect((user + system) / real).toBeLessThan(0.7);
});

test("a memory hog and a fork bomb fail alone, and a neighbour never notices", async ({ gateway, session }) => {
  const neighbour = await gateway.connect();
  await Promise.all([neighbour.sh("KEPT=yes", { shell_name: "main" }), session.sh("true")]);
  const { HostConfig } = await containerOf(session.id).inspect();
  expect(HostConfig).toMatchObject({ Memory: 192 * MIB, MemorySwap: 192 * MIB, PidsLimit: 96 });

  const hog = await session.run("head -c 1G /dev/zero | tail");
  expect(hog.error).toMatchObject({ code: "OUT_OF_MEMORY", message: expect.stringContaining("192 MiB") });
  const bomb = session.run("f() { f | f & }; f; sleep 5", { timeout: 2 });
  const beside = await neighbour.run("for i in {1..40}; do sleep 0.5 & done; wait; echo $KEPT", { shell_name: "main" });
  expect(beside).toMatchObject({ success: true, output: "yes\n" });
  expect(beside.notice).toBeUndefined();
  expect((await bomb).success).toBe(false);
  expect(await session.sh("echo alive")).toBe("alive\n");
});

test.for([
  "dd if=/dev/zero of=big bs=1M count=500",
  "fallocate -l 100G big",
  "for i in 1 2; do fallocate -l 15M big$i; done",
  FLOOD,
])("the call that fills the disk gets DISK_FULL, and files can be deleted: %s", async (command, { box }) => {
  const { error } = await box.run(command);
  expect(error).toMatchObject({ code: "DISK_FULL", message: expect.stringContaining("20 MiB") });
  await box.sh("rm -f big* flood-*");
  expect(await box.run("head -c 1M /dev/zero > small")).not.toHaveProperty("notice");
});

test("a writer in the background is ended, and other tasks go on", async ({ session }) => {
  const bystander = await session.run("sleep 600", { run_in_background: true });
  const { task_id } = await session.run(`sleep 0.5; ${FLOOD}`, { run_in_background: true });
  expect((await session.call("terminal", { bg_status: task_id })).error.code).toBe("DISK_FULL");
  const rest = await session.call("terminal", { bg_status: bystander.task_id, wait_seconds: 0 });
  expect(rest).toMatchObject({ status: "running", notice: expect.stringContaining("disk limit") });
});

test("a write or an upload that does not fit leaves nothing behind", async ({ gateway, box }) => {
  await box.sh("fallocate -l 18M most");
  await box.sandbox("info");
  expect((await box.fs("write", { path: "more", content: "x".repeat(3 * MIB) })).error.code).toBe("DISK_FULL");
  const body = Buffer.alloc(8 * MIB);
  const response = await gateway.fetch(`/api/sandboxes/${box.id}/files?path=more`, { method: "PUT", body });
  expect((await response.json()).error.code).toBe("DISK_FULL");
  await expect.poll(() => box.sh("ls -A")).toBe("most\n");
});

test("a writer that the guest does not end gets the sandbox stopped, until files are deleted", async ({
  gateway,
  session,
}) => {
  // What a process that is not dumpable writes cannot be seen, so the guest finds nothing to end. The history, which
  // would have to read the whole pile with half a core, passes over a folder of this name.
  const stdin = `import ctypes, os, time
ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)
for name in range(1000):
    os.posix_fallocate(os.open(f".venv/{name}", os.O_CREAT | os.O_WRONLY), 0, ${4 * MIB})
    time.sleep(0.25)`;
  expect((await session.run("mkdir .venv; python3", { stdin, wait_seconds: 50 })).error.code).toBe("DISK_FULL");
  const stop = () => gateway.events(session.id).find(({ type }) => type === "sandbox.stopped");
  await expect.poll(stop).toMatchObject({ reason: expect.stringContaining("disk limit") });

  const { error } = await session.run("touch more");
  expect(error).toMatchObject({ code: "DISK_FULL", hint: expect.stringContaining("fs") });
  expect((await session.fs("rmdir", { path: ".venv", recursive: true, confirm: true })).success).toBe(true);
  expect(await session.sh("ls -A")).toBe("");
});
