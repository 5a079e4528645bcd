// The least that any gateway of this shape could do: `floor.ts <container>`. It has no MCP, token, audit or guest, and
// passes each request's line to a program on a held exec. It tells its parent its URL.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { openExec } from "../src/runtime/docker/exec.ts";
import { docker } from "../test/fixtures/gateway.ts";

const container = docker.getContainer(process.argv[2] ?? "");
const programs = new Map([
  ["/cat", await openExec(container, ["cat"])],
  [
    "/python",
    await openExec(container, [
      "python3",
      "-uc",
      "import sys\nfor line in sys.stdin: sys.stdout.write(f'{eval(line)}\\n')",
    ]),
  ],
  ["/subshell", await openExec(container, ["bash", "-c", "while read; do (echo hi); done"])],
]);

const server = createServer((request, response) =>
  request.once("data", (line) => {
    const program = programs.get(request.url ?? "");
    if (program) program.once("data", (answer) => response.end(answer)).write(line);
    else response.end(line);
  }),
);
await once(server.listen(0, "127.0.0.1"), "listening");
process.on("disconnect", () => process.exit());
process.send?.(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
