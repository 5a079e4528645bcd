import { once } from "node:events";
import { request } from "node:http";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { expect } from "vitest";
import { WebSocket } from "ws";
import { startGateway } from "../fixtures/gateway.ts";
import { test } from "../fixtures/test.ts";

/** Answers with the request that it got. To a WebSocket it sends back the payload of each short message. */
const SERVER = `require("http").createServer(async (request, response) => {
  const body = await require("stream/consumers").text(request);
  response.setHeader("set-cookie", "a=1; Domain=localhost; Path=/").setHeader("location", "http://localhost:7000/next");
  response.end(JSON.stringify({ url: request.url, headers: request.headers, body }));
}).on("upgrade", ({ headers }, socket) => {
  const accept = crypto.createHash("sha1").update(headers["sec-websocket-key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11").digest("base64");
  socket.write("HTTP/1.1 101 OK\\r\\nUpgrade: websocket\\r\\nConnection: Upgrade\\r\\nSec-WebSocket-Accept: " + accept + "\\r\\n\\r\\n");
  socket.on("data", (frame) => socket.write(Buffer.from([129, frame.length - 6, ...frame.subarray(6).map((byte, at) => byte ^ frame[2 + (at % 4)])])));
  socket.on("end", () => socket.end());
}).listen(7000, "localhost")`;

async function expose(session) {
  await session.sh(`node -e "$SERVER" & until curl -s localhost:7000; do sleep 0.05; done`, { env: { SERVER } });
  return (await session.sandbox("expose", { port: 7000 })).url;
}

/** As a browser would, for which every name under localhost is the loopback. */
async function visit(gateway, url, { body, headers, ...options } = {}) {
  const { host, pathname, search } = new URL(url);
  const outgoing = request(gateway.url + pathname + search, {
    ...options,
    headers: { host, ...headers },
    agent: false,
  });
  const [response] = await once(outgoing.end(body), "response");
  return { status: response.statusCode, headers: response.headers, text: await text(response) };
}

async function openSocket(gateway, url) {
  const socket = new WebSocket(gateway.url, { headers: { host: new URL(url).host } });
  await once(socket, "open");
  return socket;
}

test("a preview serves the sandbox's port on an origin of its own, with WebSockets", async ({ gateway, session }) => {
  const url = await expose(session);
  expect(url).toMatch(new RegExp(`^http://[0-9a-z]{62}\\.localhost:${gateway.env.BERTH_PORT}/$`));
  const answer = await visit(gateway, `${url}api/sandboxes?a=b`, { method: "POST", body: "sent" });
  expect(JSON.parse(answer.text)).toMatchObject({
    url: "/api/sandboxes?a=b",
    body: "sent",
    headers: { host: "localhost:7000" },
  });
  expect(answer.headers).toMatchObject({
    location: `${url}next`,
    "set-cookie": ["a=1; Path=/"],
    "referrer-policy": "same-origin",
  });
  const socket = await openSocket(gateway, url);
  socket.send("ping");
  expect(String((await once(socket, "message"))[0])).toBe("ping");
  socket.terminate();

  const fromPage = await gateway.fetch("/api/sandboxes", { headers: { origin: new URL(url).origin } });
  expect(fromPage.status).toBe(403);
  const calls = () => gateway.events(session.id).filter(({ tool }) => tool === "preview");
  await expect.poll(calls).toMatchObject([{ args: { port: 7000 } }, { result: { requests: 2 } }]);
  expect(JSON.stringify(gateway.events(session.id)) + gateway.output).not.toContain(new URL(url).hostname);
});

test("Berth's token and cookies never reach the sandbox, and the page's own do", async ({ gateway, box }) => {
  const url = await expose(box);
  const seen = async (headers) => JSON.parse((await visit(gateway, url, { headers })).text).headers;
  const ours = await seen({
    authorization: `Bearer ${gateway.token}`,
    cookie: "berth_session=1; app=2; __Host-berth=3",
  });
  expect(ours).not.toHaveProperty("authorization");
  expect(ours.cookie).toBe("app=2");
  expect(await seen({ authorization: "Bearer the-apps" })).toMatchObject({ authorization: "Bearer the-apps" });
});

