import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { expect } from "vitest";
import { sandboxWithLog, steps } from "../../test/fixtures/timeline.ts";
import { button, callRow, confirm, consoleTest, expectText, link } from "./console.ts";

const test = await consoleTest({ config: { profiles: { narrow: { policy: { allow_dirs: ["/tmp"] } } } } });

test("an empty server shows how to connect, and the page follows an MCP client live", async ({
  gateway,
  page,
  open,
}) => {
  await open();
  await expectText(page.getByRole("main")).toContain(`${gateway.url}/mcp`);
  const session = await gateway.connect({ path: "/mcp/live" });
  await session.sh("echo one > notes.txt");
  await expectText(page.getByRole("row", { name: "live" })).toMatch(/Running.*default.*\d MiB.*just now/);
  await link(page.getByRole("table"), "live").click();

  const task = await session.run("until [ -e /tmp/go ]; do sleep 0.1; done; echo $((6 * 7))", { wait_seconds: 0 });
  await expectText(callRow(page, task)).toContain("running");
  await session.sh("touch /tmp/go");
  await expectText(callRow(page, task)).toContain("Output42");

  const edit = await session.run("echo two > notes.txt");
  await expectText(callRow(page, edit).locator(".diff .line")).toBe("-one\n+two");
  const plot = await session.python("import matplotlib.pyplot as plt\nplt.plot([1, 4, 9]);");
  const figure = callRow(page, plot).getByRole("img", { name: "Figure 1" });
  await expect.poll(() => figure.evaluate((image) => image.naturalWidth)).toBeGreaterThan(100);
});

test("the timeline shows network use", async ({ gateway, page, open }) => {
  const id = await sandboxWithLog(gateway, (log) => {
    log.record("net.allowed", "sandbox", { host: "example.org", port: 443, bytes_sent: 10, bytes_received: 2048 });
    log.record("net.denied", "sandbox", { host: "example.net", port: 80 });
  });
  await open(`sandboxes/${id}`);
  await expectText(page.getByRole("listitem")).toMatch(/example.net:80denied.*\n.*example.org:443↑ 10 B ↓ 2 KiB/);
});

test("a click on undo brings a deleted file back, and restore goes further, each after a preview", async ({
  page,
  open,
  session,
}) => {
  const first = await session.run("echo draft > essay.txt");
  await session.sh("echo precious > essay.txt");
  const removal = await session.run("rm essay.txt");
  await open(`sandboxes/${session.id}`);

  await button(callRow(page, first), "Undo").click();
  await expectText(page.getByRole("dialog")).toContain("Nothing would change");
  await page.keyboard.press("Escape");
  await button(callRow(page, removal), "Undo").click();
  await expectText(page.getByRole("dialog")).toMatch(/addedessay.txt.*\+precious/);
  await confirm(page, "Undo");
  expect(await session.sh("cat essay.txt")).toBe("precious\n");

  await button(callRow(page, first), "Undo").click();
  await expectText(page.getByRole("dialog")).toContain("because of later changes to /workspace/essay.txt");
  expect(await button(page.getByRole("dialog"), "Undo").isDisabled()).toBe(true);
  await page.keyboard.press("Escape");
  await button(callRow(page, first), "Restore to here").click();
  await expectText(page.getByRole("dialog").locator(".line")).toBe("-precious\n+draft");
  await session.sh("echo meanwhile > new.txt");
  await button(page.getByRole("dialog"), "Restore").click();
  await expectText(page.getByRole("dialog")).toMatch(/changed meanwhile.*deletednew.txt/s);
  expect(await session.sh("ls")).toBe("essay.txt\nnew.txt\n");
  await confirm(page, "Restore");
  expect(await session.sh("cat *")).toBe("draft\n");
});

