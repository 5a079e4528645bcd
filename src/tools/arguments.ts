import { z } from "zod";
import { BerthError } from "../wire/errors.ts";
import type { ToolSpec, Usage } from "./tool.ts";

type Arguments = Record<string, unknown>;

const WORDING: z.core.ParseContext<z.core.$ZodIssue> = {
  error: (issue) => (issue.input === undefined ? "it is missing" : undefined),
};

/**
 * Checks a call's arguments. Models fill in arguments that they do not mean with null, false or nothing, so those are
 * dropped. Any other that the call does not take is refused: `dry_run` on `delete` must never delete.
 */
export function parseArguments(tool: ToolSpec, given: Arguments): Arguments {
  const present = Object.entries(given).filter(([, value]) => value !== null && value !== undefined);
  const meant = present.filter(([, value]) => !isBlank(value));
  const usage = usageOf(tool, Object.fromEntries(meant));
  const takes = (key: string): boolean => usage.required.includes(key) || usage.optional.includes(key);
  const refuse = (fault: string, advice?: string): BerthError => {
    const names = [...usage.required, ...usage.optional.map((name) => `${name}?`)];
    return new BerthError("INVALID_ARGUMENT", `${usage.label} ${fault}.`, {
      hint: advice ?? `It takes: ${names.join(", ")}.`,
    });
  };

  const { schema, shape } = rulesOf(tool);
  // A blank stays only where it can be meant, as can an empty `content`, but not an empty `mode`.
  const kept = present.filter(
    ([key, value]) =>
      takes(key) && (!isBlank(value) || shape[key]?.safeParse(value).success || usage.required.includes(key)),
  );
  const parsed = schema.safeParse(Object.fromEntries(kept), WORDING);
  const [issue] = parsed.error?.issues ?? [];
  if (issue && issue.path[0] === "action") throw refuse(`got a wrong \`action\`: ${issue.message}`);

  const extra = meant.find(([key]) => !takes(key));
  if (extra) throw refuse(`does not take \`${extra[0].slice(0, 100)}\``, usage.instead?.get(extra[0]));
  const missing = usage.required.find((key) => !kept.some(([name]) => name === key));
  if (missing) throw refuse(`needs \`${missing}\``);
  if (!parsed.success) throw refuse(`got a wrong \`${issue?.path.join(".")}\`: ${issue?.message}`);
  return parsed.data;
}

function usageOf(tool: ToolSpec, args: Arguments): Usage {
  const { shape, always, others } = rulesOf(tool);
  const actionIsKnown = shape.action?.safeParse(args.action).success ?? true;
  const usage = actionIsKnown ? tool.usage?.(args) : undefined;
  if (!usage) return { label: tool.name, required: always, optional: others };
  return { ...usage, required: [...new Set([...always, ...usage.required])] };
}

/** What follows from a tool's schema. It is worked out at the tool's first call. */
interface Rules {
  schema: ToolSpec["schema"];
  shape: Record<string, z.ZodType>;
  /** The arguments that every use of the tool must have, and the rest. */
  always: string[];
  others: string[];
}

const rules = new WeakMap<ToolSpec, Rules>();

function rulesOf(tool: ToolSpec): Rules {
  const known = rules.get(tool);
  if (known) return known;
  const shape = tool.schema.shape as Rules["shape"];
  const names = Object.keys(shape);
  const always = names.filter((name) => shape[name]?.def.type !== "optional");
  const made = {
    schema: z.compile(tool.schema),
    shape,
    always,
    others: names.filter((name) => !always.includes(name)),
  };
  rules.set(tool, made);
  return made;
}

function isBlank(value: unknown): boolean {
  return value === false || value === "" || (typeof value === "object" && Object.keys(value as object).length === 0);
}
