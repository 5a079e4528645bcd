import { spawn } from "node:child_process";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { CLI } from "../fixtures/gateway.ts";
import { test } from "../fixtures/test.ts";

const verify = async (gateway, sandbox) => {
  const { code, stdout } = await gateway.cli(["audit", "verify", sandbox, "--json"]);
  return { code, ...JSON.parse(stdout) };
};

test.for([
  ["a changed line", (lines) => lines.with(0, lines[0].replace(/"time":"2/, '"time":"1')), "line 1 was changed"],
  ["a removed line", (lines) => lines.toSpliced(1, 1), "a line was removed"],
  ["swapped lines", ([one, two, ...rest]) => [two, one, ...rest], "line 1 holds event 2"],
  ["a cut-off end", (lines) => lines.slice(0, -1), "the end was cut off"],
  ["an emptied log", () => [], "the end was cut off"],
  ["a line of rubbish", (lines) => [...lines, "rubbish"], "is not an event"],
])("verify finds %s", async ([, tamper, problem], { gateway, box }) => {
  await box.sh("true");
  const path = gateway.eventsPath(box.id);
  const whole = readFileSync(path, "utf8");
  onTestFinished(() => writeFileSync(path, whole));
  writeFileSync(
    path,
    tamper(whole.split("\n").slice(0, -1))
      .map((line) => `${line}\n`)
      .join(""),
  );
  expect(await verify(gateway, box.id)).toMatchObject({
    code: 1,
    ok: false,
    problem: expect.stringContaining(problem),
  });
});

test("long output is kept whole beside the log, and verify covers it", async ({ gateway, session }) => {
  const { output } = await session.run("seq 5000");
  const event = gateway.events(session.id).find(({ type }) => type === "call.finished");
  expect(event.result.output).toMatch(/^1\n2\n.* … .*4999\n5000\n$/s);
  const path = join(dirname(gateway.eventsPath(session.id)), "details", `${event.seq}.json`);
  expect(JSON.parse(readFileSync(path, "utf8")).result.output).toBe(output);
  expect(await verify(gateway, session.id)).toMatchObject({ code: 0, ok: true });
  appendFileSync(path, " ");
  expect((await verify(gateway, session.id)).problem).toContain("details/");
});

test("the values in env are not recorded, even for a call that is refused", async ({ gateway, box }) => {
  await box.sh("true", { env: { KEY: "hunter2" } });
  await box.run("true", { env: { KEY: "hunter2" }, wrong: 1 });
  await box.run("true", { env: "KEY=hunter2" });
  expect(readFileSync(gateway.eventsPath(box.id), "utf8")).not.toMatch(/hunter2|test-token/);
  expect(gateway.events(box.id).at(-2)).toMatchObject({
    type: "call.denied",
    args: { env: { KEY: "[not recorded]" } },
  });
});

test("the end of a task is recorded though nobody asks for it", async ({ gateway, box }) => {
  const { call } = await box.run("sleep 0.2; echo late; exit 4", { run_in_background: true });
  await expect
    .poll(() => gateway.events(box.id).find(({ type }) => type === "task.finished"))
    .toMatchObject({ call, result: { exit_code: 4, output: "late\n" } });
});

test("a half-written last line is dropped, and the chain goes on", async ({ gateway, session }) => {
  await session.sh("true");
  await gateway.kill();
  appendFileSync(gateway.eventsPath(session.id), '{"seq":9,"ti');
  await gateway.start();
  expect((await session.run("true")).call).toBe(2);
  expect(await verify(gateway, session.id)).toMatchObject({ ok: true });
});

test("the name of an argument cannot add a line to the log", async ({ gateway, session }) => {
  await session.sh("true");
  await session.fs("read", { "k\n 999 forged": 1 });
  const { stdout } = await gateway.cli(["audit", "log", session.id]);
  expect(stdout).toContain("k\\n 999 forged=1");
  expect(stdout).not.toMatch(/^ 999/m);
});

test("log prints each event on a line, with escape codes spelled out", async ({ gateway, session }) => {
  await session.sh("printf '\\033[2J\\302\\233\\n'");
  const { stdout } = await gateway.cli(["audit", "log", session.id]);
  expect(stdout).toMatch(/^[ -~\n]+$/);
  expect(stdout).toMatch(/call\.finished +#1 terminal success=true/);
  const last = await gateway.cli(["audit", "log", session.id, "--json", "--last", "2"]);
  expect(
    last.stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toEqual(gateway.events(session.id).slice(-2));
});

test("follow prints a call as it happens", async ({ gateway, box }) => {
  await box.sh("echo earlier");
  const child = spawn(process.execPath, [CLI, "audit", "follow", box.id], { env: { ...process.env, ...gateway.env } });
  onTestFinished(() => void child.kill());
  let printed = "";
  child.stdout.on("data", (chunk) => {
    printed += chunk;
  });
  await expect.poll(() => printed).toContain("echo earlier");
  await box.sh("echo later");
  await expect.poll(() => printed).toContain('output="later\\n"');
});
