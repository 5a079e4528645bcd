import { extname } from "node:path";
import type { ParseErrorCode } from "jsonc-parser";
import { BerthError } from "../../../wire/errors.ts";
import { lineAt } from "../../../wire/text/lines.ts";
import { repairCandidates } from "../../repair/candidates.ts";
import { checkPython, type SyntaxFault } from "../../repair/python.ts";
import type { Job } from "../job.ts";

/** The text to store in a whole file: as sent if it parses, else mended if that makes it parse. */
export async function validated(path: string, text: string, job: Job): Promise<{ text: string; fixes?: string[] }> {
  const check = checks.get(extname(path).toLowerCase());
  const fault = await check?.(text, job.signal);
  if (!check || !fault) return { text };
  for (const candidate of repairCandidates(text)) if (!(await check(candidate.text, job.signal))) return candidate;
  throw new BerthError("SYNTAX_ERROR", `${path} would not parse, at line ${fault.line}: ${fault.message}`, {
    hint: "Nothing was written. Mend that line, or pass validate: false to write it as it is.",
    line: fault.line,
  });
}

const checks = new Map([
  [".py", checkPython],
  [".json", checkJson],
]);

async function checkJson(source: string): Promise<SyntaxFault | undefined> {
  const text = source.replace(/^\ufeff/, "");
  try {
    JSON.parse(text);
    return undefined;
  } catch {
    // It may yet be JSON with comments, which only the slower parser knows.
  }
  const { visit, printParseErrorCode } = await import("jsonc-parser");
  let fault: SyntaxFault | undefined;
  const onError = (code: ParseErrorCode, offset: number): void => {
    const message = printParseErrorCode(code).replace(/\B[A-Z]/g, " $&");
    fault = { line: lineAt(text, offset), message: message.toLowerCase() };
    throw new Error("the first fault is enough");
  };
  try {
    visit(text, { onError }, { allowTrailingComma: true, allowEmptyContent: true });
  } catch {
    // With no fault yet, it has run out of stack.
    fault ??= { line: 1, message: "nested too deeply" };
  }
  return fault;
}
