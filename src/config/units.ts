import { z } from "zod";

/** `2g`, `2G`, `2 GB` and `2GiB` are all 2 × 1024³ bytes. */
export const size = quantity(
  { "b?": 1, "k(i?b?)": 2 ** 10, "m(i?b?)": 2 ** 20, "g(i?b?)": 2 ** 30, "t(i?b?)": 2 ** 40 },
  "a size such as 512m or 2g",
).transform(Math.round);

/** In seconds, as is a bare number. */
export const duration = quantity(
  { ms: 0.001, "(s|secs?|seconds?)?": 1, "m|mins?|minutes?": 60, "h|hours?": 3600, "d|days?": 86_400 },
  "a time such as 30s, 10m, 24h or 7d",
);

function quantity(units: Record<string, number>, expected: string): z.ZodType<number, unknown> {
  return z.unknown().transform((input, context) => {
    const [, amount, unit = ""] = /^\s*(\d+(?:\.\d+)?)\s*([a-z]*)\s*$/i.exec(String(input)) ?? [];
    const factor = Object.entries(units).find(([names]) => new RegExp(`^(${names})$`, "i").test(unit))?.[1];
    if (factor && Number(amount) > 0) return Number(amount) * factor;
    context.addIssue({ code: "custom", message: `expected ${expected}, not ${JSON.stringify(input)}` });
    return z.NEVER;
  });
}
