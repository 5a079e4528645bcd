import { once } from "node:events";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import WebSocket, { WebSocketServer } from "ws";
import { Exec } from "../../src/runtime/kubernetes/exec.ts";

// No real API server can be made to send these.
test.for(['{"status": "Succ', "null"])("an exec whose status is %j fails, and nothing else does", async (status) => {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  onTestFinished(() => server.close());
  await once(server, "listening");
  server.on("connection", (socket) => {
    socket.send(Buffer.from("\x01\n"));
    socket.on("message", () => socket.send(Buffer.from(`\x03${status}`)));
  });
  const exec = await Exec.open({ dialExec: () => new WebSocket(`ws://127.0.0.1:${server.address().port}`) }, {}, ":");
  exec.write("go");
  await expect(text(exec)).rejects.toMatchObject({ code: "UNAVAILABLE", message: status });
});
