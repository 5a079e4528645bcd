import { Duplex } from "node:stream";
import { expect, onTestFinished, test, vi } from "vitest";
import { GuestLink } from "../../src/sandboxes/guest-link.ts";
import { Patience } from "../../src/sandboxes/patience.ts";
import { encodeFrame, FrameType } from "../../src/wire/frames.ts";

/** A link to a guest that says welcome after `ms`, if at all. */
function linkTo(patience, ms) {
  const guest = new Duplex({ read: () => {}, write: (_chunk, _encoding, done) => done() });
  const welcome = encodeFrame(FrameType.message, 0, JSON.stringify({ type: "welcome", boot: "b", build: "" }));
  if (ms) setTimeout(() => guest.emit("data", welcome), ms);
  const link = new GuestLink({ connect: async () => guest, settings: {}, build: "", heartbeatMs: 1e6, patience });
  onTestFinished(() => link.close());
  return link;
}

test.for([
  [[], 10],
  [[200, 200, 200], 10],
  [[1500, 1500, 1500, 1500], 10],
  [[9000, 9000], 10],
  [[3000, 4000, 5000, 6000], 20],
  [[9000, 9000, 9000], 40],
])("where other guests answer after %j ms, a silent one has %i s", async ([others, seconds]) => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "setInterval", "clearInterval", "performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const patience = new Patience();
  const link = linkTo(patience);
  const failure = link.start().catch(({ message }) => message);
  for (const ms of others) void linkTo(patience, ms).start();

  await vi.advanceTimersByTimeAsync(seconds * 1000 - 1);
  expect(link.closed).toBe(false);
  await vi.advanceTimersByTimeAsync(1);
  expect(await failure).toContain(`no answer in ${seconds} s`);
});
