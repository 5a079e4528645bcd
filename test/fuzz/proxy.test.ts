import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { Egress } from "../../src/network/egress.ts";
import { Previews } from "../../src/network/previews.ts";
import { Stream } from "../../src/wire/stream.ts";
import { anyBytes, chunking, fuzz, mutated } from "../fixtures/fuzz.ts";

const OK = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";
const LISTED = "192.0.2.1";
const PIECES = [
  ...["\r\n", "\r\n\r\n", "\n", " ", "\0", "@", "\\", "#", ":0", ":99999", "[", "%00", "b.test", "@b.test", "a.test@"],
  ...["Content-Length: 3\r\n", "Transfer-Encoding: chunked\r\n", "Connection: upgrade\r\nUpgrade: h2c\r\n"],
  ...[
    "Connection: upgrade\r\nUpgrade: websocket\r\n",
    "Expect: 100-continue\r\n",
    "Trailer: a\r\n",
    "101",
    "099",
    "100",
  ],
];
const REQUESTS = [
  "GET http://a.test/x?y HTTP/1.1\r\nHost: a.test\r\n\r\n",
  "GET http://b.test/ HTTP/1.1\r\nHost: a.test\r\n\r\n",
  "PUT http://a.test/ HTTP/1.1\r\nHost: a.test\r\nContent-Length: 3\r\n\r\nabc",
  "POST http://a.test/ HTTP/1.1\r\nHost: a.test\r\nTransfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n0\r\n\r\n",
  "GET http://a.test/ HTTP/1.1\r\nHost: a.test\r\nConnection: upgrade\r\nUpgrade: h2c\r\n\r\n",
  "GET http://a.test/ HTTP/1.1\r\nHost: a.test\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n",
  "CONNECT a.test:443 HTTP/1.1\r\n\r\n",
];
const ANSWERS = [
  OK,
  "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n",
  "HTTP/1.1 101 OK\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\nok",
];
const bytesOf = (texts) => fc.constantFrom(...texts).map((value) => Buffer.from(value));

/**
 * A proxy that may reach a.test, whose resolver makes up an address, and whose dialler connects to a server on loopback.
 * It gives a way to send it bytes on a new stream, which goes on until the proxy ends it or `enough` has come back.
 */
async function proxy() {
  let upstreamSays;
  const site = createServer((socket) =>
    socket
      .on("error", () => {})
      .end(upstreamSays)
      .resume(),
  );
  await once(site.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void site.close());

  return async (chunks, answer, enough) => {
    upstreamSays = answer;
    const [asked, sockets] = [[], []];
    const outside = {
      variables: {},
      proxyFor: () => "",
      resolve: async (name) => (name === "a.test" ? [LISTED] : [name]),
      async dial(addresses, port) {
        asked.push(`${addresses} ${port}`);
        const socket = connect({ host: "127.0.0.1", port: site.address().port, allowHalfOpen: true });
        sockets.push(socket.on("error", () => {}));
        await once(socket, "connect");
        return socket;
      },
    };
    const egress = new Egress({ outside, rules: () => ({ name: "p", network: ["a.test"], secrets: [] }), record() {} });
    const ends = [1, 0].map(
      (other) =>
        new Stream((type, payload) =>
          setImmediate().then(
            () => ends[other].destroyed || ends[other].receive({ type, payload: Buffer.from(payload) }),
          ),
        ),
    );
    egress.accept({ port: 28_818 }, ends[0]);
    let heard = "";
    const done = new Promise((resolve) => {
      ends[1].on("data", (chunk) => {
        heard += chunk.toString("latin1");
        if (enough?.test(heard)) resolve();
      });
      ends[1].on("end", resolve).on("close", resolve);
    });
    for (const chunk of chunks) {
      ends[1].write(chunk);
      await setImmediate();
    }
    if (!enough) ends[1].end();
    await done;
    ends[1].destroy();
    while (!ends[0].destroyed || sockets.some(({ destroyed }) => !destroyed)) await setImmediate();
    for (const target of asked) expect([`${LISTED} 80`, `${LISTED} 443`]).toContain(target);
    return heard;
  };
}

test("a request to the proxy gets the same answer in any chunks", async () => {
  const send = await proxy();
  await fuzz(40, [bytesOf(REQUESTS), chunking], async (request, cut) => {
    const heard = await send(cut(request), OK, /ok$|\.\n$/);
    expect(heard).toMatch(request.includes("b.test") ? /^HTTP\/1.1 403 / : /^HTTP\/1.1 200 .*ok$/s);
  });
});

test("whatever is sent to the proxy, it connects only to a listed host, and leaves nothing open", async () => {
  const send = await proxy();
  const requests = fc.array(bytesOf(REQUESTS), { minLength: 1, maxLength: 3 }).map((all) => Buffer.concat(all));
  await fuzz(150, [fc.oneof(mutated(requests, PIECES), requests, anyBytes()), chunking], (bytes, cut) =>
    send(cut(bytes), OK).then(() => {}),
  );
});

test("whatever a server answers, the request gets a status or loses its connection", async () => {
  const send = await proxy();
  await fuzz(100, [bytesOf(REQUESTS.slice(0, -1)), mutated(bytesOf(ANSWERS), PIECES)], async (request, answer) => {
    expect(await send([request], answer, /\r\n\r\n/)).toMatch(/^(HTTP\/1\.1 \d{3} |$)/);
  });
});

test("no host name but the one that was given out leads to a preview", () => {
  const previews = new Previews("secret");
  previews.serveAt(undefined, 8818);
  const { host } = new URL(previews.urlOf(`sb_${"a".repeat(32)}`, 3000));
  const labels = fc.stringMatching(/^[0-9a-z]{62}$/).map((label) => `${label}.localhost`);
  return fuzz(200, [fc.oneof(mutated(fc.constant(host), [..."0z."]), labels)], (other) => {
    expect(previews.find(other) !== undefined).toBe(other.slice(0, 63).toLowerCase() === host.slice(0, 63));
  });
});
