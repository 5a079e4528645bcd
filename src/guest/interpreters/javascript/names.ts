import { builtinModules } from "node:module";

/** Scripts declare these as a matter of course: they are either no globals elsewhere, or get what they held. */
const HARMLESS = [...builtinModules, "performance", "require", "__dirname", "__filename"];

/** The globals that libraries count on, and Node itself. */
const BUILT_IN = new Set([
  ...Object.getOwnPropertyNames(globalThis).filter((name) => !HARMLESS.includes(name)),
  ...["console", "process"],
]);

/** The global through which a cell reaches the built-ins' names that cells have taken. */
export const SHADOWS = "__shadows";

export function isBuiltIn(name: string): boolean {
  return BUILT_IN.has(name);
}

/** The top-level names of cells. They are globals, except that a built-in's name hides it from cells alone. */
export class Names {
  private readonly shadows: Record<string, unknown> = Object.create(null);

  constructor() {
    Object.defineProperty(globalThis, SHADOWS, { value: this.shadows });
  }

  /** Whether code that declares these names must look in the shadows. That takes `with`, which is slow. */
  needsShadows(code: string, declared: string[]): boolean {
    const mentions = (name: string): boolean => new RegExp(`\\b${name}\\b`).test(code);
    return declared.some(isBuiltIn) || Object.keys(this.shadows).some(mentions);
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
    return isBuiltIn(name) ? this.shadows : globalThis;
  }
}

function refuseAssignment(): never {
  throw new TypeError("Assignment to constant variable.");
}
