import pLimit from "p-limit";
import type { Profile } from "../config/schema.ts";
import { Egress, type FailedConnection } from "../network/egress.ts";
import { atMost } from "../wire/at-most.ts";
import { BerthError } from "../wire/errors.ts";
import type { Guest } from "../wire/guest.ts";
import { guestSettings, type Wanted } from "./containers.ts";
import { DiskLimit } from "./disk-limit.ts";
import type { GuestLink, LinkListener } from "./guest-link.ts";
import { sandboxNotFound } from "./names.ts";
import { checkReach, reachOf } from "./reach.ts";
import { madeWith, type SandboxRecord } from "./records.ts";
import type { SandboxServices } from "./services.ts";
import { StoredSandbox } from "./stored-sandbox.ts";

const GUEST_MS = 5000;
const RETRY_STOP_MS = 600_000;

/** A sandbox with its container, which starts when a call first needs it. */
export class Sandbox extends StoredSandbox {
  /** It has been given room among the running sandboxes. */
  admitted = false;
  readonly disk: DiskLimit = new DiskLimit(this, {
    link: () => this.link,
    measure: () => this.services.containers.runtime.diskUsed(this.id),
    neighbours: () => this.services.countRunning(),
  });
  onFailedConnection?: (failure: FailedConnection) => void;
  private link?: GuestLink;
  private egress?: Egress;
  /** The calls whose task's end is in the audit. */
  private readonly tasksRecorded = new Set<number>();
  private stopFailedAt = 0;
  /** Starts, stops and removals take turns. */
  private readonly inTurn = pLimit(1);

  /** `warm` is a container from the pool, which may still be starting. */
  constructor(
    record: SandboxRecord,
    services: SandboxServices,
    private warm?: Promise<GuestLink>,
  ) {
    super(record, services);
  }

  get connected(): boolean {
    return this.link !== undefined;
  }

  /** It counts against the limits on running sandboxes, as does one that the server is yet to adopt. */
  get takesRoom(): boolean {
    const { state, private: isPrivate } = this.record;
    return this.admitted || (this.services.isServer && state === "running" && !isPrivate);
  }

  /** Its profile, with what its container keeps from an earlier one. */
  get asMade(): Profile {
    return { ...this.profile, ...this.record.made_with };
  }

  /** For how long this gateway has been connected to it. */
  get connectedMs(): number {
    return this.link ? performance.now() - this.link.startedAt : 0;
  }

  /** It has no container of its own yet, but a call is on its way to one, or it holds one from the pool. */
  get aboutToStart(): boolean {
    return this.record.state === "new" && (this.inUse || this.warm !== undefined);
  }

  /** The guest, alive just now. Makes or starts the container if need be. Only within `use`. */
  async guest(): Promise<Guest> {
    if (this.record.state === "new" && !this.profile.ofTask)
      await this.services.containers.awaitImage(this.profile, this.profile.limits.wait * 1000);
    const { link } = this;
    if (link && !link.fresh) await link.ping().catch(() => {});
    const guest = link && !link.closed ? link : await this.transition(() => this.bringUp());
    await this.history?.follow(guest);
    return guest;
  }

  /** How many tasks run in it. Never starts it. */
  async tasks(): Promise<number> {
    if (!this.link) return 0;
    // One that is too busy to answer is not idle, and nobody should wait for it.
    return Number((await atMost(GUEST_MS, this.link.ping()))?.tasks ?? 1);
  }

  /** Only within `use`. */
  changeFolder(cwd: string): void {
    this.update({ cwd });
    this.link?.configure(guestSettings(this.asMade, cwd));
  }

  override takeNotices(): string[] {
    return [...super.takeNotices(), ...(this.egress?.takeNotices() ?? [])];
  }

  /** For when its profile's network has changed while it runs. */
  followNetwork(): void {
    this.egress?.cutForbidden();
    this.link?.configure(guestSettings(this.asMade, this.record.cwd));
  }

  /** Connects to a container that runs with no gateway, or learns that it has ended. Never starts it. */
  adopt(): Promise<void> {
    return this.transition(async () => {
      if (this.link || this.record.state !== "running") return;
      const halt = async (reason: string): Promise<void> => {
        if (Date.now() - this.stopFailedAt < RETRY_STOP_MS) this.admitted = true;
        else await this.halt(reason);
      };
      if (!this.hasProfile) return halt("its profile was removed");
      if (this.record.reach !== reachOf(this.profile)) return halt("its profile's mounts or network changed");
      await this.reconcile(halt);
      this.catchUp();
    });
  }

