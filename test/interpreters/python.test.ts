import { expect } from "vitest";
import { test } from "../fixtures/test.ts";

test("what a child process prints is in the output, in order", async ({ box }) => {
  const code =
    'import os, subprocess, sys\nprint("a"); os.system("echo b"); print("c", file=sys.stderr); subprocess.run(["echo", "d"]); 7';
  expect(await box.python(code)).toMatchObject({ success: true, output: "a\nb\nc\nd\n", result: 7 });
});

test.for([
  ["{'a': [1, 2.5, None, True, 'é']}", { a: [1, 2.5, null, true, "é"] }],
  ["float('nan')", "nan"],
  ["[float('inf')]", "[inf]"],
  ["2**70", "1180591620717411303424"],
  ["2**53 + 1", "9007199254740993"],
  ["{1, 2}", "{1, 2}"],
  ["(1, 2)", "(1, 2)"],
  ["{1: 2}", "{1: 2}"],
  ["{'2022': 9, '2021': 5}", "{'2022': 9, '2021': 5}"],
  ["{'2021': 5, '2022': 9, 'all': 14}", { 2021: 5, 2022: 9, all: 14 }],
  ["-0.0", "-0.0"],
  ["b'x'", "b'x'"],
  ["'\\ud800'", "'\\ud800'"],
  ["loop = []; loop.append(loop); loop", "[[...]]"],
  ["import numpy; numpy.int64(3)", 3],
  ["class Shy:\n  def __repr__(self): raise ValueError\nShy()", "<Shy object, whose repr() raised ValueError>"],
])("the result of %j is faithful", async ([code, result], { box }) => {
  expect(await box.python(code)).toMatchObject({ success: true, result });
});

test.for([
  ["sys.exit(3)", 3, ""],
  ["sys.exit('why')", 1, "why\n"],
  ["1 / 0", 1, expect.stringContaining("ZeroDivisionError")],
  ["pass", 0, ""],
])("a forked child that ends in %s has the status that Python gives it", async ([end, result, output], { box }) => {
  const code = `import os, sys\npid = os.fork()\nif not pid: ${end}\npid and os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])`;
  expect(await box.python(code)).toMatchObject({ result, output });
});

test("a context variable that is set beside an await lasts", async ({ box }) => {
  await box.python("import asyncio, contextvars\nv = contextvars.ContextVar('v')\nawait asyncio.sleep(0)\nv.set(7)");
  expect((await box.python("v.get()")).result).toBe(7);
});

test("an exception has the user's own line numbers, and what was printed before it", async ({ box }) => {
  const { error, output } = await box.python("print('before')\ndef f():\n    1 / 0\nf()");
  expect([output, error.code, error.type]).toEqual(["before\n", "EXCEPTION", "ZeroDivisionError"]);
  expect(error.traceback.match(/line \d+/g)).toEqual(["line 4", "line 3"]);
});

test("input ends at once", async ({ box }) => {
  expect((await box.python("input()")).error.type).toBe("EOFError");
  expect((await box.python("import sys; sys.stdin.read()")).result).toBe("");
});

test("top-level await and asyncio.run both work, in any order", async ({ box }) => {
  await box.python("import asyncio\nasync def main():\n    await asyncio.sleep(0)\n    return 5");
  for (const code of ["await main()", "asyncio.run(main())", "await main()"])
    expect((await box.python(code)).result).toBe(5);
});

test.for([
  "while True: pass",
  "import time; time.sleep(99)",
  "import os; os.system('sleep 99')",
  "import asyncio; await asyncio.sleep(99)",
])("a timeout in %j keeps the output and the variables", async (code, { box }) => {
  await box.python("x = 1");
  const result = await box.python(`print('so far')\n${code}`, { timeout: 1 });
  expect([result.error.code, result.output, result.restarted]).toEqual(["TIMEOUT", "so far\n", undefined]);
  expect((await box.python("x")).result).toBe(1);
  expect((await box.run("pgrep -x sleep")).exit_code).toBe(1);
});

test("code that ignores the interrupt is replaced", async ({ box }) => {
  await box.python("import time");
  const code = "while True:\n    try: time.sleep(9)\n    except BaseException: pass";
  expect(await box.python(code, { timeout: 1 })).toMatchObject({ restarted: true, error: { code: "TIMEOUT" } });
  expect((await box.python("1")).result).toBe(1);
});

test("a thread's error after its call is in the next result", async ({ box }) => {
  await box.python("import threading; timer = threading.Timer(1, lambda: 1 / 0); timer.start()");
  expect((await box.python("timer.join()")).output).toContain("ZeroDivisionError");
});

