import { mkdirSync, readdirSync, readFileSync, readlinkSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { progressBar } from "../../src/cli/progress-bar.ts";
import { temporaryFolder } from "../fixtures/folder.ts";
import { test } from "../fixtures/test.ts";

test("a file goes into a folder, and comes back under a new name, still a program", async ({ gateway, box }) => {
  const here = temporaryFolder();
  writeFileSync(join(here, "run.sh"), "echo ran", { mode: 0o755 });
  await box.sh("mkdir bin");
  const { stdout } = await gateway.cli(["cp", "--json", join(here, "run.sh"), `${box.id}:bin`]);
  expect(JSON.parse(stdout)).toEqual({ path: "/workspace/bin/run.sh", size: 8 });
  expect(await box.sh("bin/run.sh")).toBe("ran\n");
  expect(await gateway.cli(["cp", `${box.id}:bin/run.sh`, join(here, "back")])).toEqual({
    code: 0,
    stdout: "",
    stderr: "",
  });
  expect(statSync(join(here, "back")).mode & 0o100).toBe(0o100);
});

test("a folder is copied as `cp -r` would, and `folder/.` is what it holds", async ({ gateway, box }) => {
  const here = temporaryFolder();
  mkdirSync(join(here, "app/empty"), { recursive: true });
  writeFileSync(join(here, "app/é.txt"), "text");
  symlinkSync("é.txt", join(here, "app/link"));
  await box.sh("true");
  await gateway.cli(["cp", join(here, "app"), `${box.id}:`]);
  await gateway.cli(["cp", `${here}/app/.`, `${box.id}:`]);
  expect(await box.sh("cat app/link link; ls -d app/empty")).toBe("texttextapp/empty\n");
  await gateway.cli(["cp", `${box.id}:app`, join(here, "new")]);
  await gateway.cli(["cp", `${box.id}:app`, join(here, "new")]);
  expect(readdirSync(join(here, "new"))).toEqual(["app", "empty", "link", "é.txt"]);
  expect([readlinkSync(join(here, "new/link")), readFileSync(join(here, "new/app/link"), "utf8")]).toEqual([
    "é.txt",
    "text",
  ]);
});

test("- is stdin or stdout", async ({ gateway, box }) => {
  await box.sh("true");
  await gateway.cli(["cp", "-", `${box.id}:piped`], "a\x1b[0m");
  expect((await gateway.cli(["cp", `${box.id}:piped`, "-"])).stdout).toBe("a\x1b[0m");
});

test("a wrong copy names its cause and exits with 1", async ({ gateway, box }) => {
  const here = temporaryFolder();
  writeFileSync(join(here, "big"), Buffer.alloc(50_000_000));
  await box.sh("mkdir locked; echo x > locked/key; chmod 0 locked/key");
  await box.sh("mkdir late; head -c 9M /dev/zero > late/a; echo x > late/b; chmod 0 late/b");
  const odd = temporaryFolder();
  symlinkSync(Buffer.from("caf\xe9", "latin1"), join(odd, "link"));
  for (const [from, to, cause] of [
    [`${box.id}:locked`, here, "/workspace/locked/key"],
    [`${box.id}:late`, here, "cut off"],
    [odd, `${box.id}:`, "is not UTF-8"],
    [join(here, "big"), `${box.id}:/big`, "Permission denied: /\n"],
    ["a", "b", "must be in a sandbox"],
    [`${box.id}:missing`, here, "/workspace/missing"],
    [join(here, "big"), `${box.id}:/etc/big`, "Permission denied"],
  ]) {
    expect(await gateway.cli(["cp", from, to])).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
  }
  expect(readdirSync(here)).toEqual(["big"]);
});

test("the progress bar shows only on a terminal, and only once a copy is long", () => {
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => vi.useRealTimers());
  const drawn = (isTTY, milliseconds) => {
    let text = "";
    using bar = progressBar({ isTTY, write: (more) => (text += more) });
    vi.advanceTimersByTime(milliseconds);
    bar.update(50e6, 100e6);
    return text;
  };
  expect(drawn(true, 1000)).toContain(`${"█".repeat(12)}${"░".repeat(12)}  50%  50.0 MB of 100.0 MB  50.0 MB/s`);
  expect([drawn(true, 100), drawn(false, 1000)]).toEqual(["", ""]);
});