test("the terminal runs a command, outlives a look at another tab, and is in the audit", async ({
  gateway,
  page,
  open,
  session,
}) => {
  await session.sh("true");
  await open(`sandboxes/${session.id}/terminal`);
  await button(page, "Open a shell").click();
  const screen = page.locator(".xterm-rows");
  await expectText(screen).toContain("$");
  await page.keyboard.type("printf '\\e[38;2;255;128;0m%s\\e[0m\\n' sum-$((20 + 22))\n");
  const sum = screen.getByText("sum-42");
  await expect.poll(() => sum.evaluate((span) => getComputedStyle(span).color)).toBe("rgb(255, 128, 0)");

  await page.keyboard.press("Shift+Escape");
  await expectText(page.locator(":focus")).toContain("Terminal");
  await link(page, "Timeline").click();
  await expectText(callRow(page, { call: 2 })).toContain("running");
  await link(page, "Terminal").click();
  await page.locator(".xterm").click();
  await page.keyboard.type("exit 3\n");
  await page.getByText("The shell ended with exit code 3.").waitFor();
  const { result } = gateway.events(session.id).findLast(({ tool }) => tool === "shell");
  expect(result.output).toContain("sum-42");
});

test("files can be browsed, uploaded and downloaded", async ({ page, open, session }) => {
  await session.sh("mkdir in && echo hello > in/a.txt");
  await open(`sandboxes/${session.id}/files`);
  await button(page, "in").click();
  await button(page, "a.txt").waitFor();
  const buffer = Buffer.from([0, 255, 128, 10]);
  await page.locator("input[type=file]").setInputFiles({ name: "ü #1.bin", mimeType: "text/plain", buffer });
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download ü #1.bin").click()]);
  expect(readFileSync(await download.path())).toEqual(buffer);
  expect(await session.sh("ls in")).toBe("a.txt\nü #1.bin\n");
  await button(page, "a.txt").click();
  await expectText(page.locator(".file-view pre")).toBe("hello\n");
});

test("a sandbox can be forked, stopped and removed, and keeps its timeline", async ({
  gateway,
  page,
  open,
  session,
}) => {
  await session.sh("echo kept > a.txt");
  await open(`sandboxes/${session.id}`);
  await button(page, "Fork").click();
  await page.keyboard.type("twin");
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "twin", exact: true }).waitFor();
  const twin = await gateway.connect({ path: "/mcp/twin" });
  const moved = await twin.run("mv a.txt b.txt");

  await link(page, "Sandboxes").click();
  const row = page.getByRole("row", { name: "twin" });
  for (const [action, state] of Object.entries({ Stop: "Stopped", Remove: "Removed" })) {
    await button(row, action).click();
    await confirm(page, action);
    await expectText(row).toContain(state);
  }
  await link(row, "twin").click();
  await expectText(callRow(page, moved)).toContain("+kept");
  expect(await button(page, "Undo").count()).toBe(0);
});

test("looking at a sandbox records nothing, lets it idle, and does not start it", async ({
  gateway,
  page,
  open,
  session,
}) => {
  const state = async () => (await gateway.fetch(`/api/sandboxes/${session.id}`)).json();
  const write = await session.run("echo a > a.txt");
  const look = async () => {
    await button(callRow(page, write), "Undo").click();
    await expectText(page.getByRole("dialog")).toContain("deleteda.txt");
    await page.keyboard.press("Escape");
  };
  const { last_used } = await state();
  await open(`sandboxes/${session.id}`);
  await look();
  await expectText(page.locator(".facts")).toContain("MiB");
  expect(await state()).toMatchObject({ last_used });
  expect(gateway.events(session.id).filter(({ type }) => type === "call.started")).toHaveLength(1);

  await session.sandbox("stop");
  const recorded = gateway.events(session.id).length;
  await expectText(page.locator(".sandbox-header")).toContain("Stopped");
  await look();
  for (const tab of ["Terminal", "Files"]) await link(page, tab).click();
  await button(page, "Start and browse").waitFor();
  await setTimeout(500);
  expect(await state()).toMatchObject({ state: "stopped" });
  expect(gateway.events(session.id)).toHaveLength(recorded);
});

