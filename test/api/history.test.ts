import { expect } from "vitest";
import { test } from "../fixtures/test.ts";

test("a sandbox shows its changes and what an undo would do, and its changes still once it is destroyed", async ({
  session,
  gateway,
}) => {
  await session.fs("write", { path: "a.txt", content: "one\n" });
  await session.run("echo two >> a.txt");
  const read = async (route) => (await gateway.fetch(`/api/sandboxes/${session.id}/${route}`)).json();
  const path = "/workspace/a.txt";

  const answers = { changes: await read("changes"), review: await read("review?call=2") };
  expect(answers.changes).toEqual({ changes: [{ path, change: "added" }] });
  expect(answers.review.changes).toMatchObject([{ path, diff: expect.stringContaining("\n+two\n") }]);
  expect((await read("dry-run?action=undo&call=2")).changes).toMatchObject([
    { path, diff: expect.stringContaining("\n-two\n") },
  ]);
  expect((await read("review?call=3")).error.code).toBe("NOT_FOUND");

  await gateway.fetch(`/api/sandboxes/${session.id}`, { method: "DELETE" });
  expect({ changes: await read("changes"), review: await read("review?call=2") }).toEqual(answers);
});
