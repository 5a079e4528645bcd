import { randomBytes } from "node:crypto";
import type { Duplex } from "node:stream";
import { atMost } from "../wire/at-most.ts";
import { Channel } from "../wire/channel.ts";
import { checked } from "../wire/checked.ts";
import { BerthError } from "../wire/errors.ts";
import type { Guest, RequestOptions } from "../wire/guest.ts";
import { type FromGuest, fromGuest, type StreamHeader, streamHeader, type ToGuest } from "../wire/messages.ts";
import type { ToolOutput } from "../wire/output.ts";
import type { GuestSettings } from "../wire/settings.ts";
import type { Stream } from "../wire/stream.ts";
import type { Patience } from "./patience.ts";

export interface LinkOptions {
  connect(): Promise<Duplex>;
  settings: GuestSettings;
  /** The hash of the code that the guest must run. */
  build: string;
  heartbeatMs: number;
  patience: Patience;
}

export interface LinkListener {
  /** A result whose request came from an earlier gateway. */
  lateResult(call: number, output: ToolOutput): void;
  taskEnded(call: number, output: ToolOutput): void;
  /** The guest opened a stream. */
  stream(header: StreamHeader, stream: Stream): void;
  /** The guest died, and a new one answers. */
  replaced(): void;
  /** The link is closed. If `stuck`, the container runs, but no guest in it answers. */
  lost(stuck: boolean): void;
}

interface Pending {
  request: ToGuest & { type: "request" };
  options: RequestOptions;
  resolve(output: ToolOutput): void;
  reject(error: Error): void;
  cancel(): void;
}

const PING_MS = 5000;
const WELCOME_MS = 10_000;
const ACK_MS = 200;
/** After this much silence a guest is pinged before it gets a call, so that no call is sent to a dead one. */
const FRESH_MS = 250;
/** A connection that drops this often in a row, with no time between, is not coming back. */
const MAX_DROPS = 4;
/** Nor is one that drops, or is dropped for its silence, this often while one ping waits. */
const MAX_DROPS_IN_PING = 2;
/** How long a guest has to answer a call that was cancelled. */
const CANCEL_MS = 30_000;

/** The gateway's end of the way to a guest. It reconnects by itself, and its requests carry on when it does. */
export class GuestLink implements Guest {
  listener?: LinkListener;
  /** Tells one guest process from the next. */
  boot?: string;
  closed = false;
  startedAt = 0;
  /** How far the free room on its disk has moved, up and down, by the guest's own account. */
  diskChurn = 0;
  private diskFree?: number;
  private channel?: Channel;
  private readonly pending = new Map<string, Pending>();
  private readonly uploads = new Set<Stream>();
  private readonly prefix = randomBytes(6).toString("base64url");
  private count = 0;
  private acks: string[] = [];
  private ackTimer?: NodeJS.Timeout;
  private heartbeat?: NodeJS.Timeout;
  private pinging?: Promise<ToolOutput>;
  private heardAt = 0;
  private welcomedAt = 0;
  private drops = { quick: 0, inPing: 0 };
  private frozen = 0;

  constructor(private readonly options: LinkOptions) {}

  /** Connects for the first time, unless there is a `connection` already. */
  async start(connection?: Duplex): Promise<void> {
    try {
      await this.greet(connection ?? (await this.options.connect()));
    } catch (error) {
      this.close();
      throw error;
    }
    this.startedAt = performance.now();
    const beat = (): void => void this.ping().catch(() => {});
    this.heartbeat = setInterval(beat, this.options.heartbeatMs).unref();
    beat();
  }

  /** Whether the guest was heard from just now. */
  get fresh(): boolean {
    return this.channel !== undefined && performance.now() - this.heardAt < FRESH_MS;
  }

  /** The calls that the guest has not yet answered. */
  get calls(): number[] {
    return [...this.pending.values()].flatMap(({ options }) => options.call ?? []);
  }