test("sys.exit keeps the variables, os._exit says that they are gone, and the next call works", async ({ box }) => {
  expect((await box.python("x = 1; import sys; sys.exit(2)")).error).toMatchObject({
    type: "SystemExit",
    message: "2",
  });
  expect((await box.python("x")).result).toBe(1);
  expect(await box.python("import os; print('bye'); os._exit(1)")).toMatchObject({
    success: false,
    output: "bye\n",
    exit_code: 1,
    restarted: true,
  });
  expect((await box.python("x")).error.type).toBe("NameError");
});

test("closing or redirecting stdout spoils no later call", async ({ box }) => {
  await box.python("import sys, os; sys.stdout.close(); os.close(2)");
  expect((await box.python("print('out'); print('err', file=sys.stderr)")).output).toBe("out\nerr\n");
});

test("a package installed with pip imports with no restart", async ({ box }) => {
  await box.python(`import zipfile
with zipfile.ZipFile("tiny-1-py3-none-any.whl", "w") as wheel:
    wheel.writestr("tiny.py", "answer = 42")
    wheel.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: tiny\\nVersion: 1\\n")
    wheel.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
    wheel.writestr("tiny-1.dist-info/RECORD", "")`);
  expect((await box.python("import tiny")).error.type).toBe("ModuleNotFoundError");
  await box.sh("pip install --no-index tiny-1-py3-none-any.whl");
  expect((await box.python("import tiny; tiny.answer")).result).toBe(42);
});

test("a module that was edited imports afresh", async ({ box }) => {
  for (const value of [1, 2]) {
    await box.fs("write", { path: "mine.py", content: `value = ${value}\n` });
    expect((await box.python("import mine; mine.value")).result).toBe(value);
  }
});

test("multiprocessing can use a cell's functions", async ({ box }) => {
  const code =
    "import multiprocessing\ndef double(n): return 2 * n\nwith multiprocessing.Pool(2) as pool: doubled = pool.map(double, [1, 2])\ndoubled";
  expect((await box.python(code)).result).toEqual([2, 4]);
});

test("figures and pictures come back as images, once", async ({ box }) => {
  const plot = await box.python("import matplotlib.pyplot as plt\nplt.plot(pd.Series(np.arange(3))); plt.show()", {
    extended_imports: true,
  });
  expect(plot.images).toEqual([{ type: "image", mimeType: "image/png", data: expect.stringMatching(/^iVBOR/) }]);
  expect((await box.python("from PIL import Image; Image.new('RGB', (4, 4))")).images).toHaveLength(1);
  expect(await box.python("1")).not.toHaveProperty("images");
});

test("a huge result and huge output fit in one result", async ({ box }) => {
  const { output, result, truncated } = await box.python("print('o' * 10**6); 'r' * 10**6");
  expect(truncated).toBe(true);
  expect(output.length + result.length).toBeLessThanOrEqual(30_000);
});

test("only code that does not parse is repaired", async ({ box }) => {
  expect(await box.python("```python\nlen(“ab”)\n```")).toMatchObject({
    result: 2,
    autofix_applied: expect.anything(),
  });
  const valid = await box.python("'“oui”'");
  expect([valid.result, valid.autofix_applied]).toEqual(["“oui”", undefined]);
  expect((await box.python("x = 1\nif x")).error).toMatchObject({
    type: "SyntaxError",
    traceback: expect.stringContaining("line 2"),
  });
});

test("calls that arrive together run in order, and reset forgets", async ({ box }) => {
  await box.python("import time; seen = []");
  const slow = box.python("open('begun', 'w').close(); time.sleep(1); seen.append(1)");
  await expect.poll(async () => (await box.fs("stat", { path: "begun" })).exists).toBe(true);
  expect((await box.python("seen + [2]")).result).toEqual([1, 2]);
  await slow;
  expect((await box.python("seen", { reset: true })).error.type).toBe("NameError");
});

test("a long call becomes a task, behind which calls are BUSY, and which gives the same result", async ({ box }) => {
  const wait = "import os, time\nwhile not os.path.exists('go'): time.sleep(0.02)\n6 * 7";
  const { task_id, status } = await box.python(wait, { wait_seconds: 0.2 });
  expect(status).toBe("running");
  expect((await box.python("1")).error).toMatchObject({ code: "BUSY", message: expect.stringContaining(task_id) });
  await box.sh("touch go");
  expect(await box.call("terminal", { bg_status: task_id })).toMatchObject({ success: true, result: 42 });

  const endless = await box.python("kept = 1\nwhile True: pass", { wait_seconds: 1 });
  expect((await box.call("terminal", { bg_kill: endless.task_id })).status).toBe("killed");
  expect((await box.python("kept")).result).toBe(1);
});
