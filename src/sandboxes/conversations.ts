import { hash } from "node:crypto";
import type { Sandbox } from "./sandbox.ts";

/** Some clients open a session for each call. A sandbox remembers the first that it belonged to, and the latest. */
const MAX_PER_SANDBOX = 500;

/** What stands for a conversation in records, so that they hold no session id. */
export function conversationKey(tenant: string, conversation: string): string {
  return hash("sha256", `${tenant}\0${conversation}`, "base64url").slice(0, 22);
}

/** Which sandbox is each conversation's own. A conversation with none is not stored at all. */
export class Conversations {
  private readonly owned = new Map<string, Sandbox>();

  constructor(sandboxes: Sandbox[]) {
    for (const sandbox of sandboxes) for (const key of sandbox.record.conversations) this.owned.set(key, sandbox);
  }

  sandboxOf(key: string): Sandbox | undefined {
    const sandbox = this.owned.get(key);
    return sandbox?.record.state === "destroyed" ? undefined : sandbox;
  }

  /** Makes `sandbox` the conversation's own, unless it has one. That holds at once, before it is stored. */
  async bind(key: string, sandbox: Sandbox): Promise<void> {
    if (this.sandboxOf(key)) return;
    this.owned.set(key, sandbox);
    await sandbox.use(() => {
      const conversations = [...sandbox.record.conversations, key];
      if (conversations.length > MAX_PER_SANDBOX) for (const old of conversations.splice(1, 1)) this.owned.delete(old);
      sandbox.update({ conversations, abandoned: undefined });
    });
  }

  async end(key: string): Promise<void> {
    const sandbox = this.sandboxOf(key);
    this.owned.delete(key);
    await sandbox?.use(() => {
      const conversations = sandbox.record.conversations.filter((other) => other !== key);
      sandbox.update({ conversations, abandoned: conversations.length === 0 });
    });
  }

  forgetDestroyed(): void {
    for (const key of this.owned.keys()) if (!this.sandboxOf(key)) this.owned.delete(key);
  }
}
