import { randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { docker } from "../fixtures/gateway.ts";
import { OBEDIENT, passIf, suiteOf, task } from "./suite.ts";

/** It ignores a request to end, and has a child. */
const HANG = `box "touch /tmp/done; sleep 600 &"; trap "" TERM; sleep 600 & echo "$$ $! $PWD" > $ROOT/a; mv $ROOT/a $ROOT/hanging; wait`;
const SLOW = { timeout: 120_000 };

function labelled() {
  const label = `test-${randomUUID()}`;
  const images = () => docker.listImages({ filters: { label: [label] } });
  return { files: { "environment/Dockerfile": `FROM berth/node\nLABEL ${label}=1` }, images };
}

async function leftOf(suite, images = () => []) {
  const [shell, child, folder] = readFileSync(join(suite.root, "hanging"), "utf8").trim().split(" ");
  const alive = (pid) => {
    try {
      return process.kill(Number(pid), 0);
    } catch {
      return false;
    }
  };
  return [
    ...[shell, child].filter(alive),
    ...[folder].filter(existsSync),
    ...(await suite.containers()),
    ...(await images()),
  ];
}

test("an agent that hangs is ended at its timeout with all that it started, and is graded", SLOW, async () => {
  const { files, images } = labelled();
  using suite = suiteOf({ hangs: task({ ...files, "instruction.md": HANG, toml: "[agent]\ntimeout_sec = 3" }) });
  const { trials } = await suite.run([...OBEDIENT, "--keep-images"]);
  expect(trials.hangs).toMatchObject({ status: "passed", notes: ["The agent was stopped at its timeout of 3 s."] });
  await expect.poll(() => leftOf(suite)).toEqual([]);
  const [kept] = await images();
  await docker.getImage(kept.Id).remove();
});

test("a call that has no answer at the agent's timeout does no more work", SLOW, async () => {
  const wait = "until [ -e /tmp/go ]; do sleep 0.05; done; touch /tmp/late";
  using suite = suiteOf({
    late: task({
      "instruction.md": `box "${wait}"`,
      "tests/test.sh": `touch /tmp/go; sleep 1; ${passIf("[ -e /tmp/late ]")}`,
      toml: "[agent]\ntimeout_sec = 3",
    }),
  });
  expect((await suite.run(OBEDIENT)).trials.late.status).toBe("failed");
});

test("an agent that deletes its working directory fails, and is no error", SLOW, async () => {
  const files = { "environment/Dockerfile": "FROM berth/node\nUSER root\nWORKDIR /app" };
  using suite = suiteOf({ gone: task({ ...files, "instruction.md": 'box "cd /; rm -r /app"' }) });
  expect((await suite.run(OBEDIENT)).trials.gone.status).toBe("failed");
});

test("Ctrl-C leaves nothing, and the same command goes on from there", SLOW, async () => {
  const { files, images } = labelled();
  const quick = 'box "touch /tmp/done"; echo ran >> $ROOT/count';
  using suite = suiteOf({
    a: task({ ...files, "instruction.md": quick }),
    b: task({ ...files, "instruction.md": `if [ -e $ROOT/hanging ]; then ${quick}; else ${HANG}; fi` }),
    c: task({ ...files, "instruction.md": "true" }),
  });
  const { child, ended, until } = suite.start([...OBEDIENT, "--concurrency", "1"]);
  await until("hanging");
  child.kill("SIGINT");
  const first = await ended;
  expect(first).toMatchObject({ code: 130, results: { complete: false, trials: [{ task: "a" }] } });
  expect(suite.read("junit.xml")).toMatch(/tests="2" failures="0" errors="1".*interrupted when 1 of 3/s);
  expect(first.output.match(/Building/g)).toHaveLength(1);
  expect([...(await suite.containers()), ...(await images())]).toEqual([]);
  await expect.poll(() => leftOf(suite)).toEqual([]);

  expect((await suite.run(["--agent", "nop"])).output).toContain("holds a run with other settings");
  const second = await suite.run(OBEDIENT);
  expect(second).toMatchObject({ code: 0, results: { complete: true, passed: 2, failed: 1 } });
  expect(suite.read("../count")).toBe("ran\nran\n");
  expect(await images()).toEqual([]);

  suite.write("c/instruction.md", quick);
  expect((await suite.run(OBEDIENT)).results.passed).toBe(3);
  expect(suite.read("../count")).toBe("ran\nran\nran\n");
});

test("kill -9 of the runner leaves no container, image, process or folder", SLOW, async () => {
  const { files, images } = labelled();
  using suite = suiteOf({ hangs: task({ ...files, "instruction.md": HANG }) });
  const { child, until } = suite.start(OBEDIENT);
  await until("hanging");
  expect(await leftOf(suite, images)).toHaveLength(5);
  child.kill("SIGKILL");
  await expect.poll(() => leftOf(suite, images), { timeout: 60_000, interval: 200 }).toEqual([]);
});

test("a run that refuses a task keeps its earlier verdict for the next", SLOW, async () => {
  using suite = suiteOf({ one: task({ environment: `env = { KEY = "\${TASK_KEY}" }` }) });
  const first = await suite.run(["--agent", "oracle"], { TASK_KEY: "k" });
  expect((await suite.run(["--agent", "oracle"])).trials.one.error).toContain("TASK_KEY, which is not set");
  const third = await suite.run(["--agent", "oracle"], { TASK_KEY: "k" });
  expect(third.trials.one).toEqual({ ...first.trials.one, status: "passed" });
});

test("an agent that kills the guest, or every process, can go on and is graded", SLOW, async () => {
  const after = 'box "grep SigIgn /proc/self/status; touch /tmp/done"';
  using suite = suiteOf({
    guest: task({ "instruction.md": `box 'kill -9 $(ps -o ppid= $PPID)'; ${after}` }),
    all: task({ "instruction.md": `box "kill -9 -1"; ${after}` }),
  });
  const { results } = await suite.run(OBEDIENT);
  expect(results).toMatchObject({ passed: 2 });
  for (const name of ["guest", "all"])
    expect(suite.read(`trials/${name}/1/agent.log`)).toMatch(/guest was killed.*SigIgn:\\t0+\\n/s);
});