  /** Takes over a link from the pool. Nothing has run there that could have harmed its guest, so it needs no ping. */
  handTo(listener: LinkListener): void {
    this.listener = listener;
    this.heardAt = performance.now();
  }

  /** Answers with the guest's state. A guest that stays silent gets a new connection, and is then given up on. */
  ping(): Promise<ToolOutput> {
    this.pinging ??= (async () => {
      const { patience } = this.options;
      const began = performance.now();
      const timer = setInterval(() => {
        if (this.frozen === 0 && patience.hasRunOut(this.heardAt, PING_MS)) this.channel?.close();
      }, PING_MS).unref();
      try {
        const output = await this.request("ping", {});
        patience.answered(this, began);
        return output;
      } finally {
        clearInterval(timer);
        this.drops.inPing = 0;
        this.pinging = undefined;
      }
    })();
    return this.pinging;
  }

  request(method: string, params: unknown, options: RequestOptions = {}): Promise<ToolOutput> {
    const { call, changesFiles, signal, progress } = options;
    const id = `${this.prefix}${++this.count}`;
    const cancel = (): void => {
      this.send({ type: "cancel", id });
      setTimeout(() => this.take(id)?.reject(interrupted("The gateway gave up on the sandbox")), CANCEL_MS).unref();
    };
    return new Promise<ToolOutput>((resolve, reject) => {
      if (this.closed) throw interrupted("The sandbox stopped");
      if (signal?.aborted) throw new BerthError("UNAVAILABLE", "The call was cancelled before it ran.");
      const request = { type: "request", id, method, params, call, changesFiles, progress: progress && true } as const;
      this.send({ acks: this.acks.splice(0), ...request });
      this.pending.set(id, { request, options, resolve, reject, cancel });
      signal?.addEventListener("abort", cancel);
    });
  }

  open(kind: string, params: unknown, { unhurried = false } = {}): Stream {
    if (!this.channel) throw interrupted("The connection to the sandbox dropped");
    const stream = this.channel.open(
      { kind, params } satisfies StreamHeader,
      () => unhurried && this.pending.size === 0,
    );
    if (kind === "upload") this.uploads.add(stream.once("close", () => this.uploads.delete(stream)));
    return stream;
  }

  /** For when the guest is about to be killed, and could not then remove what it has of them. */
  async cutUploads(): Promise<void> {
    if (this.uploads.size === 0) return;
    for (const stream of this.uploads) stream.destroy(interrupted("The sandbox was stopped"));
    await atMost(PING_MS, this.ping());
  }

  configure(settings: GuestSettings): void {
    this.options.settings = settings;
    this.send({ type: "hello", settings });
  }

  /** Runs `work`, during which the container is paused and its guest cannot answer. */
  async whileFrozen(work: () => Promise<void>): Promise<void> {
    this.frozen++;
    try {
      await work();
    } finally {
      this.heardAt = performance.now();
      this.frozen--;
    }
  }

  /** Leaves the guest running. Requests that wait fail with `cause`. */
  close(cause = "The sandbox stopped"): void {
    this.closed = true;
    clearInterval(this.heartbeat);
    this.flushAcks();
    this.channel?.close();
    for (const id of this.pending.keys()) this.take(id)?.reject(interrupted(cause));
  }

