import { statSync } from "node:fs";
import Module, { createRequire } from "node:module";
import { resolve } from "node:path";
import process from "node:process";
import { fileURLToPath, pathToFileURL } from "node:url";

/** Gives cells `require` and `import` from the working directory. The user's own files load afresh once edited. */
export class Modules {
  /** The user's files that are loaded, each with how it looked then. */
  private readonly stamps = new Map<string, string>();
  /** Node cannot forget an ES module, so one that must load again gets a new URL. */
  private generation = 0;

  constructor() {
    const require = new Proxy(localRequire, {
      // A script that runs only `if (require.main === module)` runs in a cell too.
      get: (_, key) => (key === "main" ? Reflect.get(globalThis, "module") : Reflect.get(localRequire(), key)),
      apply: (_, __, [specifier]) => this.require(specifier),
    });
    Object.assign(globalThis, { require });
    const assignable = (name: string, get: () => string): void => {
      const set = (value: unknown): boolean => Reflect.defineProperty(globalThis, name, { value, writable: true });
      Object.defineProperty(globalThis, name, { get, set });
    };
    assignable("__dirname", () => process.cwd());
    assignable("__filename", cellPath);
  }

  async import(specifier: string, attributes: object): Promise<unknown> {
    this.forgetEdited();
    const file = /^(\.{0,2}\/|file:)[^?#]*$/.test(specifier) && toPath(specifier);
    const url = file && isOwn(file) && this.generation ? `${pathToFileURL(file)}?${this.generation}` : specifier;
    if (file && isOwn(file)) this.remember(file);
    try {
      return await importer()(url, { with: attributes });
    } finally {
      this.rememberRequired();
    }
  }

  private require(specifier: string): unknown {
    if (Module.isBuiltin(specifier)) return localRequire()(specifier);
    this.forgetEdited();
    try {
      return localRequire()(specifier);
    } finally {
      this.rememberRequired();
    }
  }

  private rememberRequired(): void {
    for (const file of Object.keys(require.cache)) if (isOwn(file)) this.remember(file);
  }

  private remember(file: string): void {
    if (!this.stamps.has(file)) this.stamps.set(file, stamp(file));
  }

  /** All go together, since one that is unchanged may hold on to one that has changed. */
  private forgetEdited(): void {
    if ([...this.stamps].every(([file, seen]) => stamp(file) === seen)) return;
    for (const file of this.stamps.keys()) delete require.cache[file];
    this.stamps.clear();
    this.generation++;
  }
}

function cellPath(): string {
  return resolve("[cell]");
}

function localRequire(): NodeJS.Require {
  return createRequire(cellPath());
}

/** import() resolves from the file that it is written in, so this one is compiled as if in the working directory. */
function importer(): (specifier: string, options: object) => Promise<unknown> {
  const module = new Module(cellPath()) as Module & { _compile(source: string, path: string): void };
  module._compile("module.exports = (specifier, options) => import(specifier, options)", cellPath());
  return module.exports;
}

function toPath(specifier: string): string {
  return specifier.startsWith("file:") ? fileURLToPath(specifier) : resolve(specifier);
}

function isOwn(file: string): boolean {
  return !file.includes("/node_modules/") && !file.endsWith(".node");
}

function stamp(file: string): string {
  const status = statSync(file, { throwIfNoEntry: false });
  return `${status?.mtimeMs} ${status?.size}`;
}
