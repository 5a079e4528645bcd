import { z } from "zod";

/** A guest's value, by its schema. A failed `parse` alone describes every fault, and for a long list that takes a gigabyte. */
export function checked<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  if (!z.validate(schema, value)) throw new Error("the sandbox sent a malformed message");
  return schema.parse(value);
}
