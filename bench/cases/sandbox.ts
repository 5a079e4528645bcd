import type { Table, Workbench } from "./case.ts";
import { makeTree } from "./inputs.ts";

const snapshot = async ({ call }: Workbench): Promise<unknown> =>
  (await call("sandbox", { action: "snapshot" })).snapshot;

export const sandboxCases: Table = (n) => {
  const destroy = ({ call }: Workbench, sandbox: unknown): unknown => call("sandbox", { action: "destroy", sandbox });
  return {
    setUp: ({ sh }) => sh(makeTree(n)),
    cases: {
      "sandbox info": { gives: { workspace: "/workspace", usage: /memory/ } },
      "sandbox list": { gives: { sandboxes: /^\[/ }, fixed: true },
      "sandbox workdir": { args: { path: "/workspace" }, gives: { path: "/workspace" }, fixed: true },
      "sandbox expose": { args: { port: 8000 }, gives: { url: /^http/ }, fixed: true, needsHttp: true },
      "sandbox link": { args: { path: "tree" }, gives: { url: /^http/ }, fixed: true, needsHttp: true },
      "sandbox create": {
        gives: { state: "running" },
        after: ({ sandbox }, bench) => destroy(bench, sandbox),
        fixed: true,
      },
      "sandbox destroy": {
        args: async ({ call }) => ({ sandbox: (await call("sandbox", { action: "create" })).sandbox }),
        gives: { state: "destroyed" },
        fixed: true,
      },
      "sandbox stop": { gives: { state: "stopped" }, after: "test -d tree", fixed: true },
      "sandbox snapshot": {
        gives: { snapshot: /./ },
        after: ({ snapshot }, { call }) => call("sandbox", { action: "drop_snapshot", snapshot }),
      },
      "sandbox drop_snapshot": {
        args: async (bench) => ({ snapshot: await snapshot(bench) }),
        gives: { dropped: /./ },
        fixed: true,
      },
      "sandbox fork": {
        gives: { fork: /./ },
        async after({ fork }, bench) {
          await bench.call("fs", { action: "read", path: `tree/${n / 10 - 1}/9.txt`, sandbox: fork });
          await destroy(bench, fork);
        },
      },
    },
  };
};
