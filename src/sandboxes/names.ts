import { name as nameSchema } from "../config/schema.ts";
import { BerthError } from "../wire/errors.ts";
import { isSandboxId } from "./records.ts";

export function checkName(name: string): void {
  const fault =
    name === "new" || isSandboxId(name)
      ? "it would be taken for an id"
      : nameSchema.safeParse(name).error?.issues[0]?.message;
  if (fault)
    throw new BerthError("INVALID_ARGUMENT", `${JSON.stringify(name.slice(0, 100))} cannot name a sandbox: ${fault}.`);
}

export function nameTaken(name?: string): BerthError {
  return new BerthError("EXISTS", `There is a sandbox named ${name} already.`, {
    hint: `Pass sandbox: "${name}" to use it, or choose another name.`,
  });
}

export function sandboxNotFound(reference: string): BerthError {
  return new BerthError("SANDBOX_NOT_FOUND", `There is no sandbox ${JSON.stringify(reference.slice(0, 100))}.`, {
    hint: 'Pass sandbox: "new" to make one, or list them with the sandbox tool.',
  });
}
