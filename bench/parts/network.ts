import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { Readable } from "node:stream";
import { setTimeout } from "node:timers/promises";
import { startGateway } from "../../test/fixtures/gateway.ts";
import { type BenchSession, connect } from "../client.ts";
import { costs, memoryGrowth, report, timeFor } from "../measure.ts";

const MIB = Buffer.alloc(2 ** 20, "x");
const HELD = 500;

export default async function (): Promise<void> {
  let asked = 0;
  // `/n` is n MiB, and `/hold` never ends.
  const site = createServer(({ url = "" }, response) => {
    asked++;
    if (url === "/hold") response.flushHeaders();
    else Readable.from(Array(Number(url.slice(1))).fill(MIB), { highWaterMark: 1 }).pipe(response);
  });
  await once(site.listen(0, "127.0.0.1", 1024), "listening");
  const host = `127.0.0.1:${(site.address() as AddressInfo).port}`;
  await using gateway = await startGateway({ env: { BERTH_NETWORK: host } });
  const [busy, other] = [await connect(gateway), await connect(gateway)];

  const curl = `curl -fsS --noproxy '' -o /dev/null -w '%{speed_download}'`;
  const download = async (session: BenchSession, mib: number, options = "--proxytunnel"): Promise<number> => {
    const command = `${curl} ${options} http://${host}/${mib}`;
    return Number((await session.call("terminal", { command, wait_seconds: 50 })).output) / 1e6;
  };
  await download(other, 64);
  await download(busy, 64);
  for (const [name, options] of [
    ["a tunnel, as for HTTPS", "--proxytunnel"],
    ["plain HTTP", ""],
  ]) {
    let value = 0;
    const growth = await memoryGrowth(gateway.process.pid, async () => {
      value = await download(busy, 1024, options);
    });
    report(`1 GiB through ${name}`, undefined, { value, unit: " MB/s", atLeast: 100 });
    report("  the gateway's memory grows by", undefined, { value: growth, unit: " MiB", atMost: 64 });
  }

  const echo = (): Promise<unknown> => other.call("terminal", { command: "echo hi" });
  const quiet = await timeFor(1200, echo);
  report("baseline: `echo hi` in another sandbox", quiet);
  const loads = [
    ["a stalled reader", 1, "/100000"],
    [`${HELD} open connections`, HELD, "/hold"],
  ] as const;
  for (const [name, count, path] of loads) {
    const stdin = `import os, socket, time
held = [socket.create_connection(("127.0.0.1", os.environ["http_proxy"].split(":")[2])) for _ in range(${count})]
for one in held: one.sendall(b"GET http://${host}${path} HTTP/1.1\\r\\nHost: x\\r\\n\\r\\n")
time.sleep(600)`;
    asked = 0;
    const growth = await memoryGrowth(gateway.process.pid, async () => {
      await busy.call("terminal", { command: "python", stdin, run_in_background: true });
      while (asked < count) await setTimeout(50);
      await setTimeout(2500);
    });
    const loaded = await timeFor(1200, echo);
    report(`the same, beside ${name}`, loaded, costs(loaded, quiet, 1.5));
    report("  a download there", undefined, { value: await download(other, 256), unit: " MB/s", atLeast: 100 });
    report("  the gateway's memory grows by", undefined, { value: growth, unit: " MiB", atMost: 64 });
  }
  site.close().closeAllConnections();
}
