import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { Duplex, Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { Channel } from "../../src/wire/channel.ts";
import { BerthError } from "../../src/wire/errors.ts";
import { encodeFrame, FrameType } from "../../src/wire/frames.ts";

/** Two channels, joined by a wire that cuts the bytes into pieces of these sizes, over and over. */
function pair(sizes = [65_536], onStream = (_header, stream) => stream.pipe(stream)) {
  let turn = 0;
  const end = (other) => {
    let queued = [];
    const deliver = () => {
      let rest = Buffer.concat(queued);
      queued = [];
      while (rest.length > 0) {
        const size = sizes[turn++ % sizes.length];
        other().push(rest.subarray(0, size));
        rest = rest.subarray(size);
      }
    };
    return new Duplex({
      read() {},
      write(chunk, _encoding, done) {
        if (queued.push(chunk) === 1) setImmediate(deliver);
        done();
      },
    });
  };
  const near = end(() => far);
  const far = end(() => near);
  const seen = { messages: [], closed: [] };
  const gateway = new Channel(near, "gateway", {
    message: (m) => seen.messages.push(m),
    stream() {},
    closed: (e) => seen.closed.push(e.message),
  });
  const guest = new Channel(far, "guest", { message: (m) => guest.send(m), stream: onStream, closed() {} });
  return { gateway, near, far, seen };
}

async function echo(gateway, chunks) {
  const stream = gateway.open({});
  Readable.from(chunks).pipe(stream);
  return buffer(stream);
}

test("any bytes and messages arrive whole and in order, in any chunking", async () => {
  const sizes = fc.array(fc.oneof(fc.integer({ min: 1, max: 12 }), fc.integer({ min: 1, max: 5000 })), {
    minLength: 1,
  });
  const streams = fc.array(fc.array(fc.uint8Array({ maxLength: 2000, size: "max" }), { maxLength: 4 }), {
    maxLength: 3,
  });
  await fc.assert(
    fc.asyncProperty(sizes, streams, fc.array(fc.string({ unit: "binary" })), async (sizes, streams, messages) => {
      const { gateway, seen } = pair(sizes);
      for (const message of messages) gateway.send(message);
      const all = [...streams, []];
      const echoed = await Promise.all(
        all.map((chunks) =>
          echo(
            gateway,
            chunks.map((chunk) => Buffer.from(chunk)),
          ),
        ),
      );
      expect(echoed.map((bytes) => bytes.toString("hex"))).toEqual(
        all.map((chunks) => Buffer.concat(chunks).toString("hex")),
      );
      expect(seen).toEqual({ messages, closed: [] });
    }),
    { seed: 1, numRuns: 100 },
  );
});

test("a stream far larger than its window arrives whole", async () => {
  const bytes = randomBytes(5_000_000);
  expect((await echo(pair([70_001, 3]).gateway, [bytes])).equals(bytes)).toBe(true);
});

test("a reader that stalls holds up its own stream and nothing else", async () => {
  let stalled;
  const { gateway, far, seen } = pair(undefined, (_header, stream) => {
    stalled = stream;
  });
  let received = 0;
  far.on("data", (chunk) => (received += chunk.length));
  gateway.open({}).write(Buffer.alloc(10_000_000));
  gateway.send("a call");
  await setTimeout(100);
  expect(seen.messages).toEqual(["a call"]);
  expect(received).toBeLessThanOrEqual(513 * 1024);
  await once(stalled, "data");
});

test("bytes that can wait go in one write with the next message, or soon by themselves", async () => {
  const arrived = [];
  const { gateway, near, seen } = pair(undefined, (_header, stream) =>
    stream.on("data", (bytes) => arrived.push(`${bytes}`)),
  );
  const stream = gateway.open({}, () => true);
  const write = vi.spyOn(near, "write");
  stream.write("first");
  gateway.send("a call");
  expect(write).toHaveBeenCalledTimes(1);
  stream.write("second");
  await expect.poll(() => [arrived.join(""), seen.messages]).toEqual(["firstsecond", ["a call"]]);
});

test("single bytes that wait for their reader are kept in a few pieces", async () => {
  const { gateway, near } = pair(undefined, () => {});
  const stream = gateway.open({});
  const bytes = randomBytes(20_000);
  const frames = [...bytes].map((byte) => encodeFrame(FrameType.data, 1, Buffer.of(byte)));
  near.push(Buffer.concat([...frames, encodeFrame(FrameType.end, 1, "")]));
  await setTimeout(0);
  const pieces = [];
  await once(
    stream.on("data", (piece) => pieces.push(piece)),
    "end",
  );
  expect(Buffer.concat(pieces).equals(bytes)).toBe(true);
  expect(pieces.length).toBeLessThan(5);
});

test("an error at one end of a stream is the error at the other", async () => {
  const { gateway } = pair(undefined, (_header, stream) => stream.destroy(new BerthError("NOT_FOUND", "no such file")));
  const [error] = await once(gateway.open({}), "error");
  expect(error).toMatchObject({ code: "NOT_FOUND", message: "no such file" });
});

test.for([
  ["a frame over the limit", Buffer.from([255, 255, 255, 255, 0, 0, 0, 0, 0])],
  ["a message that is not JSON", encodeFrame(FrameType.message, 0, "{")],
  ["data beyond the window", encodeFrame(FrameType.data, 1, Buffer.alloc(300_000))],
  ["credit that was never owed", encodeFrame(FrameType.credit, 1, Buffer.from([0, 16, 0, 0]))],
  ["a stream with one of our ids", encodeFrame(FrameType.open, 3, "{}")],
])("%s closes the channel and fails its streams", async ([, bytes]) => {
  const { gateway, near, seen } = pair();
  const stream = gateway.open({});
  near.push(bytes);
  await once(stream, "error");
  expect(seen.closed).toHaveLength(1);
});
