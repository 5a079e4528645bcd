import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { CLI, type startGateway } from "../test/fixtures/gateway.ts";
import { type Call, connect, exchange, hello, type Result, succeeded, toolResult } from "./client.ts";

export type Gateway = Awaited<ReturnType<typeof startGateway>>;

/** Each way to call a tool through a running gateway. A call names its sandbox in its arguments. */
export async function waysInto(gateway: Gateway): Promise<Record<string, Call>> {
  return {
    "MCP 2025": (await connect(gateway)).call,

    async "MCP 2026"(name, args) {
      const _meta = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": hello.clientInfo,
        "io.modelcontextprotocol/clientCapabilities": {},
      };
      const headers = { "mcp-protocol-version": "2026-07-28", "mcp-method": "tools/call", "mcp-name": name };
      const message = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args, _meta } };
      const { text } = await exchange(gateway, "POST", "/mcp", JSON.stringify(message), headers);
      return toolResult(name, JSON.parse(text));
    },

    async API(tool, { sandbox, ...args }: { sandbox?: string }) {
      const { text } = await exchange(gateway, "POST", `/api/sandboxes/${sandbox}/tools/${tool}`, JSON.stringify(args));
      return succeeded(tool, JSON.parse(text));
    },

    async "berth call"(tool, { sandbox, ...args }: { sandbox?: string }) {
      const { stdout, stderr } = await gateway.cli(["call", tool, "-", "--json", "-s", sandbox], JSON.stringify(args));
      return succeeded(tool, stdout ? JSON.parse(stdout) : { stderr });
    },
  };
}

/** A `berth stdio` on the gateway's data folder. It is a gateway itself, with sandboxes of its own. */
export async function startStdio({ env }: Gateway): Promise<{ call: Call } & AsyncDisposable> {
  const child = spawn(process.execPath, [CLI, "stdio"], {
    env: { ...process.env, ...env, BERTH_LOG_LEVEL: "error" },
    stdio: ["pipe", "pipe", "inherit"],
  });
  const ended = once(child, "exit");
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const write = (message: object): boolean => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  let id = 0;
  const send = async (method: string, params: object): Promise<Result> => {
    write({ id: ++id, method, params });
    const { value, done } = await lines.next();
    if (done) throw new Error("berth stdio ended.");
    return JSON.parse(value);
  };

  await send("initialize", hello);
  write({ method: "notifications/initialized" });
  return {
    call: async (name, args) => toolResult(name, await send("tools/call", { name, arguments: args })),
    async [Symbol.asyncDispose]() {
      child.stdin.end();
      await ended;
    },
  };
}
