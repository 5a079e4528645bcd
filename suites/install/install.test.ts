import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startGateway } from "../../test/fixtures/gateway.ts";
import { openSession } from "../../test/fixtures/session.ts";
import { copyCheckout, outside, sh } from "../checkout.ts";

const root = mkdtempSync(join(tmpdir(), "berth-install-"));
afterAll(() => rmSync(root, { recursive: true }));

/** Each makes what it needs from a copy of the checkout, and gives the argument for `npm install`. */
const sources = {
  async tarball(copy) {
    symlinkSync(resolve("node_modules"), join(copy, "node_modules"));
    const [{ filename }] = JSON.parse(await sh(copy, "npm pack --json --silent"));
    return join(copy, filename);
  },
  async git(copy) {
    await sh(copy, "git init -q; git add .; git -c user.name=test -c user.email=test@example.org commit -qm all");
    return `git+${pathToFileURL(copy)}`;
  },
};

describe.each(Object.keys(sources))("installed from %s", (source) => {
  const project = join(root, source, "project");
  const installed = join(project, "node_modules/berth-mcp");

  beforeAll(async () => {
    const copy = join(root, source, "copy");
    await copyCheckout(copy);
    mkdirSync(project);
    writeFileSync(join(project, "package.json"), '{ "type": "module" }');
    await sh(project, `npm install --prefer-offline --no-audit --no-fund '${await sources[source](copy)}'`);
    rmSync(copy, { recursive: true });
  });

  test("it holds the build, the images' recipes and the licences, and brings only zod", async () => {
    expect(await sh(project, "ls node_modules")).toBe("berth-mcp\nzod\n");
    expect(await sh(installed, "LC_ALL=C ls -A")).toBe("LICENSE\nREADME.md\ndist\nimages\npackage.json\n");
    expect(await sh(".", `diff -r images '${installed}/images'`)).toBe("");
    expect(readFileSync(join(installed, "dist/LICENSES.txt"), "utf8")).toMatch(/^dockerode .*^preact /ms);
  });

  test("npx berth-mcp stdio answers a first call", async () => {
    const env = { ...outside, BERTH_DATA_DIR: join(project, "data") };
    const session = await openSession(
      new StdioClientTransport({ command: "npx", args: ["--no", "berth-mcp", "stdio"], cwd: project, env }),
    );
    onTestFinished(() => session.client.close());
    expect((await session.python("6 * 7")).result).toBe(42);
    await session.sandbox("destroy");
  });

  test("its server has the console, and its client has types and makes a call", async () => {
    await using gateway = await startGateway({ cli: join(installed, "dist/cli.js") });
    expect((await gateway.fetch("/console/main.js")).status).toBe(200);

    const code = `import { Berth, BerthError, type CommandResult } from "berth-mcp";
      const sandbox = await new Berth().create();
      const { output }: CommandResult = await sandbox.run("echo hi", { timeout: 60 });
      // @ts-expect-error
      const wrong = await sandbox.files.call({ action: "fly" }).catch((error) => error instanceof BerthError);
      console.log(output?.trim(), wrong);`;
    writeFileSync(join(project, "use.ts"), code);
    const flags = `--strict --module nodenext --target es2022 --types node --typeRoots '${resolve("node_modules/@types")}'`;
    await sh(project, `'${resolve("node_modules/.bin/tsc")}' ${flags} use.ts`);
    expect(await sh(project, "node use.js", gateway.env)).toBe("hi true\n");
  });
});
