import { setMaxListeners } from "node:events";
import type { Duplex } from "node:stream";
import pLimit from "p-limit";
import { z } from "zod";
import { asBerthError, BerthError } from "../wire/errors.ts";
import { splice } from "../wire/splice.ts";
import { explain, serveHttp } from "./exchange.ts";
import type { Outside } from "./outside.ts";
import { servicesOf } from "./ports.ts";
import { answerAsProxy, type Open } from "./proxy.ts";
import { type Connection, connectTo } from "./route.ts";
import { allows, permit, type Rules } from "./rules.ts";
import { answerWithSecret } from "./secrets.ts";
import { type Entry, Tally } from "./tally.ts";
import { formatTarget, type Target } from "./target.ts";

export interface EgressOptions {
  outside: Outside;
  /** Asked at each connection. */
  rules(): Rules;
  record(type: string, entry: Entry): void;
  /** Hears of each connection that could not be made, at once and with no limit on the rate. */
  failed?(failure: FailedConnection): void;
}

export interface FailedConnection {
  target: Target;
  error: BerthError;
  /** The Proxy-Authorization that the program sent. It opens nothing, but can tell one program from another. */
  login?: string;
}

/** Leaves room on the channel for transfers and previews. */
const MAX_CONNECTIONS = 768;
const CONNECT_MS = 30_000;
/** A connection's bytes are known only at its end, so one that lasts this long gets an event meanwhile. */
const LASTING_MS = 2000;
const MAX_NOTICES = 3;

const streamParams = z.object({ port: z.int() });

/** One sandbox's way out. The guest only passes bytes: all is decided, connected and recorded here. */
export class Egress {
  private streams = 0;
  private dialling = 0;
  /** For each open connection, what ends and records it, and where it leads. */
  private readonly open = new Map<() => void, Target & Pick<Entry, "secret">>();
  private readonly notices = new Set<string>();
  private readonly tallies: Record<"allowed" | "denied" | "opened", Tally>;
  /** All sandboxes share Node's few threads for look-ups. */
  private readonly lookUp = pLimit(1);

  constructor(private readonly options: EgressOptions) {
    const tally = (type: string): Tally => new Tally((entry) => options.record(type, entry));
    this.tallies = { allowed: tally("net.allowed"), denied: tally("net.denied"), opened: tally("net.opened") };
  }

  /** Serves a connection that a program made to one of the guest's ports. */
  accept(params: unknown, stream: Duplex): void {
    const { rules, outside } = this.options;
    const service = servicesOf(rules()).get(streamParams.parse(params).port);
    const full = this.streams >= MAX_CONNECTIONS;
    if (full) {
      const error = tooMany();
      this.tell(error);
      // It has not yet said where it wants to go.
      this.tallies.denied.add({ host: "*", reason: error.message });
    }
    if (!service || full) return void stream.destroy();
    this.streams++;
    const gone = new AbortController();
    // Each pipelined request listens for it, and for the stream's end.
    setMaxListeners(0, gone.signal, stream);
    stream.once("close", () => {
      this.streams--;
      gone.abort();
    });

    if (service === "proxy") serveHttp(stream, answerAsProxy(this.opener(gone.signal)));
    else if ("secret" in service) {
      const { secret } = service;
      serveHttp(stream, answerWithSecret(secret, outside.variables, this.opener(gone.signal, secret.url_env)));
    } else {
      this.opener(gone.signal)(service.target, "bytes").then(
        ({ socket }) => splice(stream, socket),
        () => stream.destroy(),
      );
    }
  }

  /** Why connections have failed since this was last asked. Most programs hide what a proxy tells them. */
  takeNotices(): string[] {
    const notices = [...this.notices];
    this.notices.clear();
    return notices;
  }

  /** Ends the open connections, and writes all that is not yet recorded. New ones may follow. */
  cut(): void {
    for (const end of this.open.keys()) end();
    for (const tally of Object.values(this.tallies)) tally.flush();
  }

  /** For when the rules have changed: ends the open connections that they no longer allow. */
  cutForbidden(): void {
    for (const [end, target] of this.open) if (!target.secret && !allows(this.options.rules(), target)) end();
  }

  /** With `secret`, the target is that secret's upstream, which `network` need not list. */
  private opener(gone: AbortSignal, secret?: string): Open {
    return async (target, carries, login) => {
      const attempt = new AbortController();
      const { signal } = attempt;
      const giveUp = (): void => attempt.abort();
      const deadline = setTimeout(giveUp, CONNECT_MS);
      gone.addEventListener("abort", giveUp);
      const { outside, rules } = this.options;
      const resolve = (name: string): Promise<string[]> =>
        this.lookUp(() => (signal.aborted ? Promise.reject(signal.reason) : outside.resolve(name)));
      this.dialling++;
      try {
        if (this.dialling + this.open.size > MAX_CONNECTIONS) throw tooMany();
        const { exact } = secret ? { exact: true } : permit(rules(), target);
        const connection = await connectTo({ ...target, exact, carries }, { ...outside, resolve }, signal);
        if (!secret && !allows(rules(), target)) {
          // The rules changed while it was being made.
          connection.socket.destroy();
          permit(rules(), target);
        }
        this.watch(connection, { ...target, address: connection.address, secret });
        return connection;
      } catch (thrown) {
        const error = thrown instanceof BerthError ? thrown : unreachable(target, thrown);
        const entry = { ...target, secret, reason: error.message, bytes_sent: 0, bytes_received: 0 };
        this.tallies[error.code === "UNAVAILABLE" ? "allowed" : "denied"].add(entry);
        if (!gone.aborted) this.tell(error);
        this.options.failed?.({ target, error, login });
        throw error;
      } finally {
        this.dialling--;
        clearTimeout(deadline);
        gone.removeEventListener("abort", giveUp);
      }
    };
  }

  private watch({ socket }: Connection, entry: Entry & Target): void {
    const started = performance.now();
    const lasting = setTimeout(() => this.tallies.opened.add(entry), LASTING_MS).unref();
    const end = (): void => {
      if (!this.open.delete(end)) return;
      clearTimeout(lasting);
      const duration_ms = Math.round(performance.now() - started);
      this.tallies.allowed.add({
        ...entry,
        bytes_sent: socket.bytesWritten,
        bytes_received: socket.bytesRead,
        duration_ms,
      });
      socket.destroy();
    };
    this.open.set(end, entry);
    socket.once("close", end);
  }

  private tell(error: BerthError): void {
    if (this.notices.size < MAX_NOTICES) this.notices.add(explain(error));
  }
}

function unreachable(target: Target, thrown: unknown): BerthError {
  const { code, name } = Object(thrown) as NodeJS.ErrnoException;
  const cause = name === "AbortError" ? "no answer in time" : (code ?? asBerthError(thrown).message);
  return new BerthError("UNAVAILABLE", `Berth's gateway could not connect to ${formatTarget(target)}: ${cause}.`);
}

function tooMany(): BerthError {
  return new BerthError("BUSY", `The sandbox has ${MAX_CONNECTIONS} connections open, which is the limit.`);
}
