// Everyday requests are answered without the SDK. A client must not be able to tell.
import { expect } from "vitest";
import { test } from "../fixtures/test.ts";

const VERSION = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES = "io.modelcontextprotocol/clientCapabilities";
const modernHeaders = { "mcp-protocol-version": "2026-07-28", "mcp-method": "tools/call", "mcp-name": "fs" };
const modernMeta = { [VERSION]: "2026-07-28", [CAPABILITIES]: {} };
const call = (params = {}) => ({
  method: "tools/call",
  params: { name: "fs", arguments: { action: "stat", path: "nothing" }, ...params },
});

test.for([
  ["the 2025 revisions", {}, {}],
  ["2026-07-28", modernHeaders, modernMeta],
])("in %s, a call is answered as the SDK answers it", async ([, headers, _meta], { gateway }) => {
  const answer = async (extra) => {
    const response = await gateway.post(call({ _meta, ...extra }), headers, "/mcp/alike");
    const body = (await response.text()).replace(/call\\?":\d+/g, (text) => text.replace(/\d+/, "0"));
    return { status: response.status, type: response.headers.get("content-type"), body: JSON.parse(body) };
  };
  await answer();
  const ours = await answer();
  expect(ours.body.result.structuredContent).toMatchObject({ success: true, exists: false });
  expect(ours).toEqual(await answer({ unknownToUs: true }));
});

test.for([
  ["accepts no event stream", call(), { accept: "application/json" }, 406],
  ["is not sent as JSON", call(), { "content-type": "text/plain" }, 415],
  ["names an unknown revision", call(), { "mcp-protocol-version": "2020-01-01" }, 400],
  ["has a null id", { ...call(), id: null }, {}, 400],
  ["has a made-up session", call(), { "mcp-session-id": "a.b" }, 404],
  ["has the new headers and no envelope", call(), modernHeaders, 400],
  ["has the envelope and no headers", call({ _meta: modernMeta }), {}, 400],
  ["names no capabilities", call({ _meta: { [VERSION]: "2026-07-28" } }), modernHeaders, 400],
  ["names another tool in its header", call({ _meta: modernMeta }), { ...modernHeaders, "mcp-name": "git" }, 400],
])("a call that %s is refused, and makes no sandbox", async ([, message, headers, status], { gateway }) => {
  expect((await gateway.post(message, headers, "/mcp/refused")).status).toBe(status);
  expect((await gateway.fetch("/api/sandboxes/refused")).status).toBe(404);
});

test("progress comes as events before the answer, and a call with none is plain JSON", async ({ gateway }) => {
  const run = (command) =>
    gateway.post(call({ name: "terminal", arguments: { command }, _meta: { progressToken: "t" } }), {}, "/mcp/alike");
  expect((await run("true")).headers.get("content-type")).toBe("application/json");

  const response = await run("echo hi");
  expect(response.headers.get("content-type")).toBe("text/event-stream");
  const events = [...(await response.text()).matchAll(/^data: (.*)$/gm)].map(([, json]) => JSON.parse(json));
  expect(events).toMatchObject([
    { jsonrpc: "2.0", method: "notifications/progress", params: { progressToken: "t", progress: 1, message: "hi\n" } },
    { jsonrpc: "2.0", id: 1, result: { structuredContent: { output: "hi\n" } } },
  ]);
});

test.for([
  ["alone", (message) => message],
  ["in a batch", (message) => [message]],
])("a call that was sent %s gets no answer once it is cancelled", async ([name, wrap], { gateway }) => {
  const params = { protocolVersion: "2025-03-26", capabilities: {}, clientInfo: { name: "test", version: "1" } };
  const session = (await gateway.post({ method: "initialize", params })).headers.get("mcp-session-id");
  const post = (message) => gateway.post(JSON.stringify(message), { "mcp-session-id": session }, "/mcp/alike");
  const run = (id, command) => ({ jsonrpc: "2.0", id, ...call({ name: "terminal", arguments: { command } }) });
  const isRunning = async () => (await (await post(run(8, "pgrep -x sleep"))).json()).result.structuredContent.success;

  const cancelled = post(wrap(run(name, "sleep 600")));
  await expect.poll(isRunning, { timeout: 20_000 }).toBe(true);
  await post({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: name } });
  expect(await (await cancelled).text()).toBe("");
  await expect.poll(isRunning, { timeout: 20_000 }).toBe(false);
});
