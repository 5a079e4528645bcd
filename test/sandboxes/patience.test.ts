import { Duplex } from "node:stream";
import { expect, onTestFinished, test, vi } from "vitest";
import { GuestLink } from "../../src/sandboxes/guest-link.ts";

test.for([
  [50, 10],
  [2500, 25],
  [30_000, 40],
])("where the engine takes %i ms to run a guest, the guest has %i s to answer", async ([engineMs, seconds]) => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const silent = new Duplex({ read: () => {}, write: (_chunk, _encoding, done) => done() });
  const connect = () => new Promise((resolve) => setTimeout(resolve, engineMs, silent));
  const link = new GuestLink({ connect, settings: {}, build: "", heartbeatMs: 1000 });
  const failure = link.start().catch(({ message }) => message);

  await vi.advanceTimersByTimeAsync(engineMs + seconds * 1000 - 1);
  expect(link.closed).toBe(false);
  await vi.advanceTimersByTimeAsync(1);
  expect(await failure).toContain(`no answer in ${seconds} s`);
});
