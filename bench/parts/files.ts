import { startGateway } from "../../test/fixtures/gateway.ts";
import { connect } from "../client.ts";
import { costs, report, timeFor } from "../measure.ts";

// Outside the workspace, so that the history has nothing to store meanwhile.
const path = "/tmp/tree";
const rg = "/opt/berth/bin/rg";

const make = `
for (let folder = 0; folder < 500; folder++) {
  fs.mkdirSync("${path}/" + folder, { recursive: true });
  for (let file = 0; file < 100; file++) {
    const last = folder % 50 === 0 && file === 0 ? "needle\\n" : "";
    fs.writeFileSync("${path}/" + folder + "/" + (last ? "rare" : file) + ".ts", "const a = 1;\\n".repeat(80) + last);
  }
}`;

const searches: [args: { action: string; pattern: string }, direct: string[]][] = [
  [{ action: "grep", pattern: "needle" }, ["--line-number", "--fixed-strings", "needle", path]],
  [{ action: "search", pattern: "rare*.ts" }, ["--files", "--glob", "rare*.ts", path]],
];

export default async function (): Promise<void> {
  await using gateway = await startGateway();
  const session = await connect(gateway);
  const run = (command: string, args?: string[]) => session.call("terminal", { command, args, wait_seconds: 50 });

  await run("node", ["-e", make]);
  for (const [args, direct] of searches) {
    const { count } = await session.call("fs", { ...args, path });
    if (count !== 10) throw new Error(`${args.action} found ${count} of the 10 files.`);
    const baseline = await timeFor(2000, () => run(rg, direct));
    report(`baseline: ripgrep's ${args.action}, 50,000 files`, baseline);
    const timing = await timeFor(2000, () => session.call("fs", { ...args, path }));
    report(`fs ${args.action}, 50,000 files`, timing, costs(timing, baseline, 1.5));
  }

  await run("yes 'one line of a log' | head -c 1G > /tmp/large; head -c 4K /tmp/large > /tmp/small");
  const tail = (file: string) => timeFor(800, () => session.call("fs", { action: "tail", path: file }));
  const small = await tail("/tmp/small");
  report("baseline: fs tail, 4 KB", small);
  const large = await tail("/tmp/large");
  report("fs tail, 1 GB", large, costs(large, small, 2));
}
