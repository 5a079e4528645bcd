import { execFileSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { request } from "node:http";
import { expect, vi } from "vitest";
import { tarOf } from "../fixtures/tar.ts";
import { testWith } from "../fixtures/test.ts";

const base = testWith({ config: { profiles: { small: { disk: "1m" } } } });

/** `at("files", path)` is that route's URL in the shared sandbox. */
const test = base.extend({
  at: async ({ box }, use) => {
    if (!box.id) await box.sh("true");
    await use((route, path) => `/api/sandboxes/${box.id}/${route}?${new URLSearchParams({ path })}`);
  },
  put: async ({ gateway, at }, use) =>
    use(async (route, path, body) => (await gateway.fetch(at(route, path), { method: "PUT", body })).json()),
});

const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

test("a file goes in and comes out the same, and the sandbox's user owns it", async ({ gateway, box, at, put }) => {
  const bytes = randomBytes(5_000_001);
  const path = "new/été 数据 &#?.bin";
  expect(await put("files", path, bytes)).toMatchObject({
    success: true,
    path: `/workspace/${path}`,
    size: bytes.length,
  });
  expect(await box.sh("test -O new && test -O new/* && sha256sum < new/*")).toContain(sha256(bytes));
  const response = await gateway.fetch(at("files", path));
  expect(response.headers.get("content-length")).toBe(String(bytes.length));
  expect(sha256(Buffer.from(await response.arrayBuffer()))).toBe(sha256(bytes));
  await box.sh("echo more >> new/*");
  const finished = gateway.events(box.id).filter(({ type, tool }) => type === "call.finished" && /load$/.test(tool));
  expect(finished.map(({ tool, result }) => [tool, result.size])).toEqual([
    ["upload", 5_000_001],
    ["download", 5_000_001],
  ]);
});

test("an empty file, and one that misstates its size, come whole", async ({ gateway, at, put }) => {
  expect(await put("files", "empty", "")).toMatchObject({ size: 0 });
  expect(await (await gateway.fetch(at("files", "empty"))).text()).toBe("");
  expect(await (await gateway.fetch(at("files", "/proc/version"))).text()).toContain("Linux");
});

test("an upload keeps the mode, links and other names of the file that it replaces", async ({ box, put }) => {
  await box.sh("touch run a locked; chmod 750 run; chmod 444 locked; ln -s run link; ln a b");
  await put("files", "link", "one");
  await put("files", "a", "two");
  expect(await box.sh("stat -c %a run; readlink link; cat run b")).toBe("750\nrun\nonetwo");
  expect((await put("files", "locked", "x")).error.code).toBe("PERMISSION_DENIED");
});

test("an upload that is cut off leaves the old file, and nothing else", async ({ gateway, box, at }) => {
  await box.sh("echo old > kept");
  const headers = { authorization: `Bearer ${gateway.token}` };
  const outgoing = request(gateway.url + at("files", "kept"), { method: "PUT", headers }).on("error", () => {});
  outgoing.write(randomBytes(500_000));
  await vi.waitFor(async () => expect(await box.sh("ls -A")).toContain(".berth-"), 10_000);
  outgoing.destroy();
  await vi.waitFor(async () => expect(await box.sh("ls -A; cat kept")).toBe("kept\nold\n"), 10_000);
  expect(gateway.events(box.id).findLast(({ tool }) => tool === "upload").result.error.message).toContain("cut off");
});

test("an upload larger than the sandbox's disk is refused", async ({ gateway }) => {
  await gateway.fetch("/api/sandboxes", { method: "POST", body: '{"name": "small", "profile": "small"}' });
  const response = await gateway.fetch("/api/sandboxes/small/files?path=a", {
    method: "PUT",
    body: randomBytes(2 ** 21),
  });
  expect(await response.json()).toMatchObject({ error: { code: "DISK_FULL" } });
});

test.for([
  ["files", "big"],
  ["archive", "."],
])("a download of %s fails if the file shrinks meanwhile", async ([route, path], { gateway, box, at }) => {
  await box.sh("truncate -s 2G big");
  const response = await gateway.fetch(at(route, path));
  await box.sh("truncate -s 0 big");
  await expect(response.arrayBuffer()).rejects.toThrow();
  await vi.waitFor(() =>
    expect(gateway.events(box.id).findLast(({ tool }) => tool === "download").result.error.code).toBe("FILE_CHANGED"),
  );
});

test("a wrong path gets its own error", async ({ gateway, box, at, put }) => {
  await box.sh("mkdir folder; touch file; mkfifo pipe");
  const get = async (route, path) => (await (await gateway.fetch(at(route, path))).json()).error.code;
  expect(await get("files", "missing")).toBe("NOT_FOUND");
  expect(await get("files", "folder")).toBe("NOT_A_FILE");
  expect(await get("files", "pipe")).toBe("NOT_A_FILE");
  expect(await get("archive", "file")).toBe("NOT_A_DIRECTORY");
  expect((await put("files", "folder", "x")).error.code).toBe("NOT_A_FILE");
  expect((await put("files", "/etc/x", randomBytes(3_000_000))).error.code).toBe("PERMISSION_DENIED");
});

test("a sandbox's page is a download, never a page of the gateway", async ({ gateway, at, put }) => {
  await put("files", 'a"\r\n.html', "<script>alert(1)</script>");
  const { headers } = await gateway.fetch(at("files", 'a"\r\n.html'));
  expect(Object.fromEntries(headers)).toMatchObject({
    "content-type": "application/octet-stream",
    "content-disposition": `attachment; filename="a___.html"; filename*=UTF-8''a%22%0D%0A.html`,
    "x-content-type-options": "nosniff",
  });
});

test("a folder goes out and in again with its modes, links, empty folders and odd names", async ({
  gateway,
  box,
  at,
  put,
}) => {
  await box.sh(String.raw`mkdir -p from/empty from/sub && cd from && echo hi > sub/run && chmod 755 sub/run
    head -c 1000000 /dev/urandom > big; ln -s sub/run link; ln -s /nowhere dangling; touch $'caf\xe9' $'a\nb' 数据 $(printf 'x%.0s' {1..200})`);
  const tar = Buffer.from(await (await gateway.fetch(at("archive", "from"))).arrayBuffer());
  expect(execFileSync("tar", ["-t"], { input: tar }).toString()).toContain("sub/run\n");
  expect(await put("archive", "deep/to", tar)).toMatchObject({ success: true, size: 1_000_003 });
  const list = (folder) => box.sh(`cd ${folder}; find . -printf '%p %y %m %l\\n' | sort | base64; cat big | sha256sum`);
  expect(await list("deep/to")).toBe(await list("from"));
});

test("an archive made by tar adds to a folder", async ({ gateway, box, at, put }) => {
  await box.sh(String.raw`mkdir -p from/sub to/sub; echo new > from/sub/a; ln from/sub/a from/hard; touch from/$'caf\xe9'
    echo old | tee to/sub/a > to/sub/b; tar -cf a.tar -C from .`);
  await put("archive", "to", await (await gateway.fetch(at("files", "a.tar"))).arrayBuffer());
  expect(await box.sh(String.raw`cd to; cat sub/a sub/b hard $'caf\xe9'; ls -A | wc -l`)).toBe("new\nold\nnew\n3\n");
});

test("an archive that is wrong anywhere changes nothing", async ({ box, put }) => {
  await box.sh("echo old > a; mkdir folder");
  const first = { name: "a", content: "new" };
  const whole = await tarOf([first, { name: "b", content: "x".repeat(2000) }]);
  for (const [tar, code] of [
    [whole.subarray(0, 1024), "INVALID_ARGUMENT"],
    [whole.subarray(0, 2000), "INVALID_ARGUMENT"],
    [Buffer.alloc(0), "INVALID_ARGUMENT"],
    [Buffer.alloc(1_000_000, "not a tar"), "INVALID_ARGUMENT"],
    [await tarOf([first, { name: "../out" }]), "INVALID_ARGUMENT"],
    [await tarOf([first, { name: "folder" }]), "NOT_A_FILE"],
  ]) {
    expect((await put("archive", ".", tar)).error.code).toBe(code);
    expect(await box.sh("ls -A; cat a")).toBe("a\nfolder\nold\n");
  }
});

test("an upload is undone like any call, outside the workspace too", async ({ gateway, box, at, put }) => {
  await box.sh("echo old > /tmp/undone");
  const { call } = await put("files", "/tmp/undone", "new");
  expect(await box.call("history", { action: "undo", call })).toMatchObject({ success: true });
  expect(await (await gateway.fetch(at("files", "/tmp/undone"))).text()).toBe("old\n");
});

test("an upload over a file with two names reaches both, be it longer or shorter", async ({ gateway, box }) => {
  await box.sh("echo old > first; ln first second");
  for (const body of ["much longer", "x", ""]) {
    await gateway.fetch(`/api/sandboxes/${box.id}/files?path=first`, { method: "PUT", body });
    expect(await box.sh("cat second")).toBe(body);
  }
});

test("an upload that a stop cuts off leaves nothing", async ({ gateway, session }) => {
  await session.sh("true");
  const body = new ReadableStream({ start: (controller) => controller.enqueue(new Uint8Array(1000)) });
  const route = `/api/sandboxes/${session.id}/files?path=part`;
  const sent = gateway.fetch(route, { method: "PUT", body, duplex: "half" }).then(
    ({ ok }) => ok,
    () => false,
  );
  await expect.poll(() => session.sh("ls -A")).toContain(".berth-");
  await session.sandbox("stop");
  expect(await sent).toBe(false);
  expect(await session.sh("ls -A")).toBe("");
});
