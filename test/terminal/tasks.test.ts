import { expect } from "vitest";
import { test } from "../fixtures/test.ts";

const status = (box, bg_status, args, options) => box.call("terminal", { bg_status, ...args }, options);
const sleeping = async (box) => (await box.run("pgrep -f 'sleep 9[9]'")).output;

test("a command that outlasts its wait goes on as a task, and each poll gives only what is new", async ({ box }) => {
  const command = "echo one; until [ -e go ]; do sleep 0.02; done; echo two; exit 2";
  const first = await box.run(command, { wait_seconds: 2 });
  expect(first).toMatchObject({ success: true, status: "running", output: "one\n" });
  expect(first.notice).toContain(first.task_id);
  expect(await status(box, first.task_id, { wait_seconds: 0 })).toMatchObject({ status: "running", output: "" });
  await box.sh("touch go");
  expect(await status(box, first.task_id)).toMatchObject({ status: "failed", exit_code: 2, output: "two\n" });
  expect(await status(box, first.task_id)).toMatchObject({ status: "failed", exit_code: 2, output: "" });
});

test("a character that is split between two polls arrives whole", async ({ box }) => {
  const { task_id } = await box.run("printf 'a\\xf0\\x9f'; read; printf '\\x98\\x80'", { run_in_background: true });
  expect((await status(box, task_id, { wait_seconds: 1.5 })).output).toBe("a");
  expect((await status(box, task_id, { input: "\n" })).output).toBe("😀");
});

test("a background task takes input until Ctrl-D, and Ctrl-C interrupts it", async ({ box }) => {
  const sorter = await box.run("sort", { run_in_background: true });
  await status(box, sorter.task_id, { input: "b\n", wait_seconds: 0 });
  expect(await status(box, sorter.task_id, { input: "a\n\x04" })).toMatchObject({ exit_code: 0, output: "a\nb\n" });
  expect((await status(box, sorter.task_id, { input: "c" })).error.code).toBe("INVALID_ARGUMENT");
  const sleeper = await box.run("sleep 99", { run_in_background: true });
  await expect.poll(() => box.run("pgrep -x sleep")).toMatchObject({ exit_code: 0 });
  expect(await status(box, sleeper.task_id, { input: "\x03" })).toMatchObject({ signal: "SIGINT" });
});

test.for([{}, { shell_name: "hasty" }])(
  "a task can be closed or killed as it starts, with %j",
  async (options, { box }) => {
    const start = async (command) => (await box.run(command, { run_in_background: true, ...options })).task_id;
    for (let round = 0; round < 10; round++) {
      expect(await status(box, await start("cat"), { input: "a\x04" })).toMatchObject({ exit_code: 0, output: "a" });
      const killed = await box.call("terminal", { bg_kill: await start("sleep 99; echo no") });
      expect(killed).toMatchObject({ status: "killed", output: "" });
      expect(killed.notice).toBeUndefined();
    }
    expect(await sleeping(box)).toBe("");
  },
);

test("bg_list shows tasks, and bg_kill ends one with all that it started", async ({ box }) => {
  const options = { run_in_background: true, description: "a server" };
  const { task_id } = await box.run("echo up; setsid sleep 99 & touch ready; sleep 99", options);
  await box.sh("until [ -e ready ]; do sleep 0.01; done");
  const { tasks } = await box.call("terminal", { bg_list: true });
  expect(tasks.at(-1)).toMatchObject({ task_id, status: "running", description: "a server" });
  const killed = await box.call("terminal", { bg_kill: task_id });
  expect(killed).toMatchObject({ success: true, status: "killed", output: "up\n" });
  expect(await sleeping(box)).toBe("");
  expect((await status(box, "task-0")).error.code).toBe("NOT_FOUND");
});

test.for([
  "sleep 99 & setsid sleep 99 & sleep 99",
  "(env -i setsid sleep 99 >/dev/null 2>&1 &); sleep 99",
  "trap '' TERM; nohup sleep 99 >/dev/null 2>&1 & sleep 99",
  "set -m; sleep 99 & kill -STOP $$",
  "while :; do (setsid sleep 99 &); sleep 0.02; done",
])("a timeout ends all of %j, and gives what it had printed", async (command, { box }) => {
  const result = await box.run(`echo a; ${command}`, { timeout: 1 });
  expect(result).toMatchObject({ success: false, status: "timeout", output: "a\n", error: { code: "TIMEOUT" } });
  expect(await sleeping(box)).toBe("");
});

test("a timeout spares what other calls started, and holds for a task too", async ({ box }) => {
  const pid = await box.sh("sleep 98 >/dev/null 2>&1 & echo $!");
  const { task_id } = await box.run("sleep 99", { timeout: 0.2, run_in_background: true });
  expect((await status(box, task_id)).error.code).toBe("TIMEOUT");
  expect(await box.run(`kill ${pid}`)).toMatchObject({ exit_code: 0 });
});

test.for([{}, { shell_name: "loop" }])(
  "a process left in the background lives on, and its output shows in no other call, with %j",
  async (options, { box }) => {
    const loop = "(while echo tick; do echo >>count; sleep 0.02; done) & echo $! >pid; echo started";
    expect(await box.run(loop, options)).toMatchObject({ status: "completed" });
    for (let calls = 0; calls < 3; calls++) expect(await box.sh("sleep 0.03; echo x", options)).toBe("x\n");
    await box.sh("rm count; until [ -e count ]; do sleep 0.02; done; kill $(cat pid)", { timeout: 10 });
  },
);

test("output comes as progress while the command runs, and cancelling ends all that it started", async ({ box }) => {
  const cancel = new AbortController();
  const onprogress = ({ message }) => message.includes("ready") && cancel.abort();
  const args = { command: "setsid sleep 99 & echo ready; sleep 99" };
  await expect(box.call("terminal", args, { signal: cancel.signal, onprogress })).rejects.toThrow();
  await expect.poll(() => sleeping(box), { timeout: 10_000 }).toBe("");
});

test("cancelling a poll leaves the task running, and its output for the next poll", async ({ box }) => {
  const { task_id } = await box.run("read; echo unseen; sleep 99", { run_in_background: true });
  const cancel = new AbortController();
  const options = { signal: cancel.signal, onprogress: () => cancel.abort() };
  await expect(status(box, task_id, { input: "\n" }, options)).rejects.toThrow();
  expect(await status(box, task_id, { wait_seconds: 1 })).toMatchObject({ status: "running", output: "unseen\n" });
  await box.call("terminal", { bg_kill: task_id });
});
