import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { temporaryFolder } from "../../test/fixtures/folder.ts";
import { copyCheckout, sh } from "../checkout.ts";

const { version } = manifest;
const stamp = (folder, tag) =>
  sh(folder, "node scripts/stamp-release.mjs", { GITHUB_REPOSITORY: "Example/fork", GITHUB_REF_NAME: tag });

test("a release takes its owner from the repository, and its version from package.json", async () => {
  const folder = temporaryFolder();
  await copyCheckout(folder);
  await stamp(folder, `v${version}`);
  const read = (file) => JSON.parse(readFileSync(join(folder, file), "utf8"));
  const [name, url] = ["io.github.Example/berth", "https://github.com/Example/fork"];
  expect(read("package.json")).toMatchObject({ mcpName: name, repository: { url: `git+${url}.git` } });
  expect(read("server.json")).toMatchObject({
    name,
    version,
    description: expect.stringMatching(/^.{1,100}$/),
    repository: { url },
    packages: [{ identifier: manifest.name, version }],
  });
});

test("a release is refused if the tag or the changelog has another version", async () => {
  const folder = temporaryFolder();
  await copyCheckout(folder);
  await expect(stamp(folder, "v99.0.0")).rejects.toThrow("The tag is v99.0.0");
  writeFileSync(join(folder, "CHANGELOG.md"), "## 0.0.1\n");
  await expect(stamp(folder, `v${version}`)).rejects.toThrow("CHANGELOG.md has no");
});
