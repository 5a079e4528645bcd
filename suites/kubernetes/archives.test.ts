import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { temporaryFolder } from "../../test/fixtures/folder.ts";
import { startGateway } from "../../test/fixtures/gateway.ts";
import { testWith } from "../../test/fixtures/test.ts";

const test = testWith({ config: { tenants: { "*": { max_archives: "10m", max_sandboxes: 1 } } } });
const archivesOf = ({ dataDir }) => readdirSync(join(dataDir, "workspaces")).join();
const fill = (session, size) => session.sh(`mkdir -p node_modules; head -c ${size} /dev/urandom > node_modules/a`);

test.concurrent("max_archives holds for saves that run together, loses no file, and binds no other tenant", async ({
  gateway,
  expect,
}) => {
  const session = await gateway.connect(await gateway.newToken("greedy"));
  await fill(session, "6M");
  const taken = await Promise.all([session.sandbox("snapshot"), session.sandbox("snapshot")]);
  expect(taken.map(({ error }) => error?.quota).sort()).toEqual(["max_archives", undefined]);
  expect((await session.sandbox("stop")).error).toMatchObject({ code: "QUOTA_EXCEEDED", quota: "max_archives" });
  expect(archivesOf(gateway)).not.toContain(session.id);
  // Its pod is still there, so it still counts.
  expect((await session.sandbox("create")).error.quota).toBe("max_sandboxes");
  expect(await session.sh("wc -c < node_modules/a")).toBe(`${6 * 2 ** 20}\n`);

  const other = await gateway.connect(await gateway.newToken("other"));
  await fill(other, "6M");
  expect((await other.sandbox("stop")).state).toBe("stopped");
  expect(archivesOf(gateway)).toContain(other.id);
  await other.sandbox("destroy");
  expect(archivesOf(gateway)).not.toContain(other.id);

  await session.sandbox("drop_snapshot", { snapshot: taken.find(({ success }) => success).snapshot });
  expect((await session.sandbox("stop")).state).toBe("stopped");
});

test.concurrent("beyond half of max_archives the oldest unnamed sandbox gives way, and is rebuilt", async ({
  gateway,
  expect,
}) => {
  const token = await gateway.newToken("busy");
  const [old, recent] = [await gateway.connect(token), await gateway.connect(token)];
  for (const session of [old, recent]) {
    await session.sh("echo kept > a");
    await fill(session, "3M");
    await session.sandbox("stop");
  }
  await expect.poll(() => archivesOf(gateway)).not.toContain(old.id);
  expect(archivesOf(gateway)).toContain(recent.id);
  expect(await old.run("cat a")).toMatchObject({ output: "kept\n", notice: expect.stringContaining("rebuilt") });
});

test("a tenth of the volume stays free, whatever the quotas allow", async () => {
  const volume = temporaryFolder();
  execFileSync("mount", ["-t", "tmpfs", "-o", "size=20m", "none", volume]);
  onTestFinished(() => execFileSync("umount", ["--lazy", volume]));
  await using gateway = await startGateway({ env: { BERTH_DATA_DIR: mkdtempSync(`${volume}/`) } });
  const session = await gateway.connect();
  await fill(session, "19M");
  expect((await session.sandbox("snapshot")).error.message).toContain("volume is nearly full");
  expect(archivesOf(gateway)).toBe("");
  await fill(session, "15M");
  expect((await session.sandbox("snapshot")).success).toBe(true);
});
