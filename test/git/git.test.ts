import { expect } from "vitest";
import { testWith } from "../fixtures/test.ts";

const test = testWith({ config: { profiles: { default: { tools: ["fs", "terminal", "git"] } } } });
const git = (box, action, args) => box.call("git", { action, ...args });
const INIT = "git init -q -b main; git config user.name Tester; git config user.email t@example.org";
const HISTORY = `${INIT}; echo one > 'a é'; echo x > b; git add -A; git commit -qm first; echo two >> 'a é'; git commit -qam second`;

test("status, log, diff, show, blame and review describe a repository", async ({ box }) => {
  await box.sh(`${HISTORY}; echo three >> 'a é'; git mv b c; touch new`);
  const path = "a é";
  expect(await git(box, "status")).toMatchObject({
    branch: "main",
    clean: false,
    files: [
      { path, status: " M" },
      { path: "c", status: "R ", from: "b" },
      { path: "new", status: "??" },
    ],
  });
  expect(await git(box, "log", { limit: 1 })).toMatchObject({
    commits: [{ subject: "second", author: "Tester" }],
    next_offset: 2,
  });
  expect((await git(box, "diff", { path })).diff).toContain("+three");
  expect((await git(box, "diff", { staged: true })).diff).toContain("rename to c");
  expect((await git(box, "show")).output).toMatch(/second.*\+two/s);
  expect((await git(box, "show", { rev: "HEAD~:a é" })).output).toBe("one\n");
  expect((await git(box, "blame", { path, offset: 2, limit: 1 })).lines).toMatchObject([
    { line: 2, content: "two", author: "Tester" },
  ]);
  expect(await git(box, "review", { path })).toMatchObject({
    content: "one\ntwo\nthree\n",
    commits: [{ subject: "second" }, { subject: "first" }],
    diff: expect.stringContaining("+three"),
  });
});

test("nothing that the repository configures is run, and nothing is written", async ({ box }) => {
  await box.sh(`${HISTORY}; echo '* filter=f diff=d' > .gitattributes; echo three >> 'a é'; touch -d 2001-01-01 b
    printf '#!/bin/sh\\ntouch /workspace/ran\\ncat\\n' > .git/hooks/post-index-change; chmod +x .git/hooks/post-index-change
    for key in core.fsmonitor core.pager filter.f.clean filter.f.process diff.d.textconv diff.d.command diff.external; do
      git config $key /workspace/.git/hooks/post-index-change; done; git config filter.f.required true`);
  const state = () => box.sh("find . -type f -exec md5sum {} + | sort");
  const before = await state();
  for (const action of ["status", "log", "diff", "show", "blame", "review"]) {
    expect(await git(box, action, { path: "a é" })).toMatchObject({ success: true });
  }
  await git(box, "diff");
  expect((await git(box, "diff", { rev: "--output=ran" })).error.code).toBe("INVALID_ARGUMENT");
  expect(await state()).toBe(before);
});

test("no repository, no commits and an unknown revision each get a clear answer", async ({ box }) => {
  for (const action of ["status", "diff"]) expect((await git(box, action)).error.code).toBe("NOT_FOUND");
  await box.sh(`mkdir r; cd r; ${INIT}; echo x > f`);
  expect((await git(box, "log", { cwd: "r" })).commits).toEqual([]);
  expect(await git(box, "review", { path: "r/f" })).toMatchObject({ content: "x\n", commits: [] });
  expect((await git(box, "show", { cwd: "r", rev: "none" })).error.code).toBe("NOT_FOUND");
});

test("a long diff keeps its start and end", async ({ box }) => {
  await box.sh(`${HISTORY}; seq 50000 > b`);
  expect(await git(box, "diff")).toMatchObject({ truncated: true, diff: expect.stringMatching(/^diff.*\+50000\n$/s) });
});

test("review shows a staged file that has no commit yet, also before the first", async ({ box }) => {
  for (const setUp of [INIT, "git commit -qm first"]) {
    const path = `new${setUp.length}`;
    await box.sh(`${setUp}; echo staged > ${path}; git add ${path}; echo more >> ${path}`);
    expect((await git(box, "review", { path })).diff).toContain("+staged\n+more");
  }
});

test("status does not take a deleted upstream for one that is level", async ({ box }) => {
  await box.sh(`${HISTORY}; git branch old; git branch -qu old; git branch -qD old`);
  const status = await git(box, "status");
  expect(status).toMatchObject({ upstream: "old", gone: true });
  expect(status).not.toHaveProperty("ahead");
});

test("the pages of a file's log do not overlap, whatever log.follow says", async ({ box }) => {
  await box.sh(`${INIT}; git config log.follow true
    for n in 1 2 3; do for f in f g; do echo $n > $f; git add $f; git commit -qm $f$n; done; done`);
  const pages = await Promise.all([1, 2, 3].map((offset) => git(box, "log", { path: "f", limit: 1, offset })));
  expect(pages.map(({ commits }) => commits[0].subject)).toEqual(["f3", "f2", "f1"]);
});

test("a name that git cannot be given is refused, and not reported as clean", async ({ box }) => {
  await box.sh(`${INIT}; touch $'bad\\xff'`);
  const [{ path }] = (await git(box, "status")).files;
  expect((await git(box, "status", { path })).error.message).toContain("not UTF-8");
});
