import type { Table, Workbench } from "./case.ts";
import { printText, text } from "./inputs.ts";

const start = async ({ call }: Workbench, command: string): Promise<unknown> =>
  (await call("terminal", { command, run_in_background: true })).task_id;

/** The tools that run something: the terminal, the interpreters and the delegate. */
export const programCases: Table = (n) => {
  const lines = 10 * n;
  const content = text(lines);
  const print = printText(lines);
  const lastLine = new RegExp(`value_${lines} .*\\s*$`);
  const count = `${lines}\n`;

  return {
    async setUp({ call }) {
      await call("python_exec", { code: "import matplotlib.pyplot as plt" });
      await call("js_exec", { code: "1" });
    },
    cases: {
      terminal: { args: { command: print }, gives: { output: lastLine } },
      "terminal, a long script": { args: { command: `${"x=1\n".repeat(lines)}echo $x` }, gives: { output: "1\n" } },
      "terminal args": {
        args: { command: "sh", args: ["-c", "echo $#", "sh", ...Array(n).fill("an argument")] },
        gives: { output: `${n}\n` },
      },
      "terminal stdin": { args: { command: "wc -l", stdin: content }, gives: { output: count } },
      "terminal env": { args: { command: "echo $A", env: { A: "b" } }, gives: { output: "b\n" }, fixed: true },
      "terminal shell": { args: { command: "echo $0", shell: "sh" }, gives: { output: /sh/ }, fixed: true },
      "terminal shell_name": { args: { command: print, shell_name: "main" }, gives: { output: lastLine } },
      "terminal split_output": {
        args: { command: `${print}; echo wrong >&2`, split_output: true },
        gives: { stdout: lastLine, stderr: "wrong\n" },
      },
      "terminal tty": { args: { command: `test -t 1 && ${print}`, tty: true }, gives: { output: lastLine } },
      "terminal run_in_background": {
        args: { command: "sleep 60", run_in_background: true },
        gives: { status: "running" },
        after: ({ task_id }, { call }) => call("terminal", { bg_kill: task_id }),
        fixed: true,
      },
      "terminal bg_status": {
        args: async (sandbox) => ({ bg_status: await start(sandbox, `read -r; ${print}`), input: "\n" }),
        gives: { status: "completed", output: lastLine },
      },
      "terminal bg_kill": {
        args: async (sandbox) => ({ bg_kill: await start(sandbox, "sleep 60") }),
        gives: { status: "killed" },
        fixed: true,
      },
      "terminal bg_list": { args: { bg_list: true }, gives: { tasks: /^\[/ }, fixed: true },

      "python_exec, code": { args: { code: `${content}len(value_1)` }, gives: { result: 45 } },
      "python_exec, output": {
        args: { code: `for i in range(${lines}): print(i + 1)` },
        gives: { output: new RegExp(`${count}$`) },
      },
      "python_exec, a result": { args: { code: `[{"a": i} for i in range(${lines})]` }, gives: { result: /"a": ?0/ } },
      "python_exec, await": {
        args: { code: "import asyncio\nawait asyncio.sleep(0, 2)" },
        gives: { result: 2 },
        fixed: true,
      },
      "python_exec, a figure": { args: { code: "plt.plot([1, 2]);" }, gives: { images: /image\/png/ }, fixed: true },
      "python_exec reset": { args: { reset: true, code: "'plt' in dir()" }, gives: { result: false }, fixed: true },

      "js_exec, code": { args: { code: `${content}value_1.length` }, gives: { result: 45 } },
      "js_exec, output": {
        args: { code: `for (let i = 1; i <= ${lines}; i++) console.log(i)` },
        gives: { output: new RegExp(`${count}$`) },
      },
      "js_exec, a result": {
        args: { code: `Array.from({ length: ${lines} }, (_, a) => ({ a }))` },
        gives: { result: /a"?: ?0/ },
      },
      "js_exec, await": { args: { code: "(await import('node:path')).sep" }, gives: { result: "/" }, fixed: true },
      "js_exec, state": { args: { code: `state.list = Array(${lines}).fill(Math.random()); 1` }, gives: { result: 1 } },
      "js_exec reset": { args: { reset: true, code: "typeof value_1" }, gives: { result: "undefined" }, fixed: true },

      // The bench's agent is `wc -l`.
      delegate: { args: { prompt: content }, gives: { output: count } },
    },
  };
};
