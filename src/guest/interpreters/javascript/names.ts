import { builtinModules } from "node:module";

/** The globals that libraries count on, and Node itself. A module such as `fs` is a global only in this process. */
const BUILT_IN = new Set([
  ...Object.getOwnPropertyNames(globalThis).filter((name) => !builtinModules.includes(name) && !name.startsWith("__")),
  ...["console", "crypto", "process"],
]);

/** The top-level names of cells. They are globals, except that a built-in's name hides it from cells alone. */
export class Names {
  /** A cell reaches these through `with`, which is slow, and so only if it mentions one. */
  readonly shadows: Record<string, unknown> = Object.create(null);

  /** Whether code that declares these names must look in `shadows`. */
  needsShadows(code: string, declared: string[]): boolean {
    return declared.some((name) => BUILT_IN.has(name)) || Object.keys(this.shadows).some((name) => code.includes(name));
  }

  /** Makes each name a plain variable, whatever an earlier cell made it. */
  declare(names: string[]): void {
    for (const name of names) {
      const value: unknown = Reflect.get(name in this.shadows ? this.shadows : globalThis, name);
      Reflect.defineProperty(this.homeOf(name), name, { value, writable: true, enumerable: true, configurable: true });
    }
  }

  /** Makes each name constant, until it is declared again. */
  fix(names: string[]): void {
    for (const name of names) {
      const value: unknown = Reflect.get(this.homeOf(name), name);
      Reflect.defineProperty(this.homeOf(name), name, { get: () => value, set: refuseAssignment });
    }
  }

  private homeOf(name: string): object {
    return BUILT_IN.has(name) ? this.shadows : globalThis;
  }
}

function refuseAssignment(): never {
  throw new TypeError("Assignment to constant variable.");
}
