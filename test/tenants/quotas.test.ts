import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { StartQueue } from "../../src/sandboxes/start-queue.ts";
import { Addresses } from "../../src/tenants/addresses.ts";
import { CallRates } from "../../src/tenants/call-rates.ts";
import { Queues } from "../../src/wire/queues.ts";
import { testWith } from "../fixtures/test.ts";

const secrets = [{ url_env: "URL", upstream: "http://127.0.0.1:1", header: "x-key", value_from_env: "BERTH_TOKEN" }];
const test = testWith({
  config: {
    profiles: { keyed: { secrets } },
    tenants: {
      small: { max_sandboxes: 2, max_snapshots: 1 },
      lean: { max_memory: "3g", profiles: ["keyed"] },
      narrow: { max_streams: 2 },
      slow: { calls_per_minute: 10 },
      office: { allowed_ips: ["192.0.2.0/24"] },
    },
  },
});
const sessionOf = async (gateway, tenant) => gateway.connect(await gateway.newToken(tenant));
const together = (count, call) => Promise.all(Array.from({ length: count }, call));
const refusals = ({ dataDir }, tenant) => readFileSync(join(dataDir, "refusals", `${tenant}.jsonl`), "utf8");

test("max_sandboxes and max_snapshots are exact for calls that arrive together, and freed as the hints say", async ({
  gateway,
}) => {
  const session = await sessionOf(gateway, "small");
  const results = await together(8, () => session.run("true", { sandbox: "new" }));
  const [first, second, ...more] = results.filter(({ success }) => success);
  expect(more).toEqual([]);
  expect(results.filter(({ error }) => error?.quota === "max_sandboxes")).toHaveLength(6);
  expect(refusals(gateway, "small").match(/"rule":"max_sandboxes"/g)).toHaveLength(6);
  expect((await session.sandbox("info")).quotas).toMatchObject({ max_sandboxes: 2, running: 2 });

  await session.sandbox("stop", { sandbox: second.sandbox });
  expect((await session.sandbox("create")).success).toBe(true);
  expect((await session.run("true", { sandbox: second.sandbox })).error.quota).toBe("max_sandboxes");

  const snapshot = () => session.sandbox("snapshot", { sandbox: first.sandbox });
  const taken = (await together(3, snapshot)).filter(({ success }) => success);
  expect(taken).toHaveLength(1);
  expect((await snapshot()).error.hint).toContain(taken[0].snapshot);
  await session.sandbox("drop_snapshot", { snapshot: taken[0].snapshot });
  expect((await snapshot()).success).toBe(true);
});

test("a profile with a secret serves only tenants that list it, and max_memory counts each sandbox's limit", async ({
  gateway,
}) => {
  const [lean, other] = [await sessionOf(gateway, "lean"), await sessionOf(gateway, "other")];
  expect((await other.sandbox("create", { profile: "keyed" })).error.rule).toBe("profiles");
  expect((await lean.sandbox("create", { profile: "default" })).error.rule).toBe("profiles");
  expect((await lean.sandbox("info")).profile).toBe("keyed");
  expect((await lean.sandbox("create")).error).toMatchObject({ code: "QUOTA_EXCEEDED", quota: "max_memory" });
});

test("calls_per_minute is exact, and a flood of refusals is counted but not all written", async ({ gateway }) => {
  const session = await sessionOf(gateway, "slow");
  await session.fs("list");
  const results = await together(400, () => session.fs("list"));
  expect(results.filter(({ success }) => success)).toHaveLength(9);
  const denied = gateway.events(session.id, "slow").filter(({ type }) => type === "call.denied");
  expect(denied[0].rule).toBe("calls_per_minute");
  expect(denied.length).toBeLessThan(320);

  const metrics = await (await gateway.fetch("/metrics")).text();
  expect(metrics).toContain('berth_refusals_total{tenant="slow",rule="calls_per_minute"} 391');
  expect(metrics).toContain('berth_calls_total{tenant="slow",tool="fs",outcome="ok"} 10');
  expect(metrics).toContain('berth_sandboxes{tenant="slow",state="running"} 1');
  expect(metrics).toMatch(/berth_pool_containers.*berth_starts_waiting/s);
});

