import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { request } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { unpackDebian } from "../../scripts/setup/packages.ts";
import { startGateway } from "../../test/fixtures/gateway.ts";
import { freePort } from "../free-port.ts";

/** Runs deploy/nginx.conf with only its addresses and paths changed. Gives the certificate. */
async function startNginx({ dataDir: folder, url }, port) {
  const { env } = await unpackDebian(["nginx"]);
  const certificate =
    "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=berth -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", certificate.split(" "), { cwd: folder, stdio: "pipe" });
  const site = readFileSync("deploy/nginx.conf", "utf8")
    .replace("127.0.0.1:8818", new URL(url).host)
    .replace("listen 443", `listen 127.0.0.1:${port}`)
    .replaceAll("/etc/ssl/berth", folder);
  const scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (kind) => `${kind}_temp_path ${folder}/${kind};`,
  );
  const file = join(folder, "nginx.conf");
  writeFileSync(
    file,
    `daemon off; master_process off; pid ${folder}/pid; events {} http { access_log off; ${scratch.join(" ")}\n${site} }`,
  );
  const nginx = spawn("nginx", ["-e", "stderr", "-c", file], { env: { ...process.env, ...env }, stdio: "inherit" });
  onTestFinished(() => nginx.kill());
  return readFileSync(join(folder, "cert.pem"));
}

test("behind nginx with TLS, output, events, shells and uploads stream, and the client's address counts", async () => {
  const port = await freePort();
  const url = `https://127.0.0.1:${port}`;
  const config = { trusted_proxies: ["127.0.0.1"], tenants: { acme: { allowed_ips: ["127.0.0.2"] } } };
  await using gateway = await startGateway({ config, env: { BERTH_PUBLIC_URL: url } });
  const { as } = await gateway.newToken("acme");
  const client = { ca: await startNginx(gateway, port), localAddress: "127.0.0.2" };
  const send = async (path, { body, headers, ...options } = {}) =>
    (
      await once(request(url + path, { ...client, ...options, headers: { ...as, ...headers } }).end(body), "response")
    )[0];
  await expect.poll(async () => (await send("/api/sandboxes")).resume().statusCode).toBe(200);
  const forged = { localAddress: "127.0.0.3", headers: { "x-forwarded-for": "127.0.0.2" } };
  expect(await text(await send("/api/sandboxes", forged))).toContain("127.0.0.3 is not in the allowed_ips");

  // The command ends only once the upload has come, which is sent only once its first output has been seen.
  const command = "echo first; until [ -e big ]; do sleep 0.1; done; wc -c < big";
  const params = { name: "terminal", arguments: { command }, _meta: { progressToken: 1 } };
  const call = await send("/mcp/demo", {
    method: "POST",
    headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params }),
  });
  const seen = { call: "", events: "", shell: "" };
  call.on("data", (chunk) => (seen.call += chunk));
  await expect.poll(() => seen.call).toContain("first");
  const events = await send("/api/sandboxes/demo/events", { headers: { accept: "text/event-stream" } });
  events.on("data", (chunk) => (seen.events += chunk));
  (await send("/api/sandboxes/demo/files?path=big", { method: "PUT", body: Buffer.alloc(20e6) })).resume();
  await expect.poll(() => seen.call).toContain("20000000");
  await expect.poll(() => seen.events).toContain('"tool":"upload"');
  events.destroy();

  const shell = new WebSocket(`${url}/api/sandboxes/demo/shell`, { ...client, headers: as, origin: url });
  shell.on("message", (chunk) => (seen.shell += chunk));
  await once(shell, "open");
  shell.send(Buffer.from("echo $((6 * 7000)); exit\n"));
  await once(shell, "close");
  expect(seen.shell).toContain("42000");
});