test("a timeline of 50,000 events opens about as fast as one of 50, and is searched whole", async ({
  gateway,
  page,
  open,
}) => {
  const [short, long] = [await sandboxWithLog(gateway, steps(50)), await sandboxWithLog(gateway, steps(50_000))];
  await open();
  const best = { [short]: Number.POSITIVE_INFINITY, [long]: Number.POSITIVE_INFINITY };
  for (let round = 0; round < 5; round++) {
    for (const id of [short, long]) {
      await page.goto("about:blank");
      await page.goto(`${gateway.url}/#/sandboxes/${id}`);
      const shown = await page.waitForFunction(() => document.querySelector(".call") && performance.now());
      best[id] = Math.min(best[id], await shown.jsonValue());
    }
  }
  console.log(`opened in ${best[short].toFixed()} ms with 50 events, and ${best[long].toFixed()} ms with 50,000`);
  expect(best[long]).toBeLessThan(best[short] * 2 + 100);

  await button(page, "Show earlier").click();
  await callRow(page, { call: 24_901 }).waitFor();
  await page.keyboard.press("/");
  await page.keyboard.type("STEP-3.");
  await expectText(page.locator(".summary")).toBe("echo step-3.");
  await page.getByRole("radio", { name: "Failures" }).check();
  await page.getByText("Nothing matches").waitFor();
});

test("the page goes on following after the gateway restarts", async ({ gateway, page, open, session }) => {
  const first = await session.run("echo before");
  await open(`sandboxes/${session.id}`);
  await callRow(page, first).waitFor();
  await gateway.kill();
  await page.getByText("Reconnecting").waitFor();
  await gateway.start();
  await expectText(callRow(page, await session.run("echo after"))).toContain("Outputafter");
});

test("a burst of calls leaves no gap in the timeline, and the keys walk through it", async ({
  page,
  open,
  session,
}) => {
  await session.sh("true");
  await open(`sandboxes/${session.id}`);
  await callRow(page, { call: 1 }).waitFor();
  for (let burst = 0; burst < 6; burst++) {
    await Promise.all(Array.from({ length: 20 }, () => session.fs("stat", { path: "." })));
  }
  await callRow(page, { call: 121 }).waitFor();
  await expect
    .poll(async () => {
      await button(page, "Show earlier")
        .click({ timeout: 100 })
        .catch(() => {});
      return page.locator(".number").allTextContents();
    })
    .toEqual(Array.from({ length: 121 }, (_, index) => `#${121 - index}`));

  await callRow(page, { call: 121 }).getByRole("button").first().focus();
  for (const key of ["ArrowDown", "j", "k", "Enter"]) await page.keyboard.press(key);
  await expectText(callRow(page, { call: 120 })).toContain("is_dir: true");
});

test("where the workspace is not allowed, the files tab offers the folders that are", async ({
  gateway,
  page,
  open,
}) => {
  const session = await gateway.connect({ path: "/mcp?profile=narrow" });
  await session.fs("write", { path: "/tmp/allowed.txt", content: "a" });
  await open(`sandboxes/${session.id}/files`);
  await button(page, "/tmp").click();
  await button(page, "allowed.txt").waitFor();
});

test("a call's row counts all its changes, and its details keep its two outputs apart", async ({
  page,
  open,
  session,
}) => {
  const call = await session.run("touch f{1..300}; printf out; printf err >&2", { split_output: true });
  await open(`sandboxes/${session.id}`);
  await expectText(callRow(page, call)).toContain("300 changes");
  await expectText(callRow(page, call)).toMatch(/Outputout\s*Standard errorerr/);
});

test("a diff shows a change of line ends", async ({ page, open, session }) => {
  await session.sh("printf 'same\\r\\nline\\n' > a.txt");
  const edit = await session.run("printf 'same\\r\\nline\\r\\n' > a.txt");
  await open(`sandboxes/${session.id}`);
  await expectText(callRow(page, edit).locator(".diff .line")).toBe(" same\n-line\n+line\\r");
});

test("a change of filter while earlier entries load is no error", async ({ gateway, page, open }) => {
  await open(`sandboxes/${await sandboxWithLog(gateway, steps(200))}`);
  await page.route(/before=/, () => {});
  await Promise.all([page.waitForRequest(/before=/), button(page, "Show earlier").click()]);
  await page.getByRole("radio", { name: "Failures" }).check();
  await page.getByText("Nothing matches").waitFor();
  expect(await page.getByRole("alert").allTextContents()).toEqual([]);
});
