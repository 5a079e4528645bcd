import { once } from "node:events";
import { connect, createServer } from "node:net";
import { text } from "node:stream/consumers";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { canonicalHost, parseHostRule } from "../../src/config/hosts.ts";
import { Egress } from "../../src/network/egress.ts";
import { Tally } from "../../src/network/tally.ts";
import { fuzz } from "../fixtures/fuzz.ts";
import { serve } from "./servers.ts";

const PUBLIC = "93.184.215.14";
const site = await serve((_request, response) => response.end("hello"));
site.server.on("connect", (_request, socket) => socket.end("HTTP/1.1 200 OK\r\n\r\n"));

/** An egress whose resolver is `names`, and whose dialler notes each address and then connects to `site`. */
async function egressFor(network, names = {}, proxy = "") {
  const seen = { resolved: [], dialled: [], events: [], rules: { name: "p", network, secrets: [] } };
  const egress = new Egress({
    rules: () => seen.rules,
    record: (type, entry) => seen.events.push({ type, ...entry }),
    outside: {
      ownPort: 8818,
      variables: {},
      proxyFor: () => proxy,
      async resolve(name) {
        seen.resolved.push(name);
        if (!names[name]) throw Object.assign(new Error("no such name"), { code: "ENOTFOUND" });
        return names[name];
      },
      async dial(addresses, port) {
        seen.dialled.push(...addresses.map((address) => `${address} ${port}`));
        const socket = connect(site.port, "127.0.0.1");
        await once(socket, "connect");
        return socket;
      },
    },
  });
  const server = createServer({ allowHalfOpen: true }, (socket) => egress.accept({ port: 28818 }, socket));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const open = (bytes) => {
    const socket = connect(server.address().port, "127.0.0.1");
    socket.write(bytes);
    return socket;
  };
  const ask = async (line) => {
    const socket = open(`${line} HTTP/1.1\r\nHost: elsewhere.test\r\n\r\n`);
    const [answer] = await once(socket, "data");
    socket.destroy();
    return answer.toString().split("\r\n")[0];
  };
  return { ...seen, egress, open, ask, tunnel: (target) => ask(`CONNECT ${target}`) };
}

const notPublic = `127.0.0.1 127.1 2130706433 0x7f.1 0177.0.0.1 127.0.0.1. 0 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1
  169.254.169.254 100.100.100.200 168.63.129.16 192.0.0.192 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 [::1] [::]
  [::ffff:127.0.0.1] [::ffff:a9fe:a9fe] [::127.0.0.1] [64:ff9b::7f00:1] [2002:7f00:1::] [2001::1] [fe80::1] [fec0::1]
  [fd00:ec2::254] [ff02::1] [0:0:0:0:0:0:0:1]`.split(/\s+/);

test("public refuses each address that is not public, in any spelling, and any name that leads to one", async () => {
  const names = Object.fromEntries(notPublic.map((host, index) => [`n${index}.test`, [canonicalHost(host)]]));
  const { ask, tunnel, dialled } = await egressFor("public", names);
  for (const host of [...notPublic, ...Object.keys(names)]) {
    expect(await tunnel(`${host}:443`), host).toMatch(/403 .*not a public one/);
    expect(await ask(`GET http://${host}/`), host).toMatch(/403 .*not a public one/);
  }
  expect(dialled).toEqual([]);
});

test("a connection is refused if the rules stop allowing it while it is being made", async () => {
  const { tunnel, rules, dialled } = await egressFor("public", {
    get "a.test"() {
      rules.network = "none";
      return [PUBLIC];
    },
  });
  expect(await tunnel("a.test:443")).toMatch(/403 .*network is none/);
  expect(dialled).toHaveLength(1);
});

test("a name is resolved once, and only its public addresses are dialled", async () => {
  const { tunnel, resolved, dialled } = await egressFor("public", { "a.test": ["10.0.0.1", PUBLIC, "2606:2800::1"] });
  expect(await tunnel("A.Test.:22")).toContain("200");
  expect(resolved).toEqual(["a.test"]);
  expect(dialled).toEqual([`${PUBLIC} 22`, "2606:2800::1 22"]);
});

