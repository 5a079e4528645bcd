// Builds dist/: the command line with the gateway, the typed client, the console, and the guest as the one file that is
// sent into each sandbox. The libraries are bundled too, which makes the package quick to install and to start.
import { execFile } from "node:child_process";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { promisify } from "node:util";
import { build } from "esbuild";
import { buildGuest } from "./build-guest.mjs";
import { buildHost } from "./build-host.mjs";
import { licencesOf } from "./licences.mjs";

await rm("dist", { recursive: true, force: true });
await mkdir("dist");
const [, ...inputs] = await Promise.all([buildTypes(), buildHost(), buildConsole(), buildGuest()]);
await writeFile("dist/LICENSES.txt", await licencesOf(inputs.flat()));

function buildTypes() {
  return promisify(execFile)(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.client.json"]);
}

async function buildConsole() {
  const { metafile } = await build({
    bundle: true,
    format: "esm",
    splitting: true,
    target: "es2022",
    entryPoints: ["main.tsx", "style.css", "index.html", "icon.svg"].map((file) => `src/console/${file}`),
    outdir: "dist/console",
    loader: { ".html": "copy", ".svg": "copy" },
    minify: true,
    metafile: true,
    logLevel: "warning",
  });
  return Object.keys(metafile.inputs);
}
