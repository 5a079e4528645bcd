import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { CLUSTER, kubectl, podOf } from "../../test/fixtures/cluster.ts";
import { startGateway } from "../../test/fixtures/gateway.ts";
import { testWith } from "../../test/fixtures/test.ts";
import { treeOf } from "../../test/fixtures/trees.ts";

const test = testWith({
  config: {
    profiles: { absent: { image: "127.0.0.1:1/absent:1" }, classy: { oci_runtime: "absent" } },
  },
});

test.concurrent("a pod that is evicted during a call loses no recorded file", async ({ session, expect }) => {
  await session.sh("mkdir -p src/empty; seq 30000 > src/a; ln -s src/a link; echo 1 > run; chmod 755 run");
  const tree = await treeOf(session);
  const { name } = (await podOf(session.id).inspect()).metadata;
  const cut = session.run("sleep 100", { wait_seconds: 50 });
  const eviction = join(dirname(CLUSTER), "eviction.json");
  writeFileSync(eviction, JSON.stringify({ apiVersion: "policy/v1", kind: "Eviction", metadata: { name } }));
  await kubectl("create", "--raw", `/api/v1/namespaces/berth-sandboxes/pods/${name}/eviction`, "-f", eviction);
  expect((await cut).success).toBe(false);
  expect(await session.run("cat run")).toMatchObject({
    output: "1\n",
    notice: expect.stringContaining("rebuilt from history"),
  });
  expect(await treeOf(session)).toBe(tree);
});

test.concurrent("a container that is killed as a whole comes back with all its workspace", async ({
  session,
  expect,
}) => {
  await session.sh("mkdir node_modules; echo kept > node_modules/a");
  await podOf(session.id).kill();
  await setTimeout(500);
  expect(await session.run("cat node_modules/a")).toMatchObject({
    output: "kept\n",
    notice: expect.stringContaining("variables"),
  });
});

test.concurrent("when the API server is out of reach for a while, variables and the running call go on", async ({
  expect,
}) => {
  await using way = await wayToTheApi();
  await using gateway = await startGateway({ env: { KUBECONFIG: way.kubeconfig } });
  const session = await gateway.connect();
  await session.python("x = 41; open('/tmp/large', 'w').truncate(2 ** 32)");
  // The guest is then in the middle of a write when its connection goes.
  const download = await gateway.fetch(`/api/sandboxes/${session.id}/files?path=/tmp/large`);
  const broken = download.body.pipeTo(new WritableStream()).then(() => false, Boolean);
  const running = session.run("echo ran >> count; sleep 1; cat count");
  await expect.poll(async () => (await session.fs("stat", { path: "count" })).exists).toBe(true);
  await way.cut(0);
  expect(await broken).toBe(true);
  expect(await running).toMatchObject({ output: "ran\n" });
  const later = session.run("sleep 1; echo late");
  await setTimeout(500);
  await way.cut(2000);
  expect(await later).toMatchObject({ output: "late\n" });
  const { result, notice } = await session.python("x + 1");
  expect([result, notice]).toEqual([42, undefined]);
});

test.concurrent.for([
  ["absent", /ErrImagePull|ImagePullBackOff/],
  ["classy", /RuntimeClass "absent" not found/],
])("the profile %s fails with Kubernetes' own reason", async ([profile, reason], { gateway, expect }) => {
  const session = await gateway.connect({ path: `/mcp?profile=${profile}` });
  expect((await session.run("true")).error.message).toMatch(reason);
  await expect(podOf(session.id).inspect()).rejects.toThrow("no such pod");
});

test.concurrent("a pod that no node can take fails with the scheduler's reason", async ({ expect }) => {
  await using gateway = await startGateway({
    config: { kubernetes: { schedule_timeout: 1, node_selector: { pool: "none" } } },
  });
  const { error } = await (await gateway.connect()).run("true");
  expect(error.message).toMatch(/Unschedulable: .*node affinity\/selector/);
  expect(await gateway.containers()).toEqual([]);
});

/** A relay in front of the API server. `cut` drops its connections, and takes none for so many milliseconds. */
async function wayToTheApi() {
  const config = JSON.parse(readFileSync(process.env.KUBECONFIG, "utf8"));
  const api = new URL(config.clusters[0].cluster.server);
  const sockets = new Set();
  let open = true;
  const server = createServer((near) => {
    if (!open) return void near.destroy();
    const far = connect(443, api.hostname);
    for (const socket of [near, far]) sockets.add(socket.on("error", () => {}));
    near.pipe(far).pipe(near);
  });
  await once(server.listen(0, api.hostname), "listening");
  config.clusters[0].cluster.server = `https://${api.hostname}:${server.address().port}`;
  const kubeconfig = join(dirname(CLUSTER), "kubeconfig");
  writeFileSync(kubeconfig, JSON.stringify(config));
  const cut = async (ms) => {
    open = ms === 0;
    for (const socket of sockets) socket.destroy();
    await setTimeout(ms);
    open = true;
  };
  return { kubeconfig, cut, [Symbol.asyncDispose]: () => cut(0).then(() => server.close()) };
}
