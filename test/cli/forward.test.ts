import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { connect } from "node:net";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { CLI } from "../fixtures/gateway.ts";
import { test } from "../fixtures/test.ts";

async function forward(gateway, sandbox, port) {
  const env = { ...process.env, ...gateway.env };
  const child = spawn(process.execPath, [CLI, "forward", sandbox, `0:${port}`, "--json"], { env });
  onTestFinished(() => void child.kill());
  const local = JSON.parse((await once(child.stdout, "data"))[0]);
  return { child, dial: () => connect(local.port, local.host) };
}

test("berth forward carries TCP both ways, and each connection is a call", async ({ gateway, box }) => {
  const server = "net.createServer({ allowHalfOpen: true }, (s) => s.pipe(s)).listen(7000)";
  await box.sh(`node -e '${server}' & until (: </dev/tcp/localhost/7000) 2>&-; do sleep 0.05; done`);
  const { dial } = await forward(gateway, box.id, 7000);
  const sent = randomBytes(4 * 2 ** 20);
  for (const received of await Promise.all([1, 2].map(() => buffer(dial().end(sent)))))
    expect(received.equals(sent)).toBe(true);
  const ended = () => gateway.events(box.id).filter(({ tool, type }) => tool === "forward" && type === "call.finished");
  const result = { success: true, bytes_in: sent.length, bytes_out: sent.length };
  await expect.poll(ended).toMatchObject([{ result }, { result }]);
});

test("berth forward says when nothing listens, and goes on", async ({ gateway, box }) => {
  await box.sh("true");
  const { child, dial } = await forward(gateway, box.id, 7001);
  for (const _ of [1, 2]) {
    const [[said], [{ code }]] = await Promise.all([once(child.stderr, "data"), once(dial().resume(), "error")]);
    expect(code).toBe("ECONNRESET");
    expect(String(said)).toContain("Nothing in the sandbox listens on port 7001");
  }
});

test.for([
  [["nowhere", "80"], "There is no sandbox"],
  [["any", "80:70000"], "is not a port"],
])("berth forward %j fails at once", async ([args, reason], { gateway }) => {
  expect(await gateway.cli(["forward", ...args])).toMatchObject({ code: 1, stderr: expect.stringContaining(reason) });
});
