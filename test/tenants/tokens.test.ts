import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { expect } from "vitest";
import { WebSocket } from "ws";
import { test } from "../fixtures/test.ts";

const statusFor = async (gateway, { as }) => (await gateway.fetch("/api/sandboxes", { headers: as })).status;

test("a token works at once, is stored only as a hash, and stops working the moment it is revoked", async ({
  gateway,
}) => {
  const made = await gateway.newToken("acme", "--note", "laptop");
  expect(await statusFor(gateway, made)).toBe(200);
  expect(await statusFor(gateway, { as: { authorization: `Bearer ${made.token}x` } })).toBe(401);

  const folder = join(gateway.dataDir, "tokens");
  const stored = readdirSync(folder).map((file) => readFileSync(join(folder, file), "utf8"));
  const { stdout } = await gateway.cli(["token", "list", "--json"]);
  expect(stored.join() + stdout).not.toContain(made.token.slice(-32));
  expect(JSON.parse(stdout).tokens).toMatchObject([{ id: made.id, tenant: "acme", role: "user", note: "laptop" }]);

  expect((await gateway.cli(["token", "revoke", made.id])).code).toBe(0);
  const refused = await gateway.fetch("/api/sandboxes", { headers: made.as });
  expect([refused.status, (await refused.json()).error.hint]).toEqual([401, expect.stringContaining("revoked")]);
  expect((await gateway.cli(["token", "revoke", made.id])).stderr).toContain("no token with that id");
});

test("a token expires", async ({ gateway }) => {
  expect(await statusFor(gateway, await gateway.newToken("acme", "--expires", "1ms"))).toBe(401);
  expect(await statusFor(gateway, await gateway.newToken("acme", "--expires", "30d"))).toBe(200);
});

test.for([
  [["--tenant", "../default"], "a tenant's name"],
  [["--tenant", "Default"], "small letters"],
  [["--expires", "soon"], "such as 12h"],
  [["--role", "admin", "--sandbox", "a"], "cannot go with"],
  [["--all-tenants"], "needs --role auditor"],
])("token create %j is refused", async ([options, reason], { gateway }) => {
  expect(await gateway.cli(["token", "create", ...options])).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining(reason),
  });
});

test("revoking ends the token's streams, links and previews, and nobody else's", async ({ gateway }) => {
  const [leaving, staying] = [await gateway.newToken("acme"), await gateway.newToken("acme")];
  const open = async ({ token, as }) => {
    const session = await gateway.connect({ token, path: "/mcp/team" });
    await session.fs("write", { path: "a.txt", content: "a" });
    const link = (await session.sandbox("link", { path: "a.txt" })).url;
    const { host } = new URL((await session.sandbox("expose", { port: 3000 })).url);
    const stream = await gateway.fetch("/api/sandboxes/team/events", {
      headers: { ...as, accept: "text/event-stream" },
    });
    const shell = new WebSocket(`${gateway.url}/api/sandboxes/team/shell`, { headers: as });
    await once(shell, "message");
    const ended = [];
    stream.text().catch(() => ended.push("events"));
    shell.on("close", () => ended.push("shell"));
    const preview = async () =>
      (await once(get(gateway.url, { headers: { host } }), "response"))[0].resume().statusCode;
    return { session, shell, ended, statuses: async () => [(await fetch(link)).status, await preview()] };
  };
  const [gone, kept] = [await open(leaving), await open(staying)];
  await kept.session.run(`node -e 'http.createServer((_, r) => r.end()).listen(3000)'`, { run_in_background: true });
  await expect.poll(gone.statuses).toEqual([200, 200]);

  await gateway.cli(["token", "revoke", leaving.id]);
  expect(await gone.statuses()).toEqual([403, 403]);
  await expect.poll(() => gone.ended.toSorted()).toEqual(["events", "shell"]);
  expect(await kept.statuses()).toEqual([200, 200]);
  expect(kept.ended).toEqual([]);
  kept.shell.close();
  await gateway.cli(["token", "revoke", staying.id]);
});

test("a token for one sandbox is sent to it, and can make no other", async ({ gateway }) => {
  const session = await gateway.connect(await gateway.newToken("solo", "--sandbox", "mine"));
  expect(await session.sandbox("info")).toMatchObject({ name: "mine", tenant: "solo" });
  for (const refused of [
    session.run("true", { sandbox: "new" }),
    session.sandbox("fork"),
    session.sandbox("create", { name: "b" }),
  ])
    expect((await refused).error).toMatchObject({ code: "DENIED", rule: "sandbox" });
  expect(gateway.events(session.id, "solo").filter(({ type }) => type === "call.denied")).toMatchObject([
    { rule: "sandbox" },
  ]);
});
