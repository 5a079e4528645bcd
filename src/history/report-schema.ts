import { z } from "zod";
import { MAX_FILE, type Reported, type UnkeptReason, unkeptReasons } from "../wire/changes.ts";

const text = z.string().min(1).max(4096);

/** No NUL, and no part that is empty, `.` or `..`: such a path cannot lead out of where it starts. */
export const storedPath = text.refine((path) => path === "." || !/\0|\/$|\/\/|(^|\/)\.\.?(\/|$)/.test(path));

const mode = z.int().min(0).max(0o7777);
const stamp = z.string().max(200).optional();
const call = z.int().min(0);

const entry = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("file"),
    mode,
    size: z.int().min(0).max(MAX_FILE),
    sha256: z.string().regex(/^[0-9a-f]{64}$/),
    stamp,
  }),
  z.object({ type: z.literal("folder"), mode }),
  z.object({ type: z.literal("link"), target: text.refine((target) => !target.includes("\0")) }),
  z.object({ type: z.literal("unkept"), reason: z.enum(Object.keys(unkeptReasons) as UnkeptReason[]), stamp }),
]);

/** What a guest may say of a path. */
export const reported = z.compile(
  z.object({
    path: storedPath,
    entry: entry.optional(),
    extends: z.literal(true).optional(),
    cause: z.enum(["call", "outside", "found"]),
    call: call.optional(),
    overlaps: z.array(call).max(32).optional(),
    after: call,
  }),
) satisfies z.ZodType<Reported>;
