import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { buffer } from "node:stream/consumers";
import { afterAll, expect } from "vitest";
import { startGateway } from "../fixtures/gateway.ts";
import { testWith } from "../fixtures/test.ts";
import { netEvents, serve } from "./servers.ts";

const large = randomBytes(8 * 2 ** 20);
const sha = (bytes) => createHash("sha256").update(bytes).digest("hex");
const site = await serve(async (request, response) => {
  if (request.url === "/hold") return response.flushHeaders();
  response.end(request.url === "/large" ? large : sha(await buffer(request)));
});
const counter = createServer({ allowHalfOpen: true }, (socket) => {
  let count = 0;
  socket.on("data", (chunk) => (count += chunk.length)).on("end", () => socket.end(`${count} bytes`));
});
await once(counter.listen(0, "127.0.0.1"), "listening");
afterAll(() => counter.close());
const named = 'content-disposition: attachment; filename="résumé 履歴.txt"\r\n';
const answers = {
  "/sized": `HTTP/1.1 200 OK\r\ncontent-length: 2\r\n${named}\r\nok`,
  "/chunked": `HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n${named}\r\n2\r\nok\r\n0\r\n\r\n`,
};
/** It leaves a connection that asks for /silent in `silent`, unanswered. */
const silent = [];
const raw = createServer({ allowHalfOpen: true }, (socket) =>
  socket
    .on("error", () => {})
    .once("data", (request) => {
      const [, path] = String(request).split(" ");
      if (answers[path]) socket.end(answers[path]);
      else if (path === "/silent") silent.push(socket);
      else socket.write("HTTP/1.0 200 OK\r\n\r\npartial", () => setTimeout(() => socket.resetAndDestroy(), 300));
    }),
);
await once(raw.listen(0, "127.0.0.1"), "listening");
afterAll(() => raw.close());

const url = `http://127.0.0.1:${site.port}`;
const rawUrl = `http://127.0.0.1:${raw.address().port}`;
const network = [site.port, counter.address().port, raw.address().port].map((port) => `127.0.0.1:${port}`);
const test = testWith({
  config: {
    profiles: {
      default: { network },
      closed: {},
    },
  },
});

test.for([
  ["a plain request to the proxy", "--noproxy ''"],
  ["a tunnel", "--noproxy '' --proxytunnel"],
  ["an offer of HTTP/2", "--noproxy '' --http2"],
  ["a listed port of localhost", ""],
])("large bodies pass whole both ways through %s", async ([, options], { box }) => {
  const output = await box.sh(`curl -fsS ${options} ${url}/large -o f && curl -fsS ${options} -T f ${url}/hash`);
  expect(output).toBe(sha(large));
});

test.for(Object.keys(answers))("the bytes of a header pass unchanged in %s", async (path, { box }) => {
  expect(await box.sh(`curl -si --noproxy '' ${rawUrl}${path}`)).toContain(named);
});

test.for([
  ["a plain request to the proxy", "--noproxy ''"],
  ["one of HTTP/1.0", "--noproxy '' --http1.0"],
  ["a tunnel", "--noproxy '' --proxytunnel"],
  ["a listed port of localhost", ""],
])("an answer that the server resets does not pass for whole through %s", async ([, options], { box }) => {
  expect(await box.run(`curl -s ${options} ${rawUrl}/reset`)).toMatchObject({ output: "partial", exit_code: 56 });
});

test("a connection whose program has gone is released, and one that waits is not", async ({ gateway, session }) => {
  await session.python(`from socket import *
gone, waiting = (create_connection(("localhost", ${raw.address().port})) for _ in "12")
for each in gone, waiting:
    each.setsockopt(IPPROTO_TCP, TCP_LINGER2, 1)  # or the kernel remembers a closed one for a minute
    each.sendall(b"GET /silent ")
    each.shutdown(SHUT_WR)
gone.close()`);
  await expect.poll(() => netEvents(gateway, session.id, "net.allowed"), { timeout: 40_000 }).toHaveLength(1);
  for (const socket of silent) socket.end("late");
  expect((await session.python("waiting.recv(9).decode()")).result).toBe("late");
});

test("a connection beyond the limit is refused, and recorded", async ({ gateway, session }) => {
  const { notice } = await session.python(`import socket
held = [socket.create_connection(("localhost", ${site.port})) for _ in range(769)]
held[-1].recv(1)`);
  expect(notice).toContain("768 connections open");
  expect(netEvents(gateway, session.id, "net.denied")).toMatchObject([{ host: "*" }]);
  await session.sandbox("destroy");
});