  /** Ends its processes and keeps its files. `unless` is asked at the last moment. */
  stop(reason: string, unless?: () => boolean): Promise<void> {
    return this.transition(async () => {
      if (this.record.state !== "running" || unless?.()) return;
      await this.settle();
      // The runtime copies the workspace out with an exec, which cannot start at the pid limit.
      if (this.services.containers.runtime.keeps === "workspace" && !unless?.())
        await atMost(GUEST_MS, this.link?.request("makeRoom", {}));
      if (!unless?.()) await this.halt(reason);
    });
  }

  /** Deletes its container. A `removed` sandbox can still be called; a `destroyed` one cannot. */
  remove(state: "removed" | "destroyed", reason: string, unless?: () => boolean): Promise<void> {
    return this.transition(async () => {
      if (this.record.state === "destroyed" || unless?.()) return;
      await this.settle();
      const warm = await this.takeWarm();
      warm?.close();
      this.disconnect(`The sandbox was ${state}`);
      if (warm || this.record.state !== "new") await this.services.containers.runtime.remove(this.id);
      this.become(state, reason, state === "destroyed" ? { conversations: [] } : {});
    });
  }

  /** Saves its files as the snapshot `id`. */
  snapshot(id: string): Promise<void> {
    return this.transition(async () => {
      const link = await this.bringUp();
      await this.history?.follow(link);
      const { containers, chargeTo } = this.services;
      await link.whileFrozen(() => containers.runtime.snapshot(this.id, id, chargeTo(this.record.tenant)));
      this.tellWhatIsKept();
    });
  }

  /** Lets go of it as this process ends. Its container runs on for a while, for the next gateway to adopt. */
  async close(): Promise<void> {
    if (this.record.ephemeral && this.link) await this.remove("removed", "its Berth process ended");
    else if (this.claim) await this.transition(async () => this.update({}));
    await this.history?.settle();
    if (this.link) this.log.leaveOpen(this.link.calls);
    this.disconnect("The gateway stopped");
    await this.releaseIfUnused();
  }

  private transition<T>(work: () => Promise<T>): Promise<T> {
    return this.use(() => this.inTurn(work));
  }

  /** Before its guest is killed. */
  private async settle(): Promise<void> {
    await this.link?.cutUploads();
    await this.history?.settle();
  }

  private async bringUp(): Promise<GuestLink> {
    if (this.record.state === "destroyed") throw sandboxNotFound(this.record.name ?? this.id);
    checkReach(this.record, this.profile);
    if (!this.link && ["running", "stopped"].includes(this.record.state))
      await this.reconcile((reason) => this.halt(reason));
    if (this.link) return this.link;

    const { state, reason } = this.record;
    if (state === "removed") {
      const rebuilds = await this.history?.markLost();
      // Its snapshot may have gone with it.
      this.update({ state: "new", snapshot: undefined });
      if (!rebuilds)
        throw new BerthError("SANDBOX_LOST", `The sandbox's files and variables are gone: ${reason}.`, {
          hint: "The next call starts it afresh, under the same id.",
        });
    }
    try {
      await this.services.admit(this);
      const link = this.record.state === "new" ? await this.create() : await this.resume();
      this.link = link;
      // A workspace has been copied out of its snapshot, while a whole file system goes on resting on it.
      const snapshot = this.services.containers.runtime.keeps === "files" ? this.record.snapshot : undefined;
      const container = { reach: reachOf(this.profile), made_with: madeWith(this.asMade), snapshot };
      this.become("running", undefined, { boot: link.boot, private: this.isPrivate, ...container });
      return link;
    } finally {
      this.admitted = this.connected;
    }
  }

  private async create(): Promise<GuestLink> {
    const { containers } = this.services;
    const warm = await this.takeWarm();
    if (warm && !warm.closed) {
      warm.handTo(this.listener);
      return warm;
    }
    if (warm) await containers.runtime.remove(this.id);
    const link = this.newLink();
    await containers.create(this.spec, link);
    if (this.record.snapshot) this.tellWhatIsKept();
    return link;
  }

  private async resume(): Promise<GuestLink> {
    const link = this.newLink();
    // Before the start, so that if this is cut off, upkeep looks for the container and adopts it.
    this.update({ state: "running" });
    await this.services.containers.resume(this.spec, link);
    const kept = this.services.containers.runtime.keeps === "files" ? "files are" : "workspace is";
    this.notify(
      `The sandbox was stopped (${this.record.reason}) and has started again. Its ${kept} kept; its variables and processes are gone.`,
    );
    this.tellWhatIsKept();
    return link;
  }

