import {
  type AnyNode,
  type FunctionDeclaration,
  type ImportDeclaration,
  type Pattern,
  type Program,
  parse,
  type VariableDeclaration,
} from "acorn";
import { base, recursive } from "acorn-walk";
import { isBuiltIn, type Names, SHADOWS } from "./names.ts";

/**
 * Turns a cell into a script that gives an async function of a Cell, one line further down than the user wrote it.
 * Its top-level declarations become globals, which any later cell may declare again; V8's own REPL mode refuses to
 * turn a `const` into a `let`, and has no `import` statement. The text of functions is never altered.
 */
export function rewriteCell(source: string, filename: string, names: Names): Rewritten {
  const { code, program } = parseCell(source);
  const cell = new Rewrite(code);
  for (const statement of program.body) cell.topLevel(statement);
  cell.nested(program);
  cell.result(program.body.at(-1));
  // Functions are hoisted by a script of their own, so that they call each other by their global names.
  const functions = cell.functions(program.body.some((one) => "directive" in one && one.directive === "use strict"));
  const hoist = functions && `eval(${JSON.stringify(`${functions}\n//# sourceURL=${filename}`)});`;
  const plain = `${hoist}(async function(__cell){\n${cell.body()}\n})`;
  const script = names.needsShadows(code, cell.names) ? `with(${SHADOWS}){${plain}}` : plain;
  // The comment makes the text unique: V8 files scripts by their text, and is slower to compile one that comes often.
  return { source: `${script}//${filename}`, names: cell.names };
}

export interface Rewritten {
  source: string;
  /** The globals to declare before it runs. */
  names: string[];
}

