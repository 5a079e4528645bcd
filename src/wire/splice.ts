import { Socket } from "node:net";
import { type Duplex, finished } from "node:stream";

const PROBE_MS = 10_000;

/** Joins two connections, each direction ending by itself. A failure of one ends the other. Resolves once both are done. */
export async function splice(client: Duplex, server: Duplex): Promise<void> {
  const tcp = client instanceof Socket ? client : undefined;
  if (tcp) server.once("finish", () => noticeLeaving(tcp));
  // To a client, a close would pass for the end of the answer.
  const cutClient = (): unknown => (tcp?.writable ? tcp.resetAndDestroy() : client.destroy());
  await Promise.all([pour(client, server, () => server.destroy()), pour(server, client, cutClient)]);
}

function pour(from: Duplex, to: Duplex, cut: () => unknown): Promise<void> {
  return new Promise((resolve) => {
    from.pipe(to);
    finished(from, (error) => {
      // After a clean end `to` may still have bytes to send, and closes only once it has been read to its own end.
      if (error) cut();
      else to.unpipe(from).resume();
      resolve();
    });
  });
}

/**
 * A client that has ended its side may be waiting for the answer, or be gone. The kernel's probes find out which, and
 * a write of nothing learns it from the kernel.
 */
function noticeLeaving(client: Socket): void {
  if (!client.writable) return;
  const timer = setInterval(() => client.writable && client.write(""), PROBE_MS).unref();
  client.setKeepAlive(true, PROBE_MS).once("close", () => clearInterval(timer));
}
