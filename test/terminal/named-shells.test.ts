import { expect } from "vitest";
import { test } from "../fixtures/test.ts";

test("a named shell keeps its directory, variables and functions, apart from other shells", async ({ box }) => {
  await box.sh("mkdir d; cd d; x=1; f() { echo f$x$y; }", { shell_name: "a", env: { y: "2" } });
  expect(await box.sh("pwd; f", { shell_name: "a" })).toBe("/workspace/d\nf12\n");
  expect(await box.sh('pwd; echo "[$x]"', { shell_name: "b" })).toBe("/workspace\n[]\n");
});

test.for(["exit 3", "set -e; (exit 3); echo no", "exec sh -c 'exit 3'"])(
  "after %j the next call gets a new shell, with a notice",
  async (command, { box }) => {
    await box.sh("x=1", { shell_name: command });
    expect(await box.run(command, { shell_name: command })).toMatchObject({ exit_code: 3, output: "" });
    const next = await box.run('echo "[$x]"', { shell_name: command });
    expect(next).toMatchObject({ output: "[]\n", notice: expect.stringContaining("new one") });
    expect((await box.run("true", { shell_name: command })).notice).toBeUndefined();
  },
);

test("a shell that was killed between calls is replaced, and the command runs once", async ({ box }) => {
  const pid = await box.sh("echo $$", { shell_name: "killed" });
  await box.sh(`kill -9 ${pid}`);
  const result = await box.run("echo once >>log; cat log", { shell_name: "killed" });
  expect(result).toMatchObject({ output: "once\n", notice: expect.stringContaining("new one") });
});

test.for([
  "IFS=0123456789",
  "set -xv",
  "set -euo pipefail -C",
  "PATH=",
  "read() { :; }; eval() { :; }; cd() { :; }",
  "exec 0<&- 1>&- 2>&-",
  "exec 3>three 9>nine 10>ten",
  "set -o posix",
  "LC_ALL=C",
])("the shell still answers after %j", async (command, { box }) => {
  const options = { shell_name: command, split_output: true };
  await box.run(`x=é; ${command}`, options);
  expect(await box.run("echo $x é", options)).toMatchObject({ stdout: "é é\n", exit_code: 0 });
  await box.run("exit", options);
});

test.for(["sleep 98; touch after", "while :; do :; done", "for i in 1 2; do sleep 98 | cat; done; touch after"])(
  "a timeout ends %j, and keeps the shell and what earlier calls started",
  async (command, { box }) => {
    const options = { shell_name: "timeout" };
    await box.sh("x=1; sleep 97 & earlier=$!", options);
    const result = await box.run(`echo a; setsid sleep 98 & ${command}`, { ...options, timeout: 1 });
    expect(result).toMatchObject({ status: "timeout", exit_code: null, output: "a\n" });
    expect(await box.sh("echo $x; ls; ! pgrep -f 'sleep 98' && kill $earlier && ! wait $earlier 2>&-", options)).toBe(
      "1\n",
    );
  },
);

test("a timeout inside a function never runs the function's next line", async ({ box }) => {
  await box.sh("f() { sleep 98; touch after; }", { shell_name: "function" });
  const result = await box.run("f", { shell_name: "function", timeout: 1 });
  expect(result).toMatchObject({ status: "timeout", notice: expect.stringContaining("has ended") });
  expect(await box.sh("ls", { shell_name: "function" })).toBe("");
});

test("calls that arrive together run in order, and behind a task a call is BUSY", async ({ box }) => {
  const options = { shell_name: "order" };
  const counts = await Promise.all([1, 2, 3, 4].map(() => box.sh("m=$n; sleep 0.02; echo $((n = m + 1))", options)));
  expect(counts.sort()).toEqual(["1\n", "2\n", "3\n", "4\n"]);
  const { task_id } = await box.run("sleep 98", { ...options, wait_seconds: 0.1 });
  expect((await box.run("true", options)).error).toMatchObject({ code: "BUSY", task_id });
  await box.call("terminal", { bg_kill: task_id });
  expect(await box.sh("echo $n", options)).toBe("4\n");
});

test("Ctrl-C ends a task, and keeps its shell", async ({ box }) => {
  const options = { shell_name: "interrupted" };
  const { task_id } = await box.run("x=1; sleep 98", { ...options, run_in_background: true });
  await expect.poll(() => box.run("pgrep -xf 'sleep 98'")).toMatchObject({ exit_code: 0 });
  expect((await box.call("terminal", { bg_status: task_id, input: "\x03" })).status).toBe("failed");
  expect(await box.sh("echo $x", options)).toBe("1\n");
});

test("a shell whose directory was deleted says so, and can leave it", async ({ box }) => {
  await box.sh("mkdir d; cd d", { shell_name: "lost" });
  await box.sh("rmdir d");
  expect((await box.run("ls", { shell_name: "lost" })).notice).toContain("deleted");
  expect(await box.sh("pwd", { shell_name: "lost", cwd: "/tmp" })).toMatch(/\/tmp\n$/);
});
