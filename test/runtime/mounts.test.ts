import {
  chownSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, expect } from "vitest";
import { berth, containerOf, docker, startGateway } from "../fixtures/gateway.ts";
import { testWith } from "../fixtures/test.ts";

const root = mkdtempSync(join(tmpdir(), "berth-mounts-"));
afterAll(() => rmSync(root, { recursive: true, force: true }));

/** Root can give files to a user that no image has heard of. */
const owner = process.getuid() === 0 ? { uid: 4321, gid: 4322 } : { uid: process.getuid(), gid: process.getgid() };

/** A private folder of `owner`'s. */
function folder(name, files = {}) {
  const top = join(root, name);
  mkdirSync(top, { recursive: true, mode: 0o700 });
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(top, path)), { recursive: true });
    writeFileSync(join(top, path), content);
  }
  for (const path of ["", ...readdirSync(top, { recursive: true })]) chownSync(join(top, path), owner.uid, owner.gid);
  return top;
}

const project = folder("project", { "a.txt": "from the host" });
const secretive = folder("secretive", { ".env": "KEY=1", "node_modules/x/i.js": "", "config/key.pem": "k" });
const bare = folder("bare");
const library = folder("library", { "book.txt": "read me", ".env": "KEY=2" });
const nested = folder("nested", { "data/a.txt": "inner" });
const mine = join(root, "mine");
mkdirSync(mine);
folder("tenants/default", { "who.txt": "default" });

const at = (source, more) => ({ mounts: [{ source, target: "/workspace", ...more }] });
const test = testWith({
  env: { BERTH_WORKSPACE: project },
  config: {
    profiles: {
      secretive: { ...at(secretive, { hide: [".env", "node_modules", "config/key.pem"] }), disk: "20m" },
      bare: at(bare, { hide: [".env", "node_modules", "out.d/"] }),
      library: at(library, { target: "/library", read_only: true, hide: [".env", "absent"] }),
      mine: at(mine),
      nested: { mounts: [...at(nested).mounts, { source: join(nested, "data"), target: "/data", read_only: true }] },
      tenant: at(join(root, "tenants/{tenant}")),
      homeless: at(join(root, "nobody/{tenant}")),
    },
  },
});
const open = (gateway, profile) => gateway.connect({ path: `/mcp?profile=${profile}` });

test("BERTH_WORKSPACE is the workspace, and the host's user owns what lands in it", async ({ session }) => {
  expect((await session.fs("read", { path: "a.txt" })).content).toBe("from the host");
  await session.fs("write", { path: "by-fs.txt", content: "x" });
  await session.sh("mkdir sub && echo y > sub/by-shell.txt && echo more >> a.txt");
  for (const path of ["by-fs.txt", "sub", "sub/by-shell.txt", "a.txt"])
    expect(statSync(join(project, path))).toMatchObject(owner);
  await session.sh("whoami && touch ~/mine ~/.local/bin/tool && git config --global a.b c && test -O ~");
});

test("a source inside a writable mount is refused once it is a link that leads out", async ({ gateway }) => {
  const session = await open(gateway, "nested");
  expect(await session.sh(`cat /data/a.txt; mv data old; ln -s ${mine} data`)).toBe("inner");
  await session.sandbox("stop");
  expect((await session.run("ls /data")).error.message).toContain("leads out of the writable mount");
});

test("a mount of the gateway's own user, even root, brings no capabilities", async ({ gateway }) => {
  const session = await open(gateway, "mine");
  expect(await session.sh("touch made ~/made && grep CapEff /proc/self/status")).toMatch(/\s0+\n/);
  expect(statSync(join(mine, "made")).uid).toBe(process.getuid());
});

test("hidden names are empty and the sandbox's own, outlive a stop, and go with it", async ({ gateway }) => {
  const session = await open(gateway, "secretive");
  expect(await session.sh("cat .env config/key.pem; ls -A node_modules")).toBe("");
  await session.sh("touch node_modules/own");
  expect(await session.fs("write", { path: ".env", content: "OWN=1\n" })).toMatchObject({ success: true });
  expect((await session.run("ln -sfn / /.berth-hidden/0")).success).toBe(false);
  await session.sandbox("stop");
  expect(await session.sh("cat .env; ls node_modules")).toBe("OWN=1\nown\n");
  expect(readFileSync(join(secretive, ".env"), "utf8")).toBe("KEY=1");
  expect(readdirSync(join(secretive, "node_modules"))).toEqual(["x"]);

  const { Name } = (await containerOf(session.id).inspect()).Mounts.find(({ Type }) => Type === "volume");
  await session.sandbox("destroy");
  await expect(docker.getVolume(Name).inspect()).rejects.toMatchObject({ statusCode: 404 });
});