test("a listed port carries raw TCP, with each direction ending by itself", async ({ box }) => {
  const code = `import socket; s = socket.create_connection(("localhost", ${counter.address().port}))
s.sendall(b"x" * 1000000); s.shutdown(socket.SHUT_WR); print(s.recv(99).decode())`;
  expect(await box.sh("python", { stdin: code })).toBe("1000000 bytes\n");
});

test("the sandbox's own localhost is not sent to the proxy", async ({ gateway, session }) => {
  const script = `require("http").createServer((_, r) => r.end("own")).listen(7000, async () => {
    for (const host of ["localhost", "127.0.0.1", "sandbox"]) console.log(await (await fetch("http://" + host + ":7000")).text());
    require("child_process").exec("curl -s localhost:7000 127.0.0.1:7000", (_, out) => process.exit(console.log(out)));
  })`;
  expect(await session.sh("node", { stdin: script })).toBe("own\nown\nown\nownown\n");
  expect(netEvents(gateway, session.id, "net.denied")).toEqual([]);
});

test("another profile inherits no network, and each shell and interpreter is told why", async ({ gateway }) => {
  const session = await gateway.connect({ path: "/mcp?profile=closed" });
  const why = /refused the connection to a\.test:(443|80): this sandbox's network is none.*profiles\.closed\.network/;
  expect((await session.run("curl https://a.test")).notice).toMatch(why);
  expect((await session.run("curl -s http://a.test", { shell_name: "x" })).output).toMatch(why);
  expect((await session.python("import urllib.request as r; r.urlopen('https://a.test')")).error.message).toMatch(why);
  expect((await session.js("await fetch('https://a.test')")).notice).toMatch(why);
  expect(await session.sandbox("info")).toMatchObject({ network: "none", secrets: [] });
});

test("a call that fails on a port of localhost is told whose localhost that is", async ({ box }) => {
  const notice = /localhost is the sandbox itself.*profiles\.default\.network/;
  expect((await box.run("curl localhost:7001")).notice).toMatch(notice);
  expect((await box.python("import socket; socket.create_connection(('localhost', 7001))")).notice).toMatch(notice);
  expect((await box.run("echo Connection refused")).notice).toBeUndefined();
});

test("info shows the list", async ({ box }) => {
  expect((await box.sandbox("info")).network).toEqual(network);
});

test("a connection that lasts is recorded while open, and with its bytes when the sandbox stops", async ({
  gateway,
  session,
}) => {
  await session.run(`curl ${url}/hold`, { run_in_background: true });
  await expect.poll(() => netEvents(gateway, session.id, "net.opened")).toMatchObject([{ port: site.port }]);
  await session.sandbox("stop");
  const [{ bytes_received, address }] = netEvents(gateway, session.id, "net.allowed");
  expect(bytes_received).toBeGreaterThan(0);
  expect(address).toBe("127.0.0.1");
});

test("a flood of refusals is summed in the audit, and told in a few lines", async ({ gateway, session }) => {
  // On a busy machine it outlasts the wait, and goes on as a task.
  let result = await session.run("curl -s 'http://h[1-1200].test' >/dev/null");
  expect(result.notice.match(/refused/g)).toHaveLength(3);
  while (result.status === "running") result = await session.call("terminal", { bg_status: result.task_id });
  await session.sandbox("stop");
  const events = netEvents(gateway, session.id, "net.denied");
  expect(events.length).toBeLessThan(1100);
  expect(events.reduce((sum, { connections = 1 }) => sum + connections, 0)).toBe(1200);
}, 180_000);

test("a new list takes effect in a running sandbox when the gateway starts again", async () => {
  await using gateway = await startGateway();
  const curl = async () => (await gateway.connect({ path: "/mcp/kept" })).run(`curl -fsS ${url}`);
  expect((await curl()).success).toBe(false);
  await gateway.kill();
  gateway.configure({ profiles: { default: { network: [...network, `127.0.0.1:${gateway.env.BERTH_PORT}`] } } });
  await gateway.start();
  expect((await curl()).success).toBe(true);
  const own = await (await gateway.connect({ path: "/mcp/kept" })).run(`curl -fsS ${gateway.url}/health`);
  expect(own).toMatchObject({ success: false, notice: expect.stringContaining("the gateway's own port") });
});
