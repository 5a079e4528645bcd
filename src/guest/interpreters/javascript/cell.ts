import type { Modules } from "./modules.ts";
import type { Names } from "./names.ts";

/** What a rewritten cell calls as it runs: see rewrite.ts. */
export class Cell {
  result: { value: unknown } | undefined;

  constructor(
    readonly isInterrupted: () => boolean,
    readonly names: Names,
    private readonly modules: Modules,
  ) {}

  yields(value: unknown): void {
    this.result = { value };
  }

  /** Settles as `awaited` does, or never if the cell has been interrupted by then. */
  resume(awaited: unknown): Promise<unknown> {
    return Promise.resolve(awaited).finally(() => this.isInterrupted() && new Promise(() => {}));
  }

  async import(specifier: string, names: string[], attributes: object): Promise<unknown[]> {
    const module = (await this.modules.import(specifier, attributes)) as Record<string, unknown>;
    return names.map((name) => {
      if (name === "*") return module;
      if (name in module) return module[name];
      throw new SyntaxError(`The requested module '${specifier}' does not provide an export named '${name}'`);
    });
  }
}
