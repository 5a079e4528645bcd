import { Duplex } from "node:stream";
import { promisify } from "node:util";
import type Docker from "dockerode";
import { FIRST_ENDED } from "../init.ts";

const HEADER = 8;
export const STDOUT = 1;
const MAX_STDERR = 2000;

/** Holds one exec open, as a stream of its stdin and stdout. */
export async function openExec(
  container: Docker.Container,
  command: string[],
  as?: Pick<Docker.ExecCreateOptions, "User" | "Env" | "WorkingDir">,
): Promise<Duplex & { exec: Docker.Exec }> {
  const exec = await container.exec({
    Cmd: command,
    WorkingDir: "/",
    AttachStdin: true,
    AttachStdout: true,
    AttachStderr: true,
    ...as,
  });
  return Object.assign(stdioOf(await exec.start({ hijack: true, stdin: true })), { exec });
}

/** The same for the program that process 1 starts, in a container that is yet to start. */
export async function attachToFirst(container: Docker.Container): Promise<Duplex> {
  // dockerode's own `attach` sends its options as a body too, which the engine may take for input.
  const request = {
    method: "POST",
    path: `/containers/${container.id}/attach?`,
    options: { stream: true, stdin: true, stdout: true, stderr: true },
    file: Buffer.alloc(0),
    hijack: true,
    statusCodes: { 200: true },
  };
  return stdioOf((await promisify(container.modem.dial).call(container.modem, request)) as Duplex);
}

function stdioOf(socket: Duplex): Duplex {
  const stdio = new Duplex({
    read: () => socket.resume(),
    write: (chunk, _encoding, done) => socket.write(chunk, done),
    destroy: (error, done) => {
      socket.destroy();
      done(error);
    },
  });
  let stderr = "";
  const end = (): void => void stdio.destroy(stderr ? new Error(stderr.trim()) : undefined);
  socket.on(
    "data",
    demultiplexer((source, bytes) => {
      if (source !== STDOUT) stderr = (stderr + bytes.toString()).slice(-MAX_STDERR);
      else if (!stdio.push(bytes)) socket.pause();
      if (!stderr.endsWith(FIRST_ENDED)) return;
      stderr = stderr.slice(0, -FIRST_ENDED.length);
      end();
    }),
  );
  socket.on("error", end).on("end", end).on("close", end);
  return stdio;
}

/** The engine puts each piece of output behind a header: its source in byte 0, and its length in bytes 4 to 7. */
export function demultiplexer(onOutput: (source: number, bytes: Buffer) => void): (chunk: Buffer) => void {
  const header = Buffer.alloc(HEADER);
  let filled = 0;
  let remaining = 0;
  return (chunk) => {
    for (let at = 0; at < chunk.length; ) {
      if (remaining > 0) {
        const bytes = chunk.subarray(at, at + remaining);
        at += bytes.length;
        remaining -= bytes.length;
        onOutput(header.readUInt8(0), bytes);
        continue;
      }
      const copied = chunk.copy(header, filled, at);
      at += copied;
      filled = (filled + copied) % HEADER;
      if (filled === 0) remaining = header.readUInt32BE(4);
    }
  };
}
