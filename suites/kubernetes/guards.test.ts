import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { kubectl, podOf, podsWith } from "../../test/fixtures/cluster.ts";
import { temporaryFolder } from "../../test/fixtures/folder.ts";
import { startGateway } from "../../test/fixtures/gateway.ts";

test.concurrent.for([
  [{ mounts: [{ source: "/srv/absent", target: "/data" }] }, "profiles.odd.mounts"],
  [{ network: { docker: "db" } }, "profiles.odd.network"],
  [{ user: "root" }, "profiles.odd.user"],
])("the start stops for a profile with %j", async ([odd, key], { expect }) => {
  await expect(startGateway({ config: { profiles: { odd } } })).rejects.toThrow(key);
});

test("the start stops where no NetworkPolicy is enforced, and leaves no pod", async () => {
  const start = startGateway({ config: { kubernetes: { allow_open_network: false } } });
  await expect(start).rejects.toThrow(/No NetworkPolicy is enforced.*allow_open_network/s);
  expect(await podsWith("berth.instance=probe")).toEqual([]);
});

test("the start stops where a pod may have too many processes", async () => {
  const start = startGateway({ config: { kubernetes: { allow_unlimited_pids: false, max_pod_pids: 100 } } });
  await expect(start).rejects.toThrow(/more than 100 processes.*podPidsLimit/s);
});

test("where pods are cut off and limited it serves, in pods with no token or privilege", async () => {
  await using _policy = cutOffProbes();
  await using gateway = await startGateway({
    config: { kubernetes: { allow_open_network: false, allow_unlimited_pids: false, pull_secrets: ["login"] } },
  });
  expect((await gateway.cli(["doctor"])).stdout).toMatch(/ok +engine +Kubernetes answers/);
  const session = await gateway.connect();
  const status = await session.sh("cat /proc/self/status; test ! -e /var/run/secrets");
  expect(status).toMatch(/Uid:\t1000.*CapBnd:\t0+\n.*NoNewPrivs:\t1\nSeccomp:\t2/s);
  const { imagePullSecrets, containers } = (await podOf(session.id).inspect()).spec;
  expect(imagePullSecrets).toEqual([{ name: "login" }]);
  expect(containers[0].resources).toMatchObject({
    requests: { cpu: "10m", memory: String(128 * 2 ** 20) },
    limits: { cpu: "2", memory: String(2 ** 31) },
  });
});

test("a pod gets its profile's runtime class, and the node selector and tolerations", async () => {
  const runtimeClass = {
    apiVersion: "node.k8s.io/v1",
    kind: "RuntimeClass",
    metadata: { name: "own" },
    handler: "runc",
  };
  const file = join(temporaryFolder(), "class.json");
  writeFileSync(file, JSON.stringify(runtimeClass));
  await kubectl("apply", "--validate=false", `--filename=${file}`);
  const node_selector = { "kubernetes.io/hostname": "node" };
  const tolerations = [{ key: "sandboxes", operator: "Exists", effect: "NoSchedule" }];
  await using gateway = await startGateway({
    config: { kubernetes: { node_selector, tolerations }, profiles: { default: { oci_runtime: "own" } } },
  });
  const session = await gateway.connect();
  await session.sh("true");
  expect((await podOf(session.id).inspect()).spec).toMatchObject({
    runtimeClassName: "own",
    nodeSelector: node_selector,
    tolerations: expect.arrayContaining(tolerations),
  });
});

test("the gateway's account may do next to nothing else", async () => {
  const may = (...what) =>
    kubectl("auth", "can-i", "--as=system:serviceaccount:berth:berth", ...what).then(Boolean, () => false);
  const asked = [
    ["create", "pods"],
    ["get", "secrets"],
    ["create", "pods", "--namespace=berth"],
    ["delete", "networkpolicies"],
  ];
  expect(await Promise.all(asked.map((what) => may(...what)))).toEqual([true, false, false, false]);
});

/** Does to the probe's pods, with the node's routing rules, what a network plugin makes of the shipped policies. */
function cutOffProbes() {
  const rule = (verb, address) => execFileSync("ip", ["rule", verb, "from", address, "blackhole"]);
  const blocked = new Set();
  let watching = true;
  const done = (async () => {
    for (; watching && blocked.size === 0; await setTimeout(300))
      for (const { status } of await podsWith("berth.instance=probe,!berth.probe"))
        if (status.podIP && blocked.add(status.podIP)) rule("add", status.podIP);
  })();
  return {
    async [Symbol.asyncDispose]() {
      watching = false;
      await done;
      for (const address of blocked) rule("delete", address);
    },
  };
}
