import { inspect, types } from "node:util";
import { type Exception, MAX_TEXT } from "../protocol.ts";

const SHOWN = { depth: 8, maxArrayLength: 10_000, maxStringLength: MAX_TEXT, breakLength: 120 };
const MAX_DEPTH = 64;

/** A copy of the value where JSON holds it exactly, and otherwise as Node shows it. */
export function present(value: unknown): unknown {
  if (typeof value === "string" && isWellFormed(value)) return clip(value);
  if (!isExact(value, { room: MAX_TEXT }, 0)) return show(value);
  return typeof value === "object" ? JSON.parse(JSON.stringify(value)) : value;
}

/** Anything may be thrown, also an object that throws when it is looked at. */
export function describe(thrown: unknown): Exception {
  const shown = show(thrown);
  const traceback = shown.replace(
    /\n\s+at .*(?:\[stdin\]|\(node:(?:internal\/|vm:)|cell-\d+(?=$| \{$)|^node:).*?( \{)?$/gm,
    "$1",
  );
  try {
    if (thrown instanceof Error || types.isNativeError(thrown)) {
      const type = thrown.name === "Error" ? thrown.constructor.name || "Error" : String(thrown.name);
      return { type, message: clip(String(thrown.message)), traceback };
    }
  } catch {
    // It is shown as any other value.
  }
  return { type: typeof thrown, message: typeof thrown === "string" ? clip(thrown) : shown, traceback };
}

export function describeSyntaxError(error: SyntaxError & { loc?: Place }, code: string, filename: string): Exception {
  const { name, message, loc: { line, column } = { line: 1, column: 0 } } = error;
  const from = Math.max(0, column - 100);
  const source = code.split("\n")[line - 1]?.slice(from, column + 100);
  const traceback = `${filename}:${line}\n${source}\n${" ".repeat(column - from)}^\n${name}: ${message}`;
  return { type: name, message, traceback };
}

interface Place {
  line: number;
  column: number;
}

function isExact(value: unknown, budget: { room: number }, depth: number): boolean {
  budget.room -= typeof value === "string" ? value.length + 4 : 8;
  if (budget.room < 0 || depth > MAX_DEPTH) return false;
  if (typeof value === "string") return isWellFormed(value);
  if (typeof value === "number") return Number.isFinite(value) && !Object.is(value, -0);
  if (typeof value === "boolean" || value === null) return true;
  if (typeof value !== "object" || types.isProxy(value) || types.isModuleNamespaceObject(value)) return false;

  const prototype = Object.getPrototypeOf(value);
  const isArray = Array.isArray(value);
  if (isArray ? prototype !== Array.prototype : prototype !== Object.prototype && prototype !== null) return false;
  if (isArray && value.length * 8 > budget.room) return false;
  const keys = Reflect.ownKeys(value);
  // An array with no holes and no properties has its indices, and then its length.
  if (isArray && (keys.pop() !== "length" || keys.length !== value.length)) return false;
  return keys.every((key) => {
    const property = Object.getOwnPropertyDescriptor(value, key);
    if (!property?.enumerable || !(isArray || isExact(key, budget, depth))) return false;
    return isExact(property.value, budget, depth + 1);
  });
}

function show(value: unknown): string {
  for (const options of [SHOWN, { ...SHOWN, customInspect: false }]) {
    try {
      return clip(inspect(value, options));
    } catch {
      // The value's own way to show itself has thrown.
    }
  }
  return `[${typeof value} that cannot be shown]`;
}

function isWellFormed(text: string): boolean {
  return !/\p{Surrogate}/u.test(text);
}

function clip(text: string): string {
  const half = MAX_TEXT / 2;
  const note = `\n[... ${text.length - MAX_TEXT} characters left out ...]\n`;
  const kept = text.length > MAX_TEXT ? text.slice(0, half) + note + text.slice(-half) : text;
  return kept.replace(/\p{Surrogate}/gu, "\ufffd");
}
