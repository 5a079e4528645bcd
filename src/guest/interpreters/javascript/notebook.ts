import { realpathSync } from "node:fs";
import process from "node:process";
import { setImmediate } from "node:timers";
import { inspect, types } from "node:util";
import { Script, type ScriptOptions } from "node:vm";
import type { Reply, Request } from "../protocol.ts";
import { Cell } from "./cell.ts";
import type { Interrupts } from "./interrupts.ts";
import { Modules } from "./modules.ts";
import { Names } from "./names.ts";
import { type Rewritten, rewriteCell } from "./rewrite.ts";
import { State } from "./state.ts";
import { describe, describeSyntaxError, present } from "./values.ts";

/** Runs cells in the process's own global scope. */
export class Notebook {
  private readonly modules = new Modules();
  private readonly names = new Names();
  private readonly state = new State();
  private cwd = "";

  constructor(private readonly interrupts: Interrupts) {}

  async answer(request: Request): Promise<Reply> {
    const { interrupts } = this;
    const cell = new Cell(() => interrupts.has(request.id), this.names, this.modules);
    const notices = this.enter(request.cwd);
    const reply = await new Promise<Reply>((resolve) => {
      interrupts.onInterrupt = () => cell.isInterrupted() && resolve({ notices: [STILL_RUNNING] });
      // An interrupt unwinds the whole stack, so the cell runs on one of its own. After it comes a turn of the event
      // loop, so that what it left rejected is in its own output.
      void Promise.resolve()
        .then(() => (cell.isInterrupted() ? {} : this.run(cell, request)))
        .then((reply) => setImmediate(resolve, reply));
    });
    interrupts.answered(request.id);
    return { ...reply, notices: [...notices, ...(reply.notices ?? []), ...this.state.save()] };
  }

  private async run(cell: Cell, { id, code }: Request): Promise<Reply> {
    const filename = `cell-${id}`;
    let rewritten: Rewritten;
    let script: Script;
    try {
      rewritten = rewriteCell(code, filename, this.names);
      script = new Script(rewritten.source, { filename, lineOffset: -1, ...this.importOptions(code) });
    } catch (error) {
      return { unparsed: true, exception: describeSyntaxError(error as SyntaxError, code, filename) };
    }
    try {
      this.names.declare(rewritten.names);
      const returned = await script.runInThisContext({ displayErrors: false }).call(globalThis, cell);
      if (returned !== undefined) cell.yields(returned);
      if (!cell.result) return {};
      const { value } = cell.result;
      const pending = types.isPromise(value) && inspect(value, { depth: 0 }).includes("<pending>");
      return { result: present(value), notices: pending ? [PENDING] : [] };
    } catch (error) {
      return { exception: describe(error) };
    }
  }

  /** A script that can import is slower to make. */
  private importOptions(code: string): ScriptOptions {
    if (!code.includes("import")) return {};
    return { importModuleDynamically: (name, _script, attributes) => this.modules.import(name, attributes) as never };
  }

  private enter(cwd: string): string[] {
    try {
      if (cwd !== this.cwd || !hasCwd()) process.chdir(cwd);
      this.cwd = cwd;
      return [];
    } catch (error) {
      return [`Cannot enter the working directory ${cwd}: ${(error as NodeJS.ErrnoException).code}.`];
    }
  }
}

const PENDING = "The result is a promise that has not settled; put `await` before it to get its value.";
const STILL_RUNNING = "Timers and async functions that it started may go on; `reset` ends them.";

/** `process.cwd()` is cached, and so does not notice that the folder was deleted. */
function hasCwd(): boolean {
  try {
    return !!realpathSync.native(".");
  } catch {
    return false;
  }
}
