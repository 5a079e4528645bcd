import type { Duplex } from "node:stream";
import { setTimeout } from "node:timers/promises";
import pLimit from "p-limit";
import type { Config, Profile } from "../config/schema.ts";
import { tunnelSettings } from "../network/ports.ts";
import type { ContainerSpec, Runtime } from "../runtime/runtime.ts";
import { atMost } from "../wire/at-most.ts";
import { BerthError } from "../wire/errors.ts";
import type { GuestSettings } from "../wire/settings.ts";
import { guestCommand, loadGuestCode } from "./guest-code.ts";
import { GuestLink, type LinkListener } from "./guest-link.ts";
import { Patience } from "./patience.ts";
import type { StartQueue } from "./start-queue.ts";

export type Wanted = Omit<ContainerSpec, "orphanSeconds">;

const READY_MS = 1000;
/** An engine that failed to make a container may be stuck. What it leaves is removed with the other strays. */
const REMOVE_MS = 10_000;

/** Brings up containers and the guests in them. */
export class Containers {
  private readonly code = loadGuestCode();
  /** Apart from the starts: a sandbox that waited behind slow ones would stop itself. */
  private readonly attaching = pLimit(8);
  private readonly patience = new Patience();
  private readonly failures = new Map<Profile, string>();
  private readonly heartbeat: number;
  private readonly orphanSeconds: number;

  constructor(
    readonly runtime: Runtime,
    config: Config,
    readonly queue: StartQueue,
  ) {
    this.heartbeat = Math.min(10, config.orphan_timeout / 4);
    this.orphanSeconds = config.orphan_timeout + this.heartbeat;
  }

  /** Throws the reason if a container of this profile could not be made at once. */
  async checkReady(profile: Profile): Promise<void> {
    await this.awaitImage(profile, READY_MS);
    const reason = this.failures.get(profile);
    if (reason) throw new BerthError("UNAVAILABLE", reason);
  }

  /** A first build outlasts a client's patience, so this gives up after `ms` and says why. The build goes on. */
  async awaitImage(profile: Profile, ms: number): Promise<void> {
    const isLate = await Promise.race([this.runtime.prepare(profile), setTimeout(ms, true, { ref: false })]);
    if (!isLate) return;
    throw new BerthError("UNAVAILABLE", `The image ${profile.image} is being built or pulled.`, {
      hint: "That happens once, and takes a few minutes. Nothing has run: send the same call again.",
    });
  }

  /** Makes a container, and leaves none behind if its guest does not start. */
  async create(spec: Wanted, link: GuestLink): Promise<void> {
    await this.runtime.prepare(spec.profile);
    await this.queue.run(spec.tenant, async () => {
      try {
        // A trial's container is short-lived, so an exec is much of its cost.
        const first = spec.profile.ofTask ? guestCommand(spec.profile, this.code) : undefined;
        const started = await this.runtime.create({ ...spec, first, orphanSeconds: this.orphanSeconds });
        await link.start(started && this.withCode(started));
        this.failures.delete(spec.profile);
      } catch (error) {
        // The pool keeps trying, and so clears this once the cause is gone.
        if (spec.tenant === "") this.failures.set(spec.profile, (error as Error).message);
        await atMost(REMOVE_MS, this.runtime.remove(spec.id));
        throw error;
      }
    });
  }

  resume(spec: Wanted, link: GuestLink): Promise<void> {
    return this.queue.run(spec.tenant, async () => {
      await this.runtime.start({ ...spec, orphanSeconds: this.orphanSeconds });
      await link.start();
    });
  }

  /** Connects to a container that runs. Giving up costs the sandbox its processes, so one failure is not enough. */
  attach(newLink: () => GuestLink): Promise<GuestLink> {
    const attempt = (): Promise<GuestLink> =>
      this.attaching(async () => {
        const link = newLink();
        await link.start();
        return link;
      });
    return attempt().catch(attempt).catch(attempt);
  }

  /** A link that is not yet started. */
  link(id: string, profile: Profile, listener?: LinkListener, cwd?: string): GuestLink {
    const link = new GuestLink({
      connect: async () => this.withCode(await this.runtime.exec(id, guestCommand(profile, this.code))),
      settings: guestSettings(profile, cwd),
      build: this.code.build,
      heartbeatMs: this.heartbeat * 1000,
      patience: this.patience,
    });
    link.listener = listener;
    return link;
  }

  private withCode(connection: Duplex): Duplex {
    connection.write(this.code.bytes);
    return connection;
  }
}

export function guestSettings(profile: Profile, cwd = profile.workspace): GuestSettings {
  const { workspace, limits, memory, pids, policy } = profile;
  const { tunnel, env } = tunnelSettings(profile);
  return { workspace, cwd, env: { ...env, ...profile.env }, tunnel, policy, limits: { ...limits, memory, pids } };
}
