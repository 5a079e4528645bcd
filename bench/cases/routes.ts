import { exchange, type Server } from "../client.ts";
import type { Workbench } from "./case.ts";
import { makePast } from "./history.ts";
import { printText, text } from "./inputs.ts";

/** One request. Its name is the route, and any words after a comma. */
interface RouteCase {
  /** Shell code to run before each. */
  before?: string;
  /** Another sandbox than the one that the cases share. */
  id?(): Promise<string>;
  query?: string;
  body?: string;
  answers: RegExp;
  /** The input's size means nothing to it. */
  fixed?: boolean;
}

const succeeds = /^{"success":true/;

export async function routeCases(n: number, server: Server, sandbox: Workbench): Promise<Record<string, RouteCase>> {
  await makePast(sandbox, n);
  const serve = `require("net").createServer((socket) => fs.createReadStream("text").pipe(socket)).listen(8000)`;
  await sandbox.call("js_exec", {
    code: `const fs = require("fs"); await require("events").once(${serve}, "listening")`,
  });
  const { text: tar } = await exchange(server, "GET", `/api/sandboxes/${sandbox.id}/archive?path=tree`);
  const another = async (): Promise<string> => String((await sandbox.call("sandbox", { action: "create" })).sandbox);
  const lastLine = new RegExp(`value_${10 * n} `);
  const lastStep = new RegExp(`"call":${n + 3}\\b`);
  const lastFile = new RegExp(`${n / 10 - 1}/9\\.txt`);

  return {
    "GET /openapi.json": { answers: /"openapi"/, fixed: true },
    "GET /session": { answers: /"admin"/, fixed: true },
    "DELETE /session": { answers: /"revoked":false/, fixed: true },
    "GET /sandboxes": { answers: new RegExp(sandbox.id), fixed: true },
    "GET /sandboxes/:id": { answers: /"running"/, fixed: true },
    "GET /sandboxes/:id/events": { answers: lastStep },
    "GET /sandboxes/:id/events/:seq": { answers: new RegExp(`"seq":${n},`) },
    "GET /sandboxes/:id/timeline": { answers: lastStep },
    "GET /sandboxes/:id/verify": { answers: /"ok":true/ },
    "GET /sandboxes/:id/changes": { answers: lastFile },
    "GET /sandboxes/:id/diff": { answers: lastFile },
    "GET /sandboxes/:id/review": { query: "call=4", answers: /\+fresh_/ },
    "GET /sandboxes/:id/dry-run": { query: "action=restore&call=2", answers: /note/ },
    "GET /sandboxes/:id/export": { query: "format=workspace", answers: lastFile },
    "GET /sandboxes/:id/files": { query: "path=text", answers: lastLine },
    "PUT /sandboxes/:id/files": { before: "rm -f put", query: "path=put", body: text(10 * n), answers: succeeds },
    "GET /sandboxes/:id/archive": { query: "path=tree", answers: lastFile },
    "PUT /sandboxes/:id/archive": { before: "rm -rf put", query: "path=put", body: tar, answers: succeeds },
    "GET /sandboxes/:id/shell": {
      query: `command=${encodeURIComponent(printText(10 * n))}`,
      answers: /{"success":true/,
    },
    "GET /sandboxes/:id/forward": { query: "port=8000", answers: lastLine },
    "POST /sandboxes/:id/tools/:tool": { body: '{"command": "echo hi"}', answers: succeeds, fixed: true },
    "POST /sandboxes/:id/undo": { before: "echo more >> text", answers: succeeds },
    "POST /sandboxes/:id/restore": { before: "touch note", body: '{"call": 2}', answers: succeeds },
    "POST /sandboxes": { answers: /"running"/, fixed: true },
    "POST /sandboxes/:id/fork": { answers: /"running"/, fixed: true },
    "POST /sandboxes/:id/stop": { before: "true", answers: succeeds, fixed: true },
    "DELETE /sandboxes/:id": { id: another, answers: succeeds, fixed: true },
  };
}
