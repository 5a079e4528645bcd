import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import fc from "fast-check";
import { expect } from "vitest";
import { maskStream } from "../../src/network/mask.ts";
import { fuzz } from "../fixtures/fuzz.ts";
import { containerOf } from "../fixtures/gateway.ts";
import { testWith } from "../fixtures/test.ts";
import { certificateFor, netEvents, serve } from "./servers.ts";

const VALUE = "sk-4f9d1c77e0b2a6";
const certificate = certificateFor("localhost");
const elsewhere = await serve((_request, response) => response.end("elsewhere"));
const api = await serve((request, response) => {
  const { url, headers } = request;
  if (url === "/v1/echo") response.setHeader("x-seen", headers.authorization).end(`Bad key: ${headers.authorization}`);
  else if (url === "/v1/away") response.writeHead(307, { location: `http://127.0.0.1:${elsewhere.port}/` }).end();
  else if (url.startsWith("/v1/to?")) response.writeHead(302, { location: url.slice("/v1/to?".length) }).end();
  else if (url === "/v1/duplex") request.pipe(response);
  else response.end("ok");
}, certificate);

const secret = { header: "Authorization", prefix: "Bearer ", value_from_env: "API_KEY" };
const secrets = [
  { ...secret, url_env: "API_URL", upstream: `https://localhost:${api.port}/v1` },
  { ...secret, url_env: "MISNAMED_URL", upstream: `https://127.0.0.1:${api.port}` },
];
const test = testWith({
  env: { API_KEY: VALUE, NODE_EXTRA_CA_CERTS: certificate.file, BERTH_LOG_LEVEL: "trace" },
  config: { profiles: { default: { secrets, network: [`127.0.0.1:${elsewhere.port}`] }, other: {} } },
});

test("the gateway adds the credential, for that one upstream", async ({ box, gateway }) => {
  expect(await box.sh("curl -sS -H 'authorization: mine' -H 'Host: other.test' $API_URL/models?a=b")).toBe("ok");
  expect(api.requests.at(-1)).toMatchObject({
    url: "/v1/models?a=b",
    headersDistinct: { authorization: [`Bearer ${VALUE}`], host: [`localhost:${api.port}`] },
  });
  await expect
    .poll(() => netEvents(gateway, box.id, "net.allowed"))
    .toMatchObject([{ host: "localhost", secret: "API_URL" }]);
  const [{ bytes_sent, bytes_received }] = netEvents(gateway, box.id, "net.allowed");
  expect(Math.min(bytes_sent, bytes_received)).toBeGreaterThan(50);
});

test("a request and its answer stream at once", async ({ box }) => {
  const script = `const out = require("http").request(process.env.API_URL + "/duplex", { method: "POST" }, (answer) =>
    answer.on("data", (chunk) => (console.log(String(chunk)), chunk == "one" && out.end("two"))));
    out.write("one");`;
  expect(await box.sh("node", { stdin: script })).toBe("one\ntwo\n");
});

test("a redirect is followed without the credential", async ({ box }) => {
  expect(await box.sh("curl -sSL $API_URL/away")).toBe("elsewhere");
  expect(elsewhere.requests[0].headers).not.toHaveProperty("authorization");
});

test.for([
  ["/v1/ok?a=b", "LOCAL/ok?a=b"],
  ["ok", "LOCAL/ok"],
  [`https://localhost:${api.port}/v1/ok`, "LOCAL/ok"],
  ["/v1", "LOCAL/"],
  ["/v1/", `https://localhost:${api.port}/v1/`],
  ["/v10/ok", `https://localhost:${api.port}/v10/ok`],
])("a redirect to %s leads where the upstream meant", async ([location, expected], { box }) => {
  const local = await box.sh("printf %s $API_URL");
  expect(await box.sh(`curl -sS -w '%{redirect_url}' "$API_URL/to?${location}"`)).toBe(
    expected.replace("LOCAL", local),
  );
});

test.for([
  "--path-as-is $API_URL/../admin",
  "$API_URL/%2e%2e%2fadmin",
  "-X TRACE $API_URL",
  "-x $API_URL http://a.test/",
])("curl %s is refused, and sends nothing", async (options, { box }) => {
  const before = api.requests.length;
  expect(await box.sh(`curl -si ${options}`)).toContain("HTTP/1.1 403");
  expect(api.requests).toHaveLength(before);
});

test("an upstream with the wrong certificate gets nothing", async ({ box }) => {
  const before = api.requests.length;
  expect(await box.sh("curl -si $MISNAMED_URL")).toMatch(/502 .*ERR_TLS_CERT_ALTNAME_INVALID/);
  expect(api.requests).toHaveLength(before);
});

test("the value is not in the container, the data folder or the log, even when the upstream repeats it", async ({
  box,
  gateway,
}) => {
  expect(await box.sh("curl -si $API_URL/echo")).toMatch(/x-seen: Bearer \*+\r.*Bad key: Bearer \*+$/s);
  const stored = readdirSync(gateway.dataDir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), "latin1"));
  const inside = await box.run("cat /proc/*/environ /proc/*/cmdline | tr '\\0' '\\n' | sort -u");
  const everything = [stored, inside, await box.sandbox("info"), await containerOf(box.id).inspect(), gateway.output];
  expect(JSON.stringify(everything)).toContain("API_URL=http");
  expect(JSON.stringify(everything)).not.toContain(VALUE);
});

test("another profile inherits no secret", async ({ gateway }) => {
  const session = await gateway.connect({ path: "/mcp?profile=other" });
  expect(await session.sh("env")).not.toContain("API_URL");
});

test("the value is masked wherever the chunks of an answer are cut", async () => {
  const value = "abababac";
  const chunks = fc.array(fc.constantFrom("a", "ab", "abab", "ac", "bac", value, "x"), { maxLength: 20 });
  await fuzz(300, [chunks], async (parts) => {
    expect(await text(Readable.from(parts).pipe(maskStream(value)))).toBe(parts.join("").replaceAll(value, "********"));
  });
});
