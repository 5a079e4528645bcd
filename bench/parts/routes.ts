import { once } from "node:events";
import { WebSocket } from "ws";
import { routes } from "../../src/http/api/index.ts";
import { startGateway } from "../../test/fixtures/gateway.ts";
import { check, checkCovered, openWorkbench, sizes } from "../cases/case.ts";
import { routeCases } from "../cases/routes.ts";
import { connect, exchange, type Server } from "../client.ts";
import { failed, report, timeFor } from "../measure.ts";

const BUDGET_MS = 150;

/** Every route of the API. */
export default async function (only: RegExp): Promise<void> {
  await using gateway = await startGateway();
  const { call } = await connect(gateway);
  for (const [size, n] of Object.entries(sizes)) {
    await using sandbox = await openWorkbench(call);
    const cases = await routeCases(n, gateway, sandbox);
    checkCovered(
      routes.map(({ method, path }) => `${method} ${path}`),
      Object.keys(cases),
    );
    for (const [name, { before, id, query = "", body, answers, fixed }] of Object.entries(cases)) {
      if ((size !== "small" && fixed) || !only.test(`${name} (${size})`)) continue;
      const [method = "", pattern = ""] = name.replace(/,.*/, "").split(" ");
      const isSocket = routes.some(({ path, status }) => path === pattern && status === 101);
      const send = async (path: string): Promise<string> =>
        isSocket ? converse(gateway, path, answers) : (await exchange(gateway, method, path, body)).text;
      const timing = await timeFor(BUDGET_MS, send, {
        async before() {
          if (before) await sandbox.sh(before);
          const path = pattern.replace(":id", (await id?.()) ?? sandbox.id);
          return `/api${path.replace(":seq", String(n)).replace(":tool", "terminal")}?${query}`;
        },
        after: (text) => check(name, { text }, { text: answers }),
      }).catch(failed);
      report(`${name} (${size})`, timing);
    }
  }
}

/** What a WebSocket sends, until it closes or its latest message is the wanted one. */
async function converse({ url, token }: Server, path: string, wanted: RegExp): Promise<string> {
  const socket = new WebSocket(url.replace("http", "ws") + path, { headers: { authorization: `Bearer ${token}` } });
  let text = "";
  socket.on("message", (data) => {
    text += data;
    if (wanted.test(String(data))) socket.close();
  });
  await once(socket, "close");
  return text;
}