test("a preview that cannot be served says why", async ({ gateway, session }) => {
  const { url } = await session.sandbox("expose", { port: 7001 });
  await session.sh("true");
  expect(await visit(gateway, url)).toMatchObject({
    status: 502,
    text: expect.stringContaining("listens on port 7001"),
  });
  for (const at of [10, 30, 55]) {
    const guess = url.slice(0, at) + (url[at] === "a" ? "b" : "a") + url.slice(at + 1);
    expect((await visit(gateway, guess)).status).toBe(403);
  }
  await session.sandbox("stop");
  expect((await visit(gateway, url)).text).toContain("not running");
  await session.sandbox("destroy");
  expect((await visit(gateway, url)).status).toBe(404);
});

test("a visit ends when its client has left, though the server holds on", async ({ gateway, session }) => {
  const server =
    'require("net").createServer({ allowHalfOpen: true }, (socket) => socket.once("data", (head) => /101/.test(head) && socket.write("HTTP/1.1 101 OK\\r\\nUpgrade: websocket\\r\\nConnection: Upgrade\\r\\n\\r\\n"))).listen(7000, () => console.log("up"))';
  await session.sh(`node -e "$server" > up & until [ -s up ]; do sleep 0.05; done`, { env: { server } });
  const { host } = new URL((await session.sandbox("expose", { port: 7000 })).url);
  for (const path of ["/silent", "/switch-101"]) {
    const client = connect({ port: new URL(gateway.url).port, host: "127.0.0.1" })
      .on("error", () => {})
      .resume();
    client.end(`GET ${path} HTTP/1.1\r\nHost: ${host}\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n`);
  }
  const visits = () =>
    gateway.events(session.id).filter(({ type, tool }) => type === "call.finished" && tool === "preview");
  await expect.poll(visits).toMatchObject([{ result: { requests: 2 } }]);
});

test("an answer that ends with its connection is not whole if the sandbox stops", async ({ gateway, session }) => {
  const server =
    'require("net").createServer((socket) => socket.once("data", (head) => socket[/whole/.test(head) ? "end" : "write"]("HTTP/1.0 200 OK\\r\\n\\r\\npart"))).listen(7000, () => console.log("up"))';
  await session.sh(`node -e "$server" > up & until [ -s up ]; do sleep 0.05; done`, { env: { server } });
  const { url } = await session.sandbox("expose", { port: 7000 });
  expect((await visit(gateway, `${url}whole`)).text).toBe("part");
  const [response] = await once(
    request(gateway.url, { headers: { host: new URL(url).host }, agent: false }).end(),
    "response",
  );
  await Promise.all([expect(text(response)).rejects.toThrow("aborted"), session.sandbox("stop")]);
});

test("an open WebSocket does not keep the gateway from stopping", async () => {
  await using gateway = await startGateway();
  const socket = await openSocket(gateway, await expose(await gateway.connect()));
  await Promise.all([gateway.kill("SIGTERM"), once(socket, "close")]);
  expect(gateway.process.exitCode).toBe(0);
});

test("behind a proxy a preview has the operator's domain, outlives a restart, and keeps its sandbox awake", async () => {
  await using gateway = await startGateway({ env: { BERTH_PREVIEW_URL: "https://*.preview.example.org" } });
  const session = await gateway.connect();
  const url = await expose(session);
  expect(url).toMatch(/^https:\/\/\w+\.preview\.example\.org\/$/);
  await gateway.kill();
  gateway.configure({ profiles: { default: { idle_timeout: "2s" } } });
  await gateway.start();
  await expect.poll(async () => (await visit(gateway, url)).status).toBe(200);

  const socket = await openSocket(gateway, url);
  const stops = () => gateway.events(session.id).filter(({ type }) => type === "sandbox.stopped");
  await setTimeout(9000);
  expect(stops()).toEqual([]);
  socket.terminate();
  await expect.poll(stops).toHaveLength(1);
});
