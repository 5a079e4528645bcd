import { randomBytes } from "node:crypto";
import { sign, unsign } from "../data/signing.ts";

const MAX_ENDED = 10_000;
const MAX_CHECKED = 1000;

/** Session ids are signed and bound to a tenant. They are not stored: they cost nothing, and outlive a restart. */
export class Sessions {
  private readonly ended = new Set<string>();
  /** The tenants of the sessions in use, which spares each call a check of the signature. */
  private readonly checked = new Map<string, string>();

  constructor(private readonly secret: string) {}

  begin(tenant: string): string {
    return sign(this.secret, `session ${tenant}`, randomBytes(16).toString("base64url"));
  }

  isLive(tenant: string, session: string): boolean {
    if (this.ended.has(session)) return false;
    if (this.checked.get(session) === tenant) return true;
    if (unsign(this.secret, `session ${tenant}`, session) === undefined) return false;
    if (this.checked.size >= MAX_CHECKED) this.checked.clear();
    this.checked.set(session, tenant);
    return true;
  }

  end(session: string): void {
    this.ended.add(session);
    for (const oldest of this.ended) {
      if (this.ended.size <= MAX_ENDED) break;
      this.ended.delete(oldest);
    }
  }
}
