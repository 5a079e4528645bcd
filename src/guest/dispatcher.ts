import { randomUUID } from "node:crypto";
import type { Duplex } from "node:stream";
import { Channel } from "../wire/channel.ts";
import { Controllers } from "../wire/controllers.ts";
import { asBerthError, BerthError } from "../wire/errors.ts";
import type { FromGuest, StreamHeader, ToGuest } from "../wire/messages.ts";
import type { ToolOutput } from "../wire/output.ts";
import type { GuestSettings } from "../wire/settings.ts";
import type { Stream } from "../wire/stream.ts";
import type { Context, Handler } from "./context.ts";
import { freeBytesMeter } from "./free-bytes.ts";

export interface Services {
  methods: Record<string, Handler<never>>;
  /** A handler that throws destroys its stream with that error. */
  streams: Record<string, (params: never, stream: Stream) => Promise<void>>;
  /** Called whenever the gateway has sent the settings, before any request that follows them. */
  configure(): void;
  /** Every method runs inside this. */
  around<T>(call: number, changesFiles: boolean, work: () => Promise<T>): Promise<T>;
}

const MAX_UNACKED = 1000;

/** Runs the gateway's requests. It outlives each connection: no request runs twice, and no result is lost. */
export class Dispatcher {
  private readonly boot = randomUUID();
  private readonly running = new Map<string, AbortController>();
  private readonly controllers = new Controllers();
  private readonly unacked = new Map<string, FromGuest>();
  private readonly freeBytes = freeBytesMeter();
  private channel?: Channel;
  private started?: { context: Context; services: Services };

  constructor(
    private readonly build: string,
    private readonly createServices: (context: Context) => Services,
  ) {}

  /** Makes `connection` the way to the gateway, in place of any earlier one. */
  attach(connection: Duplex): void {
    this.channel?.close();
    this.channel = new Channel(connection, "guest", {
      message: (message) => this.receive(message as ToGuest),
      stream: (header, stream) => void this.serveStream(header as StreamHeader, stream),
      closed: () => {},
    });
  }

  private receive(message: ToGuest): void {
    if ("acks" in message) for (const id of message.acks ?? []) this.unacked.delete(id);
    if (message.type === "hello") this.greet(message.settings);
    else if (message.type === "cancel") this.running.get(message.id)?.abort();
    else if (message.type === "request") void this.run(message);
  }

  private greet(settings: GuestSettings): void {
    this.channel?.send({ type: "welcome", boot: this.boot, build: this.build } satisfies FromGuest);
    for (const message of this.unacked.values()) this.channel?.send(message);
    if (this.started) {
      this.started.context.settings = settings;
      this.started.services.configure();
      return;
    }
    const context: Context = {
      settings,
      taskEnded: (call, output) => this.deliver({ type: "task", id: `task-${call}`, call, output }),
      open: (kind, params) => (this.channel as Channel).open({ kind, params } satisfies StreamHeader),
    };
    this.started = { context, services: this.createServices(context) };
    this.started.services.configure();
  }

  private async run(request: ToGuest & { type: "request" }): Promise<void> {
    const { id, method, params, call, progress, changesFiles = false } = request;
    if (this.running.has(id) || this.unacked.has(id)) return;
    const controller = this.controllers.take();
    this.running.set(id, controller);
    const answer = (output: ToolOutput): void =>
      this.deliver({ type: "result", id, call, output, free: this.freeBytes() });
    try {
      const services = this.started?.services;
      const handler = services?.methods[method];
      if (!services || !handler) throw new BerthError("UNAVAILABLE", `The guest has no method ${method}.`);
      const work = (): Promise<ToolOutput> => {
        if (controller.signal.aborted) throw new BerthError("UNAVAILABLE", "The call was cancelled before it ran.");
        return handler(params as never, {
          number: call ?? 0,
          signal: controller.signal,
          progress: progress && ((text) => this.channel?.send({ type: "progress", id, text } satisfies FromGuest)),
        });
      };
      answer(await services.around(call ?? 0, changesFiles, work));
    } catch (error) {
      answer({ error: asBerthError(error).toJSON() });
    } finally {
      this.running.delete(id);
      this.controllers.restock();
    }
  }

  private deliver(message: FromGuest & { id: string }): void {
    this.channel?.send(message);
    this.unacked.set(message.id, message);
    for (const oldest of this.unacked.keys()) {
      if (this.unacked.size <= MAX_UNACKED) break;
      this.unacked.delete(oldest);
    }
  }

  private async serveStream({ kind, params }: StreamHeader, stream: Stream): Promise<void> {
    try {
      const handler = this.started?.services.streams[kind];
      if (!handler) throw new BerthError("UNAVAILABLE", `The guest has no stream ${kind}.`);
      await handler(params as never, stream);
    } catch (error) {
      stream.destroy(asBerthError(error));
    }
  }
}