test.for([
  [["a.test"], "a.test:443", 200],
  [["a.test"], "a.test:80", 200],
  [["a.test"], "a.test:22", 403],
  [["a.test"], "b.a.test:443", 403],
  [["a.test:22"], "a.test:443", 403],
  [["a.test:*"], "a.test:22", 200],
  [["*.a.test:8443"], "b.a.test:8443", 200],
  [["*.a.test"], "a.test:443", 403],
  [["*.a.test"], "nota.test:443", 403],
  [["*.a.test"], "private.a.test:443", 403],
  [["private.a.test"], "private.a.test:443", 200],
  [["*", "10.0.0.1:5432"], "10.0.0.1:5432", 200],
  [["*", "10.0.0.1:5432"], "10.0.0.1:443", 403],
  [["[FD00::1]:5432"], "[fd00:0::1]:5432", 200],
  [["private.a.test:*"], "private.a.test:8818", 403],
  [["127.0.0.1:8818"], "127.0.0.1:8818", 403],
  [["gone.test"], "gone.test:443", 502],
  [[], "a.test:443", 403],
  ["none", "a.test:443", 403],
  [{ docker: "db" }, "a.test:443", 403],
  ["public", "a%20b:443", 400],
])("with %j, a connection to %s gets %i", async ([network, target, status]) => {
  const names = { "a.test": [PUBLIC], "b.a.test": [PUBLIC], "nota.test": [PUBLIC], "private.a.test": ["10.0.0.1"] };
  const { tunnel, dialled } = await egressFor(network, names);
  expect(await tunnel(target)).toContain(`HTTP/1.1 ${status}`);
  expect(dialled).toHaveLength(status === 200 ? 1 : 0);
});

test("a name that is not listed is never looked up, so DNS carries nothing out", async () => {
  const { tunnel, resolved } = await egressFor(["a.test"]);
  expect(await tunnel("data.other.test:443")).toContain("403");
  expect(resolved).toEqual([]);
});

test("a plain request gets the Host of its URL, and each request on a connection is checked", async () => {
  const { open } = await egressFor(["a.test"], { "a.test": [PUBLIC] });
  const get = (host, more = "") => `GET http://${host}/x?y HTTP/1.1\r\nHost: elsewhere.test\r\n${more}\r\n`;
  const answers = await text(open(get("a.test") + get("b.test", "Connection: close\r\n")));
  expect(answers).toMatch(/200 OK.*hello.*403 /s);
  expect(site.requests.at(-1)).toMatchObject({ url: "/x?y", headers: { host: "a.test" } });
});

test("the gateway's own proxy is asked for the address that was checked", async () => {
  const { tunnel, dialled } = await egressFor(
    "public",
    { "a.test": [PUBLIC], "b.test": ["10.0.0.1"] },
    "http://10.9.9.9:3128",
  );
  const [[asked]] = await Promise.all([once(site.server, "connect"), tunnel("a.test:443")]);
  expect(asked.url).toBe(`${PUBLIC}:443`);
  expect(await tunnel("b.test:443")).toContain("403");
  expect(dialled).toEqual(["10.9.9.9 3128"]);
});

test("bytes that are not HTTP, and requests sent far ahead, end only their own connection", async () => {
  const { open, tunnel } = await egressFor(["a.test"], { "a.test": [PUBLIC] });
  const get = (more = "") => `GET http://a.test/ HTTP/1.1\r\nHost: a.test\r\n${more}\r\n`;
  const upgrade = (to) => get(`Connection: upgrade\r\nUpgrade: ${to}\r\n`);
  const tooSoon = [get(), upgrade("h2c")].flatMap((first) => [
    first + upgrade("websocket"),
    `${first}CONNECT a.test:443 HTTP/1.1\r\n\r\n`,
  ]);
  for (const bytes of ["\x16\x03\x01", get().repeat(100), upgrade("h2c").repeat(100), ...tooSoon]) {
    await new Promise((resolve) => open(bytes).resume().on("error", resolve).on("close", resolve));
    expect(await tunnel("a.test:443")).toContain("200");
  }
});

test("the rules are read at each connection, and a cut ends and records those that are open", async () => {
  const { tunnel, open, rules, egress, events } = await egressFor("public");
  const held = open(`CONNECT ${PUBLIC}:443 HTTP/1.1\r\n\r\n`);
  await once(held, "data");
  rules.network = "none";
  expect(await tunnel(`${PUBLIC}:443`)).toContain("403");
  egress.cut();
  await expect(once(held, "close")).rejects.toThrow("ECONNRESET");
  expect(events.map(({ type }) => type)).toEqual(["net.denied", "net.allowed"]);
});

test("a day's flood of connections makes a bounded number of events, which count them all", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const written = [];
  const tally = new Tally((entry) => written.push(entry));
  for (let second = 0; second < 86_400; second++) {
    tally.add({ host: `h${second}.test`, port: 443, bytes_sent: 2 });
    vi.advanceTimersByTime(1000);
  }
  tally.flush();
  expect(written.length).toBeLessThan(10_000);
  expect(written.reduce((sum, { connections = 1 }) => sum + connections, 0)).toBe(86_400);
  expect(written.reduce((sum, { bytes_sent }) => sum + bytes_sent, 0)).toBe(2 * 86_400);
});

test("whatever is taken as a host rule holds nothing but a host", () => {
  const unit = fc.constantFrom(..."ab1.*:[]/@ \n-é", "::1", ":80", "*.");
  return fuzz(2000, [fc.string({ unit, maxLength: 8 })], (written) => {
    expect(parseHostRule(written)?.host ?? "*").toMatch(/^(\*|(\*\.)?[\w.-]+|[\da-f:]+)$/);
  });
});
