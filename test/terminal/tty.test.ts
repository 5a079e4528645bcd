import { expect } from "vitest";
import { test } from "../fixtures/test.ts";

test.for([{}, { shell_name: "tty" }])("tty gives a real terminal, with %j", async (options, { box }) => {
  const result = await box.run("test -t 0 -a -t 1 -a -t 2 && stty size; pwd; (exit 3)", { tty: true, ...options });
  expect(result).toMatchObject({ exit_code: 3, output: "40 120\r\n/workspace\r\n" });
});

test.for([{}, { tty: true }])("no pager or editor waits, with %j", async (options, { box }) => {
  await box.sh(`git init -q; git config user.name a; git config user.email a@example.org
    git config core.pager 'sleep 99'; git config core.editor 'sleep 99'
    for n in $(seq 15); do git commit -q --allow-empty -m "change $n"; done`);
  const quick = { timeout: 10, ...options };
  expect(await box.sh("git log", quick)).toContain("change 1");
  const commit = await box.run("git commit --allow-empty", quick);
  expect(commit).toMatchObject({ exit_code: 1, output: expect.stringContaining("empty commit message") });
  await box.sh("git rebase -i HEAD~2; python3 -m pydoc os", quick);
});

test("python -i can be driven: each input returns at the next prompt, and Ctrl-C and Ctrl-D work", async ({ box }) => {
  const { task_id } = await box.run("python3 -iq", { tty: true, run_in_background: true, wait_seconds: 0 });
  const type = (input, args) => box.call("terminal", { bg_status: task_id, input, ...args });
  await expect.poll(async () => (await type(undefined, { wait_seconds: 0 })).output).toContain(">>> ");
  expect(await type("6 * 7\n")).toMatchObject({ status: "running", output: expect.stringMatching(/42\r\n>>> $/) });
  await type("while True: open('looping', 'w').close()\n\n", { wait_seconds: 0 });
  await box.sh("until [ -e looping ]; do sleep 0.02; done");
  expect((await type("\x03")).output).toContain("KeyboardInterrupt");
  await type("pass\n");
  expect(await type("\x04")).toMatchObject({ status: "completed", exit_code: 0 });
});

test("stdin is typed and then ended, and reaches a password prompt", async ({ box }) => {
  expect(await box.sh("wc -c", { tty: true, stdin: "abc" })).toMatch(/3\r\n$/);
  expect(await box.sh('read -s x </dev/tty; echo "[$x]"', { tty: true, stdin: "abc\n" })).toContain("[abc]");
});

test("all of a quick command's long output arrives", async ({ box }) => {
  const { output_file } = await box.run("seq 50000", { tty: true });
  await box.sh(`tr -d '\\r' <${output_file} | cmp - <(seq 50000)`);
});

test.for([{}, { shell_name: "tty" }])("a timeout ends all that was started, with %j", async (options, { box }) => {
  const result = await box.run("echo a; setsid sleep 99 & sleep 99", { tty: true, timeout: 2, ...options });
  expect(result).toMatchObject({ status: "timeout", output: "a\r\n" });
  expect((await box.run("pgrep -x 'sleep|script'")).output).toBe("");
});
