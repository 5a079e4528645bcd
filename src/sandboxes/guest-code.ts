import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Profile } from "../config/schema.ts";
import { GUEST_VARIABLES, KIT } from "../wire/layout.ts";

/** The guest's bundle. It is sent with each connection, so an old image never meets a new gateway. */
export interface GuestCode {
  bytes: Buffer;
  build: string;
}

export function loadGuestCode(): GuestCode {
  const bytes = readFileSync(new URL("guest.cjs", import.meta.url));
  return { bytes, build: createHash("sha256").update(bytes).digest("hex").slice(0, 16) };
}

/** Runs the code, which it must be sent first. That becomes the guest, or a relay to the guest that is there. */
export function guestCommand(profile: Profile, { bytes, build }: GuestCode): string[] {
  // Reads just the code from stdin, and leaves the rest to it.
  const loader =
    `{const b=Buffer.alloc(${bytes.length});` +
    "for(let n=0;n<b.length;)n+=fs.readSync(0,b,n,b.length-n)||process.exit(1);" +
    "vm.compileFunction(b.toString(),['require'],{filename:'guest'})(require)}";
  // Process 1 reaps only once a second, in which time quick orphans can use up the pid limit.
  // Under another OCI runtime that must do: tini gives up where there are no subreapers, as in older gVisor.
  const reaper = profile.oci_runtime ? [] : [`${KIT}/bin/tini`, "-s", "--"];
  const own = Object.entries(GUEST_VARIABLES).map(([name, value]) => `BERTH_${name}=\${${name}} ${name}=${value}`);
  const env = [`${KIT}/bin/env`, "-S", own.join(" ")];
  return [...env, ...reaper, `${KIT}/bin/guest`, loader, build];
}
