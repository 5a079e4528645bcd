import { Duplex } from "node:stream";
import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Channel } from "../../src/wire/channel.ts";
import { encodeFrame, frameReader } from "../../src/wire/frames.ts";
import { parseUntrusted } from "../../src/wire/json.ts";
import { anyBytes, chunking, fuzz, mutated } from "../fixtures/fuzz.ts";

const payload = fc.oneof(
  anyBytes(30),
  fc.json().map((value) => Buffer.from(value)),
  fc.constantFrom("", "null", "\0\0\0\x01").map((value) => Buffer.from(value)),
);
const frames = fc.array(fc.record({ type: fc.nat(6), stream: fc.nat(4), payload }));
const encode = (frames) => Buffer.concat(frames.map(({ type, stream, payload }) => encodeFrame(type, stream, payload)));
const rubbish = fc.oneof(anyBytes(), frames.map(encode), mutated(frames.map(encode)));

function readAll(chunks) {
  const seen = [];
  const read = frameReader((frame) => seen.push(frame));
  try {
    for (const chunk of chunks) read(chunk);
  } catch (error) {
    seen.push(error.code);
  }
  return seen;
}

test("frames are read as they were written, in any chunks", () =>
  fuzz(100, [frames, chunking], (frames, cut) => expect(readAll(cut(encode(frames)))).toEqual(frames)));

test("any bytes give the same frames or the same refusal, in any chunks", () =>
  fuzz(200, [rubbish, chunking], (bytes, cut) => {
    const whole = readAll([bytes]);
    expect(readAll(cut(bytes))).toEqual(whole);
    for (const item of whole) expect(item.payload ? "TOO_LARGE" : item).toBe("TOO_LARGE");
  }));

test("whatever a guest sends, the channel throws nothing, closes once, and takes all its streams with it", () =>
  fuzz(200, [rubbish, chunking], async (bytes, cut) => {
    const connection = new Duplex({ read() {}, write: (_chunk, _encoding, done) => done() });
    const [streams, reasons] = [[], []];
    const channel = new Channel(connection, "gateway", {
      message() {},
      stream: (_header, stream) => streams.push(stream.pipe(stream)),
      closed: (reason) => reasons.push(reason),
    });
    streams.push(channel.open({}).resume(), channel.open({}).end("a"));
    for (const chunk of [...cut(bytes), null]) connection.push(chunk);
    while (!connection.destroyed) await setImmediate();
    expect(reasons).toHaveLength(1);
    expect(streams.filter(({ destroyed }) => !destroyed)).toEqual([]);
  }));

test("a guest's JSON is read as any JSON is, unless it is too deep or too wide", async () => {
  const outcome = (parse) =>
    Promise.resolve()
      .then(parse)
      .catch(({ name }) => name);
  const brackets = fc
    .array(fc.constantFrom("[".repeat(300), '"', "\\"))
    .map((parts) => JSON.stringify([parts.join(""), parts]));
  await fuzz(300, [fc.oneof(brackets, fc.json(), mutated(fc.json(), [...'"\\[]']))], async (text) => {
    const bytes = Buffer.from(text);
    expect(await outcome(() => parseUntrusted(bytes))).toEqual(await outcome(() => JSON.parse(bytes.toString())));
  });
  for (const text of [`["\\\\",${"[".repeat(300)}${"]".repeat(301)}`, `[${"0,".repeat(2 ** 20)}0]`])
    expect(() => parseUntrusted(Buffer.from(text))).toThrow("too");
});