  private greet(connection: Duplex): Promise<void> {
    return new Promise((resolve, reject) => {
      const { patience } = this.options;
      const began = performance.now();
      const timer = setInterval(() => {
        const seconds = Math.round((performance.now() - began) / 1000);
        if (patience.hasRunOut(began, WELCOME_MS)) channel.close(new Error(`no answer in ${seconds} s`));
      }, 1000);
      const channel: Channel = new Channel(connection, "gateway", {
        message: (unchecked) => {
          const message = checked(fromGuest, unchecked);
          // What nobody asked for is no sign of life.
          if (message.type === "welcome" ? this.channel !== channel : this.pending.has(message.id))
            this.heardAt = performance.now();
          if (message.type === "progress") this.pending.get(message.id)?.options.progress?.(message.text);
          else if (message.type === "task")
            this.keep(message.id, () => this.listener?.taskEnded(message.call, message.output));
          else if (message.type === "result") this.keep(message.id, () => this.settle(message));
          else if (this.channel !== channel) {
            if (this.closed) throw new Error("the sandbox stopped");
            if (message.build !== this.options.build) throw new Error("it belongs to another version of Berth");
            clearInterval(timer);
            patience.answered(this, began);
            this.welcome(channel, message.boot);
            resolve();
          }
        },
        stream: (header, stream) => {
          if (this.listener) this.listener.stream(streamHeader.parse(header), stream);
          else stream.destroy();
        },
        closed: (reason) => {
          clearInterval(timer);
          reject(new BerthError("UNAVAILABLE", `The sandbox's guest did not start: ${reason.message}`));
          if (this.channel === channel) void this.reconnect();
        },
      });
      channel.send({ type: "hello", settings: this.options.settings } satisfies ToGuest);
    });
  }

  private welcome(channel: Channel, boot: string): void {
    const replaced = this.boot !== undefined && this.boot !== boot;
    this.boot = boot;
    this.welcomedAt = performance.now();
    this.channel = channel;
    if (replaced) this.listener?.replaced();
    for (const [id, { request, options }] of this.pending) {
      // A new guest cannot know whether the old one ran a request, so only a ping is sent to it again.
      if (replaced && request.method !== "ping") this.take(id)?.reject(interrupted("The sandbox's guest was killed"));
      else this.resend(request);
      if (options.signal?.aborted) this.send({ type: "cancel", id });
    }
  }

  /** A request that was made while there was no channel may turn out too large for one. */
  private resend(request: Pending["request"]): void {
    try {
      this.send(request);
    } catch (error) {
      this.take(request.id)?.reject(error as Error);
    }
  }

  private async reconnect(): Promise<void> {
    this.channel = undefined;
    if (this.closed) return;
    const { drops } = this;
    drops.quick = performance.now() - this.welcomedAt < 2000 ? drops.quick + 1 : 1;
    if (this.pinging) drops.inPing++;
    let connection: Duplex | undefined;
    try {
      connection = await this.options.connect();
      if (drops.quick > MAX_DROPS || drops.inPing > MAX_DROPS_IN_PING) throw new Error("the connection keeps dropping");
      await this.greet(connection);
    } catch {
      connection?.destroy();
      if (this.closed) return;
      this.close(connection ? "The sandbox stopped answering" : "The sandbox's container or its engine stopped");
      this.listener?.lost(connection !== undefined);
    }
  }

  private settle({ id, call, output, free }: FromGuest & { type: "result" }): void {
    this.diskChurn += Math.abs(free - (this.diskFree ?? free));
    this.diskFree = free;
    const pending = this.take(id);
    if (pending) pending.resolve(output);
    else if (call !== undefined && !id.startsWith(this.prefix)) this.listener?.lateResult(call, output);
  }

  /** Takes in a message that the guest keeps until we ack it. */
  private keep(id: string, take: () => void): void {
    take();
    if (this.acks.push(id) > 1000) this.flushAcks();
    this.ackTimer ??= setTimeout(() => this.flushAcks(), ACK_MS).unref();
  }

  private flushAcks(): void {
    clearTimeout(this.ackTimer);
    this.ackTimer = undefined;
    if (this.acks.length > 0) this.send({ type: "ack", acks: this.acks.splice(0) });
  }

  private take(id: string): Pending | undefined {
    const pending = this.pending.get(id);
    this.pending.delete(id);
    const signal = pending?.options.signal;
    // After the answer has gone on its way.
    if (signal) setImmediate(() => signal.removeEventListener("abort", pending.cancel));
    return pending;
  }

  private send(message: ToGuest): void {
    this.channel?.send(message);
  }
}

function interrupted(cause: string): BerthError {
  return new BerthError("UNAVAILABLE", `${cause} before this call ended.`, {
    hint: "The call may have run in part. Check what it did, then try again: the next call reconnects.",
  });
}
