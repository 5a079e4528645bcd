import { expect } from "vitest";
import { berth } from "../fixtures/gateway.ts";
import { test } from "../fixtures/test.ts";

test("calls share a sandbox, and the exit code follows the result", async ({ gateway }) => {
  expect((await gateway.cli(["call", "python_exec", '{"code": "x = 6"}'])).code).toBe(0);
  expect(
    JSON.parse((await gateway.cli(["call", "python_exec", "-", "--json"], '{"code": "x * 7"}')).stdout).result,
  ).toBe(42);
  expect((await gateway.cli(["call", "terminal", '{"command": "false"}'])).code).toBe(1);
});

test("output cannot drive the terminal, and is still the same JSON", async ({ gateway }) => {
  const { stdout } = await gateway.cli([
    "call",
    "python_exec",
    JSON.stringify({ code: 'print("\\x1b[2J\\x9b\\u202e")' }),
  ]);
  expect(stdout).toMatch(/^[ -~\n]+$/);
  expect(JSON.parse(stdout).output).toBe("\x1b[2J\x9b\u202e\n");
});

test("broken JSON, an unknown tool and a wrong token are each named", async ({ gateway }) => {
  expect((await gateway.cli(["call", "fs", "{action"])).stderr).toContain("not a JSON object");
  expect((await gateway.cli(["call", "shell"])).stderr).toContain('no tool "shell"');
  expect((await berth(["call", "fs"], { ...gateway.env, BERTH_TOKEN: "wrong" })).stderr).toContain(
    "token is not valid",
  );
});

test("--profile is refused for a sandbox that exists with another, and nothing runs", async ({ gateway }) => {
  const call = (...flags) => gateway.cli(["call", "terminal", '{"command": "echo x >> n; cat n"}', ...flags]);
  const { sandbox } = JSON.parse((await call("-s", "plain")).stdout);
  expect(JSON.parse((await call("-s", "plain", "--profile", "node")).stdout).error).toMatchObject({
    code: "CONFLICT",
    message: expect.stringContaining("default, not node"),
  });
  expect((await call("-s", sandbox, "--profile", "node")).stderr).toContain("cannot go with an id");
  expect(JSON.parse((await call("-s", "plain", "--profile", "default")).stdout).output).toBe("x\nx\n");
});

test("with BERTH_PORT=0 there is no gateway to ask", async () => {
  const { stderr } = await berth(["call", "fs"], { BERTH_URL: "", BERTH_PORT: "0", BERTH_TOKEN: "any" });
  expect(stderr).toContain("names no port");
});