function parseCell(source: string): { code: string; program: Program } {
  // To JavaScript a Markdown fence is a row of template literals, which can only fail when run.
  if (/^\s*```/.test(source)) throw new SyntaxError("Unexpected code fence");
  const read = (code: string): { code: string; program: Program } => ({ code, program: parse(code, OPTIONS) });
  const code = source.replace(/^#!/, "//");
  try {
    if (/^\s*\{/.test(code) && /\}\s*$/.test(code)) return read(`(${code})`);
  } catch {
    // It is a block after all.
  }
  return read(code);
}

const OPTIONS = {
  ecmaVersion: "latest",
  allowAwaitOutsideFunction: true,
  allowReturnOutsideFunction: true,
  allowImportExportEverywhere: true,
} as const;

/** The edits to one cell. None adds or removes a line. */
class Rewrite {
  readonly names: string[] = [];
  private readonly edits: { start: number; end: number; text: string }[] = [];
  private readonly hoisted: FunctionDeclaration[] = [];
  /** Edits at a node's end go in after those of the nodes inside it, and before those of the next statement. */
  private readonly closers: { start: number; end: number; text: string; from: number }[] = [];

  constructor(private readonly code: string) {}

  topLevel(node: AnyNode): void {
    if (node.type === "ImportDeclaration") this.import(node);
    else if (node.type === "ExportNamedDeclaration" || node.type === "ExportDefaultDeclaration") {
      const { declaration } = node;
      this.replace(
        node.start,
        declaration?.start ?? node.end,
        declaration?.type.endsWith("Declaration") === false ? "0," : ";",
      );
      if (declaration) this.topLevel(declaration);
    } else if (node.type === "FunctionDeclaration" && node.id) {
      this.names.push(node.id.name);
      this.hoisted.push(node);
      this.replace(node.start, node.end, ";");
    } else if (node.type === "ClassDeclaration" && node.id) {
      this.names.push(node.id.name);
      this.wrap(node, `${node.id.name}=`, ";");
    } else if (node.type === "VariableDeclaration" && (node.kind === "let" || node.kind === "const")) {
      this.assign(node, "0,", ";");
    }
  }

  /** `var` and `await` count at any depth outside a function. */
  nested(program: Program): void {
    const heads = new Map<AnyNode | null | undefined, string>();
    const { ForStatement, ForInStatement, VariableDeclaration, AwaitExpression } = base as Required<typeof base>;
    recursive(program, undefined, {
      Function: () => {},
      Class: () => {},
      ForStatement: (node, state, visit) => {
        heads.set(node.init, "0,");
        ForStatement(node, state, visit);
      },
      ForInStatement: (node, state, visit) => {
        heads.set(node.left, "");
        ForInStatement(node, state, visit);
      },
      ForOfStatement: (node, state, visit) => {
        heads.set(node.left, "");
        if (node.await) this.wrap(node.body, "{await __cell.resume();", "}");
        ForInStatement(node as never, state, visit);
      },
      VariableDeclaration: (node, state, visit) => {
        if (node.kind === "var") this.assign(node, heads.get(node) ?? "0,", heads.has(node) ? "" : ";");
        VariableDeclaration(node, state, visit);
      },
      AwaitExpression: (node, state, visit) => {
        // It starts with the keyword, so that brackets around the operand stay inside.
        this.wrap({ start: node.start + "await".length, end: node.end }, " __cell.resume(", ")");
        AwaitExpression(node, state, visit);
      },
    });
  }

  /** The last expression, also at the end of a last `if` or `try`. */
  result(node: AnyNode | null | undefined): void {
    if (node?.type === "ExpressionStatement") {
      this.wrap({ start: node.start, end: this.beforeSemicolon(node) }, "__cell.yields((", "))");
    } else if (node?.type === "BlockStatement") this.result(node.body.at(-1));
    else if (node?.type === "IfStatement") for (const branch of [node.consequent, node.alternate]) this.result(branch);
    else if (node?.type === "TryStatement") for (const branch of [node.block, node.handler?.body]) this.result(branch);
  }

  body(): string {
    const inner = this.closers.reverse().sort((a, b) => b.from - a.from);
    let position = 0;
    let text = "";
    for (const edit of [...inner, ...this.edits].sort((a, b) => a.start - b.start || a.end - b.end)) {
      text += this.code.slice(position, edit.start) + edit.text;
      position = edit.end;
    }
    return text + this.code.slice(position);
  }

  /** The top-level functions alone, each on its own line. One is assigned where its declaration would make no global, or must not. */
  functions(strict: boolean): string {
    const texts = this.hoisted.map(({ id, start, end }, index) => {
      const gap = this.lineBreaks(this.hoisted[index - 1]?.end ?? 0, start);
      const text = this.code.slice(start, end);
      const opening = strict && index === 0 ? '"use strict";' : "";
      return gap + opening + (strict || isBuiltIn(id.name) ? `${id.name}=${text};` : text);
    });
    return texts.join("");
  }

  /** `let a, {b} = c` becomes `0, a=void 0, {b} = c`. */
  private assign(node: VariableDeclaration, prefix: string, terminator: string): void {
    const names = node.declarations.flatMap(({ id }) => boundNames(id));
    this.names.push(...names);
    this.replace(node.start, node.start + node.kind.length, prefix.padEnd(node.kind.length));
    const fix = node.kind === "const" ? `,__cell.names.fix(${JSON.stringify(names)})` : "";
    const end = this.beforeSemicolon(node);
    this.wrap({ start: node.start, end }, "", fix + (end === node.end ? terminator : ""));
    for (const one of node.declarations) if (node.kind === "let" && !one.init) this.wrap(one, "", "=void 0");
  }

  private import(node: ImportDeclaration): void {
    const nameOf = (key: AnyNode): unknown => (key.type === "Identifier" ? key.name : "value" in key && key.value);
    const locals = node.specifiers.map(({ local }) => local.name);
    const exported = node.specifiers.map((one) =>
      one.type === "ImportSpecifier" ? nameOf(one.imported) : one.type === "ImportDefaultSpecifier" ? "default" : "*",
    );
    const attributes = Object.fromEntries(node.attributes.map(({ key, value }) => [nameOf(key), value.value]));
    const args = JSON.stringify([node.source.value, exported, attributes]);
    this.names.push(...locals);
    this.replace(node.start, node.end, `0,[${locals}]=await __cell.resume(__cell.import(...${args}));`);
  }

  private replace(start: number, end: number, text: string): void {
    this.edits.push({ start, end, text: text + this.lineBreaks(start, end) });
  }

  private wrap({ start, end }: { start: number; end: number }, before: string, after: string): void {
    this.edits.push({ start, end: start, text: before });
    this.closers.push({ start: end, end, text: after, from: start });
  }

  private lineBreaks(start: number, end: number): string {
    return this.code.slice(start, end).replace(/[^\n]+/g, "");
  }

  private beforeSemicolon({ end }: AnyNode): number {
    return this.code[end - 1] === ";" ? end - 1 : end;
  }
}

function boundNames(pattern: Pattern | null): string[] {
  switch (pattern?.type) {
    case "Identifier":
      return [pattern.name];
    case "ObjectPattern":
      return pattern.properties.flatMap((one) => boundNames(one.type === "Property" ? one.value : one));
    case "ArrayPattern":
      return pattern.elements.flatMap(boundNames);
    case "AssignmentPattern":
      return boundNames(pattern.left);
    case "RestElement":
      return boundNames(pattern.argument);
    default:
      return [];
  }
}
