import { expect } from "vitest";
import { podOf } from "../../test/fixtures/cluster.ts";
import { startGateway } from "../../test/fixtures/gateway.ts";
import { testWith } from "../../test/fixtures/test.ts";

const test = testWith({
  config: {
    profiles: {
      frozen: { policy: { read_only: true } },
      foreign: { image: "berth-test/busybox:1", user: "4321" },
    },
  },
});

const ONLY = expect.stringContaining("carries only /workspace");
const LISTING =
  "find . -mindepth 1 -printf '%p %y %m %n %l\\n' | sort; find . -type f -size -9M | sort | xargs sha256sum";

test.concurrent("stop and fork carry the whole workspace, and say that they carry only that", async ({
  session,
  expect,
}) => {
  await session.sh(`mkdir -p node_modules/x empty; head -c 3000000 /dev/urandom > node_modules/x/big; echo 1 > .a
    chmod 750 .a; ln .a hard; ln -s nowhere link; truncate -s 1G sparse; echo 2 > /tmp/b`);
  const listing = await session.sh(LISTING);
  const { fork, notice } = await session.sandbox("fork");
  expect(notice).toEqual(ONLY);
  expect(await session.sandbox("stop")).toMatchObject({ state: "stopped", notice: ONLY });
  await expect(podOf(session.id).inspect()).rejects.toThrow("no such pod");
  expect(await session.run(LISTING)).toMatchObject({ output: listing, notice: ONLY });
  expect((await session.run("cat /tmp/b")).success).toBe(false);
  expect((await session.history("list")).calls.filter(({ changes }) => changes.length > 0)).toHaveLength(1);
  expect(await session.run(LISTING, { sandbox: fork })).toMatchObject({ output: listing, notice: ONLY });
});

test.concurrent("an unreadable file fails a snapshot, but not a stop", async ({ session, expect }) => {
  await session.sh("echo kept > a; chmod 0 a");
  expect((await session.sandbox("snapshot")).error.message).toContain("Permission denied");
  await session.sandbox("stop");
  expect(await session.sh("cat a")).toBe("kept\n");
});

test.concurrent("a busybox image works under any user, and outlasts a stop", async ({ gateway, expect }) => {
  const session = await gateway.connect({ path: "/mcp?profile=foreign" });
  expect(await session.sh("echo kept > a; touch ~/b /tmp/c; id -u")).toBe("4321\n");
  expect((await session.js("1 + 1")).result).toBe(2);
  expect((await session.sandbox("stop")).success).toBe(true);
  expect(await session.sh("cat a")).toBe("kept\n");
});

test.concurrent("read_only is held by the kernel, in a workspace that a snapshot or a stop has filled", async ({
  session,
  expect,
}) => {
  await session.sh("echo kept > a");
  const { snapshot } = await session.sandbox("snapshot");
  const { sandbox } = await session.sandbox("create", { snapshot, profile: "frozen" });
  for (const path of ["a", "b", "~/b", "/var/tmp/b"])
    expect((await session.run(`touch ${path}`, { sandbox })).output).toContain("Read-only file system");
  expect((await session.sandbox("stop", { sandbox })).state).toBe("stopped");
  expect(await session.sh("cp a /tmp; cat /tmp/a; ! rm a 2>&-", { sandbox })).toBe("kept\n");
});

test.concurrent("with no gateway, a pod ends its processes and keeps its files, or ends if it has none", async ({
  expect,
}) => {
  await using gateway = await startGateway({ config: { orphan_timeout: "12s", audit: false } });
  const [session, empty] = await Promise.all([gateway.connect(), gateway.connect()]);
  await session.python("x = 1; open('a', 'w').write('kept')");
  await empty.sh("true");
  await gateway.kill();
  const phase = async () => (await podOf(empty.id).inspect()).status.phase;
  await expect.poll(phase, { interval: 1000, timeout: 60_000 }).toBe("Succeeded");
  await gateway.start();
  expect(await session.run("cat a")).toMatchObject({ output: "kept", notice: expect.stringContaining("variables") });
});
