import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { AuditLog } from "../../src/audit/log.ts";
import { auditPlace } from "../../src/audit/place.ts";
import { verifyLog } from "../../src/audit/verify.ts";

function newPlace() {
  const folder = mkdtempSync(join(tmpdir(), "berth-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, "sandboxes"));
  return auditPlace(folder, { tenant: "default", id: "sb_0" });
}

test("no call number is given twice when a power cut has left the head several events behind", async () => {
  const place = newPlace();
  const before = new AuditLog(place, true);
  before.record("sandbox.started", "gateway");
  await setImmediate();
  const head = readFileSync(place.head);
  before.callFinished(before.callStarted("admin", {}), "admin", {});
  before.callStarted("admin", {});
  before.record("task.finished", "sandbox", { call: 99 });
  await before.close();
  writeFileSync(place.head, head);

  const after = new AuditLog(place, true);
  after.callFinished(2, "sandbox", {});
  expect(after.callStarted("admin", {})).toBe(3);
  await after.close();
  expect(await verifyLog(place)).toEqual({ ok: true, events: 7 });
});
