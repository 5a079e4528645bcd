import { startGateway } from "../../test/fixtures/gateway.ts";
import { exec, startContainer } from "../baseline.ts";
import { connect } from "../client.ts";
import { costs, memoryGrowth, report, timeFor } from "../measure.ts";

const FLOOD = "yes | head -c 1G";
const BUDGET_MS = 2500;

export default async function (): Promise<void> {
  await using container = await startContainer();
  const baseline = await timeFor(BUDGET_MS, () => exec(container, `${FLOOD} | cat >/dev/null`));
  report("baseline: 1 GB into `cat` in the container", baseline);

  await using gateway = await startGateway();
  const session = await connect(gateway);
  const echo = (): Promise<unknown> => session.call("terminal", { command: "echo hi" });
  const drain = async (): Promise<void> => {
    const { output } = await session.call("terminal", { command: `${FLOOD}; echo end`, wait_seconds: 50 });
    if (!String(output).endsWith("y\nend\n")) throw new Error("The output lost its end.");
  };
  const timing = await timeFor(BUDGET_MS, drain);
  report("terminal, 1 GB of output", timing, costs(timing, baseline));
  const growth = await memoryGrowth(gateway.process.pid, drain);
  report("the gateway's memory meanwhile", undefined, { value: growth, unit: " MiB more", atMost: 10 });

  await session.call("terminal", { command: "yes", run_in_background: true });
  report("`echo hi` during a flood", await timeFor(1000, echo));
}
