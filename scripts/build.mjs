// Builds dist/: the command line with the gateway, the typed client, the console, and the guest as the one file that is
// sent into each sandbox. The libraries are bundled too, which makes the package quick to install and to start.
import { execFile } from "node:child_process";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { promisify } from "node:util";
import { build } from "esbuild";
import { buildGuest } from "./build-guest.mjs";
import { licencesOf } from "./licences.mjs";

const common = { bundle: true, format: "esm", splitting: true, metafile: true, logLevel: "warning" };

/** What libraries load at their start for features that Berth never uses: dockerode's own SSH, and BuildKit. */
const UNUSED = /^(ssh2|@grpc\/.+|protobufjs)$/;

await rm("dist", { recursive: true, force: true });
await mkdir("dist");
const [, ...inputs] = await Promise.all([buildTypes(), buildHost(), buildConsole(), buildGuest()]);
await writeFile("dist/LICENSES.txt", await licencesOf(inputs.flat()));

function buildTypes() {
  return promisify(execFile)(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.client.json"]);
}

async function buildHost() {
  const { metafile } = await build({
    ...common,
    platform: "node",
    target: "node20",
    entryPoints: { cli: "src/cli/main.ts", sweeper: "src/evals/sweeper.ts", client: "src/client/index.ts" },
    outdir: "dist",
    // CommonJS libraries need it for Node's own modules.
    banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
    plugins: [{ name: "unused", setup: leaveOutUnused }],
  });
  return Object.keys(metafile.inputs);
}

function leaveOutUnused(host) {
  host.onResolve({ filter: UNUSED }, ({ path }) => ({ path, namespace: "unused" }));
  host.onLoad({ filter: /./, namespace: "unused" }, () => ({ contents: "" }));
}

async function buildConsole() {
  const { metafile } = await build({
    ...common,
    target: "es2022",
    entryPoints: ["main.tsx", "style.css", "index.html", "icon.svg"].map((file) => `src/console/${file}`),
    outdir: "dist/console",
    loader: { ".html": "copy", ".svg": "copy" },
    minify: true,
  });
  return Object.keys(metafile.inputs);
}