test("max_streams counts streams of every kind, links too, and leaves calls alone", async ({ gateway }) => {
  const { token, as } = await gateway.newToken("narrow");
  const session = await gateway.connect({ token });
  const { url } = await session.sandbox("link", { path: "." });
  const get = (route, accept) => gateway.fetch(`/api/sandboxes/${session.id}/${route}`, { headers: { ...as, accept } });
  const streams = await together(2, () => get("events", "text/event-stream"));
  expect((await (await get("archive", "*/*")).json()).error.quota).toBe("max_streams");
  expect((await fetch(url)).status).toBe(429);
  expect((await session.fs("list")).success).toBe(true);
  await streams[0].body.cancel();
  await expect.poll(async () => (await fetch(url, { method: "HEAD" })).status).toBe(200);
  await streams[1].body.cancel();
});

test("a request to a link or a preview counts in its tenant's fair share until it is answered", async ({ gateway }) => {
  const session = await sessionOf(gateway, "sharing");
  await session.sh(
    `node -e 'http.createServer((_, r) => r.end()).listen(3000)' & until curl -s localhost:3000; do sleep 0.05; done`,
  );
  const link = await session.sandbox("link", { path: "a", upload: true });
  const headers = { host: new URL((await session.sandbox("expose", { port: 3000 })).url).host };
  const company = setInterval(() => gateway.fetch("/api/session").then((response) => response.text()), 100);
  onTestFinished(() => clearInterval(company));
  await gateway.fetch("/api/session");
  // An upload that is never ended keeps one request open, so each later one waits for its turn.
  const held = request(link.url, { method: "PUT" }).on("error", () => {});
  held.write("a");
  onTestFinished(() => void held.destroy());
  await expect.poll(() => gateway.events(session.id, "sharing").at(-1).tool).toBe("upload");
  for (const [url, options] of [[link.url], [gateway.url, { headers }]]) {
    const began = performance.now();
    await together(30, async () => (await once(request(url, options).end(), "response"))[0].resume());
    expect(performance.now() - began).toBeGreaterThan(250);
  }
});

test("a call's place in the quota is free again after a minute", () => {
  const rates = new CallRates({ tenants: { a: { calls_per_minute: 1 } } });
  rates.take("a", 0);
  expect(() => rates.take("a", 59_000)).toThrow("calls_per_minute");
  rates.take("a", 61_000);
});

test("a tenant's first start does not wait behind another's hundred", async () => {
  const queue = new StartQueue({ hasCompany: () => false });
  const order = [];
  const start = (tenant) => queue.run(tenant, () => new Promise((done) => setImmediate(done, order.push(tenant))));
  await Promise.all([together(100, () => start("many")), together(3, () => start("few"))]);
  expect(order.indexOf("few")).toBe(6);
  expect(order.lastIndexOf("few")).toBeLessThan(20);
});

test("a tenant's readings of history wait for its own, and for no other tenant's", async () => {
  const turns = new Queues(1);
  const order = [];
  let finish;
  const held = new Promise((resolve) => (finish = resolve));
  const own = [turns.run("a", () => held), turns.run("a", async () => order.push("a"))];
  await turns.run("b", async () => order.push("b"));
  finish();
  await Promise.all(own);
  expect(order).toEqual(["b", "a"]);
});

test("allowed_ips is not fooled by a forwarded address from a peer that is no listed proxy", async ({ gateway }) => {
  const { as } = await gateway.newToken("office");
  expect((await gateway.fetch("/api/sandboxes", { headers: { ...as, "x-forwarded-for": "192.0.2.7" } })).status).toBe(
    403,
  );
  expect(JSON.parse(refusals(gateway, "office"))).toMatchObject({ rule: "allowed_ips", address: "127.0.0.1" });
});

test("behind listed proxies, the client is the last address that is not one of them", () => {
  const addresses = new Addresses({ tenants: {}, trusted_proxies: ["127.0.0.1", "10.0.0.0/8"] });
  expect(addresses.clientOf("::ffff:127.0.0.1", "192.0.2.7, 198.51.100.1:4711, 10.0.0.2")).toBe("198.51.100.1");
  expect(addresses.clientOf("127.0.0.1", "192.0.2.7, nonsense")).toBe("unknown");
});
