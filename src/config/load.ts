import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Document, isMap, isNode, isPair, isScalar, LineCounter, parseDocument, visit } from "yaml";
import type { z } from "zod";
import { BerthError } from "../wire/errors.ts";
import type { Environment } from "./environment.ts";
import { resolveProfiles } from "./profiles.ts";
import { type Config, type ConfigFile, configFile } from "./schema.ts";

export function loadConfig(environment: Environment): Config {
  const path = configPath(environment);
  if (environment.configFile && !existsSync(path)) {
    throw new BerthError("NOT_FOUND", `BERTH_CONFIG names ${path}, which does not exist.`);
  }
  const file = parseConfig(existsSync(path) ? readFileSync(path, "utf8") : "", path);
  return { ...file, profiles: resolveProfiles(file.profiles, environment) };
}

/** Never in the current folder, which an agent may be able to write to. */
export function configPath({ configFile, dataDir }: Environment): string {
  return configFile ?? join(dataDir, "berth.yaml");
}

function parseConfig(saved: string, path: string): ConfigFile {
  const text = saved.replace(/\r\n?/g, "\n");
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const refuse = (faults: { offset: number; reason: string }[]): BerthError =>
    new BerthError(
      "INVALID_ARGUMENT",
      faults.map(({ offset, reason }) => `${path}, line ${lineCounter.linePos(offset).line}: ${reason}`).join("\n"),
    );

  if (text.includes("\0")) throw refuse([{ offset: 0, reason: "this file is UTF-16: save it as UTF-8" }]);
  // YAML takes a no-break space for a letter, so one that stands for a space can move a key with no error.
  const pasted = /^ *(?:[\w"*.-]+:|-)? *\u00a0|^```/m.exec(text);
  if (pasted) {
    const what = pasted[0] === "```" ? "a Markdown fence: delete the line" : "a no-break space: type a plain one";
    throw refuse([{ offset: pasted.index, reason: `this is ${what}` }]);
  }
  const [broken] = document.errors;
  if (broken) {
    const key = broken.code === "DUPLICATE_KEY" && /^[^:\n]*/.exec(text.slice(broken.pos[0]))?.[0];
    throw refuse([
      { offset: broken.pos[0], reason: key ? `${broken.message}, and ${key} is given twice` : broken.message },
    ]);
  }
  keepAsWritten(document);
  visit(document, {
    Alias(_, alias) {
      if (alias.resolve(document)) return;
      const reason = `*${alias.source} refers to no &${alias.source} above it. If it is text, put it in quotes`;
      throw refuse([{ offset: alias.range?.[0] ?? 0, reason }]);
    },
  });
  const parsed = configFile.safeParse(document.toJS() ?? {}, { error: reword });
  if (parsed.success) return parsed.data;
  throw refuse(
    parsed.error.issues.flatMap(explain).map(({ keys, reason }) => ({
      offset: offsetOf(document, keys),
      reason: keys.length > 0 ? `${keys.join(".")}: ${reason}` : reason,
    })),
  );
}

/** Names, lists and variables hold text. As numbers, a version's 3.10 would become 3.1, and a claim's 007 be 7. */
function keepAsWritten(document: Document): void {
  visit(document, {
    Scalar(place, scalar, parents) {
      const [_section, _name, ...keys] = parents.filter(isPair).map(({ key }) => String(key));
      const isText = place !== "value" || keys.at(-2) === "env";
      if (isText && ["number", "boolean"].includes(typeof scalar.value)) scalar.value = scalar.source;
    },
  });
}

function reword({ code, input, expected }: z.core.$ZodRawIssue): string | undefined {
  if (input === null) return "it has no value: give it one, or delete the line";
  if (code !== "invalid_type" || typeof input !== "string") return undefined;
  if (expected === "boolean") return `expected true or false with no quotes, not ${JSON.stringify(input)}`;
  return expected === "number" ? `expected a number with no quotes, not ${JSON.stringify(input)}` : undefined;
}

function explain(issue: z.core.$ZodIssue): { keys: PropertyKey[]; reason: string }[] {
  if (issue.code === "unrecognized_keys")
    return issue.keys.map((key) => ({ keys: [...issue.path, key], reason: "unknown key" }));
  return [{ keys: issue.path, reason: (issue.code === "invalid_key" && issue.issues[0]?.message) || issue.message }];
}

/** Where the key at `keys` is written or, if it is missing, the nearest thing that holds it. */
function offsetOf(document: Document, keys: PropertyKey[]): number {
  if (keys.length === 0) return 0;
  const parent = document.getIn(keys.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === keys.at(-1))?.key
    : document.getIn(keys, true);
  return (isNode(node) ? node.range?.[0] : undefined) ?? offsetOf(document, keys.slice(0, -1));
}
