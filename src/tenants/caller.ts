import { BerthError } from "../wire/errors.ts";

export const roles = ["user", "auditor", "admin"] as const;

/** Who makes a call. */
export interface Caller {
  /** What the audit names as the actor. Never the token itself. */
  id: string;
  tenant: string;
  role: (typeof roles)[number];
  /** The name or id of the only sandbox that this caller may reach. */
  sandbox?: string;
  /** An id resolves in any tenant. Never so through MCP, where a model chooses the ids. */
  allTenants?: boolean;
  /** When its token expires, in milliseconds since 1970. */
  until?: number;
  /** For how many milliseconds after that its open requests may go on. */
  grace?: number;
}

export const admin: Caller = { id: "admin", tenant: "default", role: "admin", allTenants: true };

export function mayReach(
  caller: Caller,
  { id, tenant, name }: { id?: string; tenant: string; name?: string },
): boolean {
  return (
    (tenant === caller.tenant || caller.allTenants === true) &&
    (caller.sandbox === undefined || [name, id].includes(caller.sandbox))
  );
}

/** Throws for an auditor, who may do nothing but read the record. */
export function checkMayWork({ role }: Caller): void {
  if (role !== "auditor") return;
  throw new BerthError("DENIED", "This token is an auditor's, and can only list sandboxes and read their history.", {
    hint: "Use a token with the role `user` to work in a sandbox.",
    rule: "role",
  });
}

export function checkAdmin({ role }: Caller): void {
  if (role !== "admin") throw new BerthError("DENIED", "This is for admins only.", { rule: "role" });
}
