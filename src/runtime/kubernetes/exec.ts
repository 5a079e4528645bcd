import { Duplex } from "node:stream";
import { text } from "node:stream/consumers";
import type { V1Pod } from "@kubernetes/client-node";
import type WebSocket from "ws";
import { BerthError } from "../../wire/errors.ts";
import { KIT } from "../../wire/layout.ts";
import { type Cluster, refusal, statusOf } from "./cluster.ts";
import { CONTAINER, diskOf, isForeign } from "./pod.ts";

/** The first byte of each message. */
const [STDIN, STDOUT, STDERR, STATUS] = [0, 1, 2, 3];
const MAX_STDERR = 2000;
const START_MS = 15_000;
const MARGIN = 2 * 2 ** 20;

export interface ExecOptions {
  args?: string[];
  container?: string;
}

/** One bash script in a pod, as a stream of its stdin and stdout. Stdin never ends, and stdout only if it exits with 0. */
export class Exec extends Duplex {
  private stderr = "";
  private started = false;
  private succeeded = false;

  /** Resolves once the script is sure to run. Until then nothing has been done, so a caller may try again. */
  static async open(cluster: Cluster, pod: V1Pod, script: string, options: ExecOptions = {}): Promise<Exec> {
    const { args = [], container = CONTAINER } = options;
    // Run this way, bash reads no start-up file and no BASH_ENV.
    const command = [`${KIT}/bin/bash`, "--norc", "-pc", `${prelude(pod)}\n${script}`, "berth", ...args];
    const exec = new Exec(await cluster.dialExec(pod, container, command));
    const timer = setTimeout(() => exec.fail(`The pod did not start a program in ${START_MS / 1000} s.`), START_MS);
    await new Promise((resolve, reject) => exec.once("started", resolve).on("error", reject)).finally(() =>
      clearTimeout(timer),
    );
    return exec;
  }

  private constructor(private readonly socket: WebSocket) {
    super();
    socket.on("message", (message: Buffer) => this.receive(message[0], message.subarray(1)));
    socket.on("error", (error) => this.fail(`The connection to the pod failed: ${error.message}`));
    socket.on("close", () => this.succeeded || this.fail("The connection to the pod dropped."));
    socket.on("unexpected-response", async (_request, response) => {
      const { message } = refusal(await text(response).catch(String));
      this.destroy(new BerthError(response.statusCode === 403 ? "DENIED" : "UNAVAILABLE", message));
    });
  }

  override _read(): void {
    this.socket.resume();
  }

  override _write(chunk: Buffer, _encoding: string, done: (error?: Error) => void): void {
    this.socket.send(Buffer.concat([Buffer.of(STDIN), chunk]), () => done());
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.socket.terminate();
    done(error);
  }

  private receive(source: number | undefined, bytes: Buffer): void {
    if (bytes.length === 0) return;
    if (source === STDERR) this.stderr = (this.stderr + bytes.toString()).slice(-MAX_STDERR);
    else if (source === STATUS) this.exit(bytes.toString());
    else if (source === STDOUT && !this.started) {
      this.started = true;
      this.emit("started");
      this.receive(source, bytes.subarray(1));
    } else if (source === STDOUT && !this.push(bytes)) this.socket.pause();
  }

  private exit(report: string): void {
    const { status, message } = statusOf(report);
    this.succeeded = status === "Success" && this.started;
    if (this.succeeded) this.push(null);
    else this.fail(this.stderr.trim() || message);
  }

  private fail(message: string): void {
    this.destroy(new BerthError("UNAVAILABLE", message));
  }
}

/** Sets what a pod's spec cannot, and prints one byte to say that it has begun. */
function prelude(pod: V1Pod): string {
  const path = isForeign(pod) ? `export PATH=$PATH:${KIT}/bin; ` : "";
  return `${path}ulimit -c 0 -f ${Math.ceil((diskOf(pod) + MARGIN) / 1024)}; cd /; unset OLDPWD; echo`;
}
