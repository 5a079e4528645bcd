import { createHash } from "node:crypto";
import { closeSync, constants, mkdirSync, openSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { AppendFile } from "../data/append-file.ts";
import { abridge } from "./abridge.ts";
import { type AuditEvent, seal } from "./chain.ts";
import { type AuditPlace, type Head, readHead } from "./place.ts";
import { linesBefore, parseEvent } from "./read.ts";

const MAX_INLINE = 8192;
const MAX_OPEN = 256;

type Details = Record<string, unknown>;

/**
 * Writes one sandbox's events. Each is in the file when its method returns, so it survives `kill -9`, and on the disk
 * within a second. Only the process that holds the sandbox's lock may open it.
 */
export class AuditLog {
  private readonly head: Head;
  private readonly headFile: number;
  private readonly file?: AppendFile;
  private left: number[] = [];
  private saving?: NodeJS.Immediate;
  private closed = false;

  /** With `enabled` off it only numbers the calls. `onSetAside` hears the size of each file of details. */
  constructor(
    readonly place: AuditPlace,
    enabled: boolean,
    private readonly onSetAside?: (bytes: number) => void,
  ) {
    this.head = readHead(place);
    try {
      if (enabled) {
        mkdirSync(place.folder, { recursive: true });
        this.file = new AppendFile(place.events);
        this.recover(this.file);
      }
      this.headFile = openSync(place.head, constants.O_WRONLY | constants.O_CREAT);
    } catch (error) {
      void this.file?.close();
      throw error;
    }
  }

  get calls(): number {
    return this.head.calls;
  }

  /** Throws if the event could not be written. */
  record(type: string, actor: string, details: Details = {}): void {
    this.append(type, actor, details);
  }

  /** Gives the call its number. */
  callStarted(actor: string, details: Details): number {
    const call = this.head.calls + 1;
    this.append("call.started", actor, { call, ...details });
    return call;
  }

  callDenied(actor: string, details: Details): number {
    const call = this.head.calls + 1;
    this.append("call.denied", actor, { call, ...details });
    return call;
  }

  /** Does nothing for a call that never started, or has an end already. */
  callFinished(call: number, actor: string, details: Details): void {
    if (!this.head.open.includes(call) || this.left.includes(call)) return;
    this.append("call.finished", actor, { call, ...details });
  }

  /** These run on as this process ends, so their true ends are for the next to record. */
  leaveOpen(calls: number[]): void {
    this.left = calls;
  }

  async close(): Promise<void> {
    if (this.saving) this.saveHead();
    this.closed = true;
    closeSync(this.headFile);
    await this.file?.close();
  }

  private append(type: string, actor: string, details: Details): void {
    if (this.closed) throw new Error("the log is closed");
    let { seq, hash } = this.head;
    if (this.file !== undefined) {
      seq++;
      const time = new Date().toISOString();
      const toJson = (fields: Details): string => JSON.stringify({ seq, time, type, actor, ...fields });
      let json = toJson(details);
      if (json.length > MAX_INLINE) json = toJson({ ...abridge(details), full: this.setAside(seq, json) });
      const sealed = seal(hash, json);
      this.file.append(Buffer.from(`${sealed.line}\n`));
      hash = sealed.hash;
    }
    advance(this.head, { seq, hash, type, call: details.call });
    // No call waits for the head, if it can be caught up from a log.
    if (this.file) this.saving ??= setImmediate(() => this.saveHead());
    else this.saveHead();
  }

  private saveHead(): void {
    clearImmediate(this.saving);
    this.saving = undefined;
    try {
      writeSync(this.headFile, `${JSON.stringify(this.head)}\n`, 0);
    } catch {
      // The next event tries again.
    }
  }

  private setAside(seq: number, json: string): { bytes: number; sha256: string } {
    const bytes = Buffer.from(json);
    mkdirSync(this.place.details, { recursive: true });
    writeFileSync(join(this.place.details, `${seq}.json`), bytes);
    this.onSetAside?.(bytes.length);
    return { bytes: bytes.length, sha256: createHash("sha256").update(bytes).digest("hex") };
  }

  /**
   * Drops a half-written last line, and catches up with the lines that the head missed: after a power cut, many. A log
   * that ends before the head is not caught up with: the chain goes on from the head, and `verify` finds the gap.
   */
  private recover(file: AppendFile): void {
    const [last] = linesBefore(file.fd, file.size);
    file.truncate(last?.end ?? 0);
    const missed: AuditEvent[] = [];
    for (const { text } of linesBefore(file.fd, file.size)) {
      const event = parseEvent(text);
      if (!event || event.seq <= this.head.seq) break;
      missed.push(event);
    }
    for (const event of missed.reverse()) advance(this.head, event);
  }
}

function advance(head: Head, event: { seq: number; hash: string; type: string; call?: unknown }): void {
  const { type } = event;
  const call = Number(event.call);
  head.seq = event.seq;
  head.hash = event.hash;
  if (type === "call.started" || type === "call.denied") head.calls = Math.max(head.calls, call);
  if (type === "call.started" && head.open.push(call) > MAX_OPEN) head.open.shift();
  if (type === "call.finished") head.open = head.open.filter((open) => open !== call);
}
