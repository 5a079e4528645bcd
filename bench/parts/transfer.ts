import { randomBytes } from "node:crypto";
import { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { setTimeout } from "node:timers/promises";
import { sandboxPath, send } from "../../src/client/connection.ts";
import { containerOf, startGateway } from "../../test/fixtures/gateway.ts";
import { connect } from "../client.ts";
import { costs, memoryGrowth, percentiles, report, time, timeFor } from "../measure.ts";

const MEGABYTES = 1000;

export default async function (): Promise<void> {
  // So little memory that a guest which held on to the file would be killed.
  await using gateway = await startGateway({ config: { profiles: { default: { memory: "256m" } } } });
  const session = await connect(gateway);
  const id = String((await session.call("terminal", { command: "mkdir /tmp/big" })).sandbox);
  const get = (route: string, path: string): Promise<Readable> => send(gateway, sandboxPath(id, route, { path }));
  const put = async (route: string, path: string, body: Readable): Promise<void> =>
    drain(await send(gateway, sandboxPath(id, route, { path }), { method: "PUT", body }));

  async function measure(name: string, work: () => Promise<void>, atLeast?: number): Promise<void> {
    const waits: number[] = [];
    let seconds = 0;
    const calling = (async () => {
      for (; seconds === 0; await setTimeout(50)) {
        waits.push((await time(() => session.call("fs", { action: "stat", path: "." }), { runs: 1, warmup: 0 })).p50);
      }
    })();
    const growth = await memoryGrowth(gateway.process.pid, async () => {
      seconds = (await time(work, { runs: 1, warmup: 0 })).p50 / 1000;
    });
    await calling;
    report(name, undefined, { value: MEGABYTES / seconds, unit: " MB/s", atLeast });
    report("  the gateway's memory grows by", undefined, { value: growth, unit: " MiB", atMost: 100 });
    report("  a call meanwhile", percentiles(waits));
  }

  const megabyte = randomBytes(1e6);
  await measure(
    "upload, 1 GB",
    () => put("/files", "/tmp/big/file", Readable.from(Array(MEGABYTES).fill(megabyte))),
    100,
  );
  await measure("download, 1 GB", async () => drain(await get("/files", "/tmp/big/file")), 100);
  await measure("download as tar, 1 GB", async () => drain(await get("/archive", "/tmp/big")), 100);
  const viaEngine = async (path: string): Promise<void> => drain(await containerOf(id).getArchive({ path }));
  await measure("baseline: the engine's getArchive, 1 GB", () => viaEngine("/tmp/big"));

  const command = "rm -r /tmp/big; mkdir /tmp/many; cd /tmp/many; head -c 40M /dev/urandom | split -b 4K -a 4";
  await session.call("terminal", { command });
  const baseline = await timeFor(1500, () => viaEngine("/tmp/many"));
  report("baseline: getArchive, 10,000 files of 4 KB", baseline);
  const out = await timeFor(1500, async () => drain(await get("/archive", "/tmp/many")));
  report("download as tar, the same", out, costs(out, baseline));
  const tar = await (await get("/archive", "/tmp/many")).toArray();
  let copies = 0;
  report("upload as tar, the same", await timeFor(1500, () => put("/archive", `/tmp/${copies++}`, Readable.from(tar))));
}

function drain(stream: NodeJS.ReadableStream): Promise<void> {
  return finished(stream.resume());
}