  private get spec(): Wanted {
    const { id, tenant, snapshot, ephemeral = false } = this.record;
    const instance = ephemeral ? this.services.processInstance : this.services.folder.instance;
    return { id, tenant, snapshot, ephemeral, instance, profile: this.profile };
  }

  private get isPrivate(): true | undefined {
    return !this.services.isServer || undefined;
  }

  private tellWhatIsKept(): void {
    if (!this.hasProfile || this.services.containers.runtime.keeps === "files") return;
    this.notify(
      `On this server a stop, a snapshot or a fork carries only ${this.profile.workspace}: not /tmp, the home folder or packages installed there.`,
    );
  }

  /** Brings the record in line with the container, and connects to it if it runs. One that does not answer is for `halt`. */
  private async reconcile(halt: (reason: string) => Promise<void>): Promise<void> {
    const { containers } = this.services;
    const found = await containers.runtime.state(this.id);
    if (found === "missing") return this.become("removed", "its container was removed from outside");
    if (found === "stopped") {
      if (this.record.state === "running") this.become("stopped", "it had no gateway, or was stopped from outside");
      return;
    }
    try {
      this.link = await containers.attach(() => this.newLink());
    } catch (error) {
      return halt((error as Error).message);
    }
    this.admitted = true;
    this.disk.meter.watch();
    if (this.record.private !== this.isPrivate) this.update({ private: this.isPrivate });
    this.note("sandbox.adopted");
    if (this.link.boot !== this.record.boot) this.listener.replaced();
  }

  /** Has the history learn what changed while it had no guest. If that fails, the next call tries again. */
  private catchUp(): void {
    if (this.link) this.history?.follow(this.link).catch(() => {});
  }

  private async halt(reason: string): Promise<void> {
    this.disconnect("The sandbox was stopped");
    // A stop can be refused, so it counts as running until it has stopped.
    this.admitted = true;
    await this.services.containers.runtime.stop(this.id, this.services.chargeTo(this.record.tenant)).catch((error) => {
      // A try can cost a copy of the whole workspace, so it must grow idle again before the next.
      this.usedAt = this.stopFailedAt = Date.now();
      throw error;
    });
    this.become(this.record.ephemeral ? "removed" : "stopped", reason);
    this.tellWhatIsKept();
  }

  private become(state: SandboxRecord["state"], reason?: string, change: Partial<SandboxRecord> = {}): void {
    this.admitted = state === "running";
    const { runtime } = this.services.containers;
    const archived = state === "stopped" ? runtime.archived(this.id) : undefined;
    const made_with = state === "stopped" && runtime.keeps === "files" ? this.record.made_with : undefined;
    this.update({ state, reason, archived, made_with, ...change });
    this.note(`sandbox.${state === "running" ? "started" : state}`, { reason });
  }

  private readonly listener: LinkListener = {
    lateResult: (call, result) => this.safely(() => this.log.callFinished(call, "sandbox", { result })),
    taskEnded: (call, result) => {
      this.usedAt = Date.now();
      // A call begins one task at most. A guest tells of its end again after a dropped connection, or to fill the audit.
      if (call < 1 || call > (this.claim?.log.calls ?? 0) || this.tasksRecorded.has(call)) return;
      this.tasksRecorded.add(call);
      this.note("task.finished", { call, result }, "sandbox");
    },
    stream: ({ kind, params }, stream) => {
      if (kind !== "egress") return void stream.destroy();
      this.egress ??= new Egress({
        outside: this.services.outside,
        rules: () => this.profile,
        record: (type, entry) => this.note(type, entry, "sandbox"),
        failed: (failure) => this.onFailedConnection?.(failure),
      });
      this.egress.accept(params, stream);
    },
    replaced: () => {
      this.notify(
        "The sandbox's guest process was killed and has been replaced. Its files are kept; its variables, shells and tasks are gone.",
      );
      this.safely(() => this.update({ state: "running", boot: this.link?.boot }));
      this.note("sandbox.guest_replaced");
      this.catchUp();
    },
    lost: (stuck) => {
      this.disconnect();
      const settled = stuck ? this.stop("it stopped answering") : this.adopt();
      settled.catch((err) => this.services.logger.warn({ err, sandbox: this.id }, "lost the connection to a sandbox"));
    },
  };

  private newLink(): GuestLink {
    return this.services.containers.link(this.id, this.asMade, this.listener, this.record.cwd);
  }

  private async takeWarm(): Promise<GuestLink | undefined> {
    const { warm } = this;
    this.warm = undefined;
    return warm?.catch(() => undefined);
  }

  private disconnect(cause?: string): void {
    this.egress?.cut();
    this.link?.close(cause);
    this.link = undefined;
    this.admitted = false;
  }
}
