import type { JavascriptArgs, PythonArgs } from "../../wire/args/interpreters.ts";
import { KIT } from "../../wire/layout.ts";
import type { Handler } from "../context.ts";
import type { Runner } from "../tasks/runner.ts";
import type { Language } from "./driver.ts";
import { Interpreter } from "./interpreter.ts";
import javascriptDriver from "./javascript/main.ts?bundle";
import { pythonSource } from "./python/source.ts";

/** The sandbox's two interpreters. Neither has a process until it is first called. */
export function createInterpreters(runner: Runner): {
  python: Handler<PythonArgs>;
  javascript: Handler<JavascriptArgs>;
} {
  return { python: new Interpreter(python, runner).run, javascript: new Interpreter(javascript, runner).run };
}

const python: Language = {
  name: "Python",
  tool: "python_exec",
  programs: ["python3"],
  args: ["-u", "-"],
  source: pythonSource,
};

const javascript: Language = {
  name: "JavaScript",
  tool: "js_exec",
  programs: ["node", `${KIT}/bin/node`],
  // The first allows import() in a cell. Without the second, Node aborts when a loop in a timer is interrupted.
  args: ["--experimental-vm-modules", "--no-force-async-hooks-checks", "-"],
  source: javascriptDriver,
};
