import { startGateway } from "../../test/fixtures/gateway.ts";
import { sandboxWithLog, steps } from "../../test/fixtures/timeline.ts";
import { costs, report, timeFor } from "../measure.ts";

// The request that the console opens a timeline with. `npm run test:browser` times the whole page.
export default async function (): Promise<void> {
  await using gateway = await startGateway();
  const [short, long] = [await sandboxWithLog(gateway, steps(50)), await sandboxWithLog(gateway, steps(50_000))];
  const read = (id: string, query: string) => async (): Promise<void> => {
    const { entries } = await (await gateway.fetch(`/api/sandboxes/${id}/timeline?${query}`)).json();
    if (entries.length === 0) throw new Error("The timeline came back empty.");
  };

  const baseline = await timeFor(1000, read(short, "limit=25"));
  report("baseline: 25 calls of a timeline of 50 events", baseline);
  const timing = await timeFor(1000, read(long, "limit=25"));
  report("25 calls of a timeline of 50,000 events", timing, costs(timing, baseline, 2));
  report("a search of all 50,000", await timeFor(1000, read(long, "search=step-1.")));
}