test("fs neither removes nor moves away a folder that holds a hidden name, not even in part", async ({ gateway }) => {
  const session = await open(gateway, "secretive");
  await session.sh("touch config/a config/z");
  for (const [action, args] of [
    ["rmdir", { recursive: true }],
    ["move", { destination: "/tmp/config" }],
  ]) {
    const { error } = await session.fs(action, { path: "config", ...args });
    expect(error).toMatchObject({ code: "BUSY", message: "/workspace/config/key.pem is a mount." });
  }
  expect(await session.sh("echo config/* /tmp/config*")).toBe("config/a config/key.pem config/z /tmp/config*\n");
});

test("a write to a hidden file belongs to its call, also once watches say where to look", async ({ gateway }) => {
  const session = await open(gateway, "secretive");
  await session.sh("mkdir many; touch many/{1..300}");
  for (let round = 0; round < 4; round++) {
    const { call } = await session.run(`echo ${round} > .env`);
    await session.sh("sleep 0.03");
    expect(await session.history("undo")).toMatchObject({ undone: call, changes: [{ path: "/workspace/.env" }] });
  }
  await session.sh("rm -r many");
});

test("an upload can replace a hidden file's contents", async ({ gateway }) => {
  const session = await open(gateway, "secretive");
  await session.sh("true");
  expect(await gateway.cli(["cp", "-", `${session.id}:.env`], "SENT=1")).toMatchObject({ code: 0 });
  expect([await session.sh("cat .env"), readFileSync(join(secretive, ".env"), "utf8")]).toEqual(["SENT=1", "KEY=1"]);
});

test("hidden folders count against the disk limit, and the host's folder does not", async ({ gateway }) => {
  const session = await open(gateway, "secretive");
  await session.sh("head -c 30M /dev/zero > large && rm large");
  expect((await session.run("fallocate -l 30M node_modules/large")).error.code).toBe("DISK_FULL");
});

test("a hidden name that the host lacks is made there, empty and its user's", async ({ gateway }) => {
  const session = await open(gateway, "bare");
  await session.sh("echo x > .env && touch node_modules/a out.d/b");
  await session.sandbox("stop");
  rmSync(join(bare, "node_modules"), { recursive: true });
  expect(await session.sh("ls node_modules")).toBe("a\n");
  expect(readdirSync(bare, { recursive: true }).sort()).toEqual([".env", "node_modules", "out.d"]);
  expect(statSync(join(bare, ".env"))).toMatchObject({ ...owner, size: 0 });
  expect(statSync(join(bare, "node_modules"))).toMatchObject(owner);
});

test("a read-only mount can be read, though private, and nothing in it changes", async ({ gateway }) => {
  const session = await open(gateway, "library");
  expect(await session.sh("cat /library/book.txt /library/.env; touch /workspace/fine")).toBe("read me");
  expect((await session.fs("write", { path: "/library/new", content: "x" })).error.code).toBe("PERMISSION_DENIED");
  expect(readdirSync(library).sort()).toEqual([".env", "book.txt"]);
});

test("{tenant} picks the tenant's folder, and a missing one is named", async ({ gateway }) => {
  expect(await (await open(gateway, "tenant")).sh("cat who.txt")).toBe("default");
  const { error } = await (await open(gateway, "homeless")).run("true");
  expect(error.message).toContain(`${join(root, "nobody/default")} does not exist`);
});

const data = join(root, "state/data");
mkdirSync(join(data, "audit"), { recursive: true });
symlinkSync(join(root, "state"), join(root, "link-to-state"));
const linked = folder("linked");
symlinkSync(data, join(linked, "data"));

test.for([
  ["holds the data folder", join(root, "state")],
  ["holds the data folder", join(root, "link-to-state")],
  ["holds the data folder", linked, { BERTH_DATA_DIR: join(linked, "data") }],
  ["is inside the data folder", join(data, "audit")],
  ["holds the config file", join(root, "settings")],
  ["holds the engine's socket", "/run"],
  ["does not exist", join(root, "absent")],
  ["is not an absolute path", "project"],
])("the start stops for a source that %s (%#)", async ([reason, source, env], { task }) => {
  const config = join(folder("settings"), `${task.id}.yaml`);
  writeFileSync(config, JSON.stringify({ profiles: { work: at(source) } }));
  const { code, stderr } = await berth(["serve"], {
    BERTH_DATA_DIR: data,
    BERTH_CONFIG: config,
    BERTH_PORT: "0",
    ...env,
  });
  expect(stderr).toContain(`profiles.work.mounts.0.source: ${source} ${reason}`);
  expect(code).toBe(1);
});

test("a tenant's source that turns out to lead to the data folder is refused", async () => {
  const tenants = folder("risky");
  await using gateway = await startGateway({ config: { profiles: { default: at(join(tenants, "{tenant}")) } } });
  symlinkSync(gateway.dataDir, join(tenants, "default"));
  expect((await (await gateway.connect()).run("ls")).error.message).toContain("holds the data folder");
});
