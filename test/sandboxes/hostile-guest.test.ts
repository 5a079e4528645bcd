import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { KEPT } from "../fixtures/gateway.ts";
import { testWith } from "../fixtures/test.ts";

const entryPoints = [fileURLToPath(new URL("mock-guest.ts", import.meta.url))];
const [{ text: MOCK }] = buildSync({ entryPoints, bundle: true, platform: "node", write: false }).outputFiles;
const GUEST = "$(pgrep -of '^/opt/berth/bin/node --max')";

// With so small a heap, whatever piles up soon ends the gateway.
const test = testWith({
  config: { tenants: { default: { max_history: "20m" } } },
  env: { NODE_OPTIONS: "--max-old-space-size=400" },
});

const auditKilobytes = (gateway, { id }) =>
  Number.parseInt(execFileSync("du", ["-k", gateway.eventsPath(id)], { encoding: "utf8" }), 10);

test.concurrent.for([
  "progress and no answer",
  "new streams, and never reads",
  "nothing, and hangs up",
  "random bytes",
  "a huge length",
  "the longest messages",
  "unasked answers",
  "unasked tasks",
  "empty frames",
  "new streams",
  "requests to the proxy",
  "data past its credit",
  "deep JSON",
  "wide JSON",
  "a long list of faults",
  "a deep answer",
  "small reports",
  "large reports",
  "file contents",
])("a guest that sends %s harms only its own sandbox", { timeout: 180_000 }, async (how, { gateway, expect }) => {
  const [own, neighbour] = await Promise.all([gateway.connect(), gateway.connect({ path: "/mcp/neighbour" })]);
  await own.sh(`cat > ${KEPT}/mock.cjs`, { stdin: MOCK });
  const takeOver = await own.run(`setsid node ${KEPT}/mock.cjs '${how}' ${GUEST} >/dev/null 2>&1 & sleep 25`);
  expect(takeOver.error?.code).toBe("UNAVAILABLE");

  const next = own.call("fs", { action: "list" }, { timeout: 170_000 });
  for (let call = 0; call < 30; call++) expect(await neighbour.sh("sleep 0.05; echo fine")).toBe("fine\n");
  const { success, error, mock } = await next;
  expect(success || error.code).toBeOneOf([true, "UNAVAILABLE"]);
  // Either the mock has answered, or the gateway has given up on it.
  if (!mock)
    await expect.poll(() => gateway.events(own.id).map(({ reason }) => reason)).toContain("it stopped answering");
  expect(auditKilobytes(gateway, own)).toBeLessThan(5000);

  await own.sandbox("stop");
  expect(await own.sh(`wc -c < ${KEPT}/mock.cjs`)).toBe(`${Buffer.byteLength(MOCK)}\n`);
  await own.sandbox("destroy");
  expect((await (await gateway.fetch(`/api/sandboxes/${own.id}/verify`)).json()).ok).toBe(true);
});
