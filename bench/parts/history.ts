import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { startGateway } from "../../test/fixtures/gateway.ts";
import { type BenchSession, connect } from "../client.ts";
import { costs, percentiles, report, time, timeFor } from "../measure.ts";

const MAKE_FILES = `mkdir -p tree/{1..200}; for d in tree/*; do for f in {1..100}; do printf "$d $f %0999d\\n" 0 > $d/$f; done; done`;

export default async function (): Promise<void> {
  await using gateway = await startGateway();
  const [empty, large] = [await connect(gateway), await connect(gateway)];
  const run = (session: BenchSession, command: string) => session.call("terminal", { command, wait_seconds: 50 });
  // Neither a start nor the storing of the files may use up a budget.
  await run(large, MAKE_FILES);
  for (const session of [empty, large]) await run(session, "true");

  const baseline = await timeFor(1500, () => run(empty, "echo hi"));
  const nothing = await timeFor(1500, () => run(large, "echo hi"));
  const oneFile = await timeFor(1500, () => run(large, "echo $RANDOM$RANDOM > tree/7/7"));
  report("echo hi, empty workspace", baseline);
  report("echo hi, 20,000 files", nothing, costs(nothing, baseline, 1.5));
  report("changing one of 20,000 files", oneFile, costs(oneFile, baseline, 3));

  const settle = () => run(large, "true");
  const copy = await timeFor(4000, () => run(large, "cp -a tree /tmp/copy"), {
    before: () => run(large, "rm -rf /tmp/copy"),
  });
  const undos: number[] = [];
  const undoAndSettle = async (): Promise<void> => {
    const start = performance.now();
    await large.call("history", { action: "undo" });
    undos.push(performance.now() - start);
    await settle();
  };
  const undoThenCall = await timeFor(7000, undoAndSettle, { before: () => run(large, "rm -rf tree").then(settle) });
  const undo = percentiles(undos);
  report("cp -a of 20,000 files", copy);
  report("undo of their deletion", undo, costs(undo, copy, 3));
  report("the same, until the next call has run", undoThenCall, costs(undoThenCall, copy));

  const { sandbox } = await run(empty, "head -c 15M /dev/urandom | base64 > log");
  const stored = async (): Promise<number> => {
    await run(empty, "true");
    const folder = join(gateway.dataDir, "history", "default", String(sandbox));
    return Number.parseInt(execFileSync("du", ["-sk", folder], { encoding: "utf8" }), 10);
  };
  const start = await stored();
  const appends = await time(() => run(empty, "date +%N >> log"), { runs: 1000, warmup: 0 });
  const grown = { value: (await stored()) - start, unit: " KiB stored", atMost: 2048 };
  report("1,000 appends to a 20 MiB log", appends, grown);
}
