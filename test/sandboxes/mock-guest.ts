// Runs in a sandbox, where it takes the guest's place and behaves badly. Its arguments: how, and the guest's pid.
import { randomBytes, randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { encodeFrame, FrameType, frameReader } from "../../src/wire/frames.ts";

const [how, guest] = process.argv.slice(2);
const build = readFileSync(`/proc/${guest}/cmdline`, "utf8").split("\0").at(-2);
const boot = randomUUID();

const message = (value) => encodeFrame(FrameType.message, 0, typeof value === "string" ? value : JSON.stringify(value));
const result = (id, output) => message(`{"type":"result","id":"${id}","call":1,"free":0,"output":${output}}`);
const many = (count, make) => Buffer.concat(Array.from({ length: count }, make));
const nested = (depth) => `{"a":${"[".repeat(depth)}${"]".repeat(depth)}}`;
const change = (path, entry) => message({ path, entry, cause: "call", call: 2, after: 2 });
const REQUEST = "GET http://a.test/ HTTP/1.1\r\nHost: a.test\r\n\r\n";

let count = 0;
const open = (kind, use = () => []) => {
  const id = 2 * ++count;
  return Buffer.concat([
    encodeFrame(FrameType.open, id, JSON.stringify({ kind, params: { port: 28_818 } })),
    ...use(id),
  ]);
};

/** `flood` is sent without end, and `report` too, on the history's stream and within its credit. */
const behaviours = {
  "random bytes": { flood: () => randomBytes(65_536) },
  "a huge length": { flood: () => Buffer.alloc(9, 255) },
  "the longest messages": { flood: () => message({ type: "progress", id: "x", text: "x".repeat(33_000_000) }) },
  "unasked answers": { flood: () => many(1000, () => result(count++, "{}")) },
  "unasked tasks": { flood: () => many(1000, () => message({ type: "task", id: "x", call: 1, output: {} })) },
  "progress and no answer": {
    flood: () => many(1000, () => message({ type: "progress", id: "x", text: "." })),
    mute: true,
  },
  "nothing, and hangs up": { mute: true, hangsUp: true },
  "empty frames": { flood: () => many(5000, () => encodeFrame(FrameType.data, 1, "")) },
  "new streams": { flood: () => many(500, () => open("egress", (id) => [encodeFrame(FrameType.reset, id, "")])) },
  "requests to the proxy": {
    flood: () => many(20, () => open("egress", (id) => [encodeFrame(FrameType.data, id, REQUEST.repeat(30))])),
  },
  "data past its credit": {
    flood: () => open("egress", (id) => [encodeFrame(FrameType.data, id, Buffer.alloc(2 ** 20))]),
  },
  "new streams, and never reads": { flood: () => many(1000, () => open("none")), deaf: true },
  "deep JSON": { flood: () => result("x", nested(15_000_000)) },
  "wide JSON": { flood: () => result("x", `{"a":[${"{},".repeat(10_000_000)}0]}`) },
  "a long list of faults": { flood: () => result("x", `{"images":[${"{},".repeat(490_000)}0]}`) },
  "a deep answer": { answer: nested(100_000) },
  "small reports": {
    report: () => Buffer.concat([change("a", { type: "link", target: `${count++}` }), message('"end"')]),
  },
  "large reports": {
    report: () => many(1000, (_, index) => change(`${index}`, { type: "link", target: `${count++}` })),
  },
  "file contents": {
    report: () =>
      Buffer.concat([
        encodeFrame(FrameType.data, 0, randomBytes(65_536)),
        change("a", { type: "file", mode: 0o644, size: 65_536, sha256: "0".repeat(64) }),
      ]),
  },
};
const { flood, report, answer = '{"mock":true}', mute, deaf, hangsUp } = behaviours[how];

function serve(socket) {
  const history = { id: 0, credit: 256 * 1024 };
  const sendReports = () => {
    while (history.credit > 100_000) {
      const bytes = report();
      history.credit -= bytes.length;
      socket.write(encodeFrame(FrameType.data, history.id, bytes));
    }
  };
  const sendFlood = () => socket.write(flood(), (error) => error || setImmediate(sendFlood));
  const read = frameReader(({ type, stream, payload }) => {
    if (type === FrameType.message) {
      const { type, id, method } = JSON.parse(payload);
      if (type === "request" && !mute) socket.write(result(id, method === "ping" ? '{"tasks":0}' : answer));
      if (type !== "hello") return;
      socket.write(message({ type: "welcome", boot, build }));
      if (deaf) socket.pause();
      if (hangsUp) setTimeout(() => socket.destroy(), 2500);
      if (flood) sendFlood();
    } else if (report && type === FrameType.open && JSON.parse(payload).kind === "changes") {
      history.id = stream;
      sendReports();
    } else if (stream === history.id && type === FrameType.credit) {
      history.credit += payload.readUInt32BE();
      sendReports();
    }
  });
  socket.on("data", read).on("error", () => {});
}

process.kill(Number(guest), "SIGKILL");
const server = createServer(serve);
const listen = () => server.listen("\0berth-guest");
server.on("error", () => setTimeout(listen, 1));
listen();
