// Builds what runs on the host, in chunks that load on first use. They are CommonJS, which Node starts sooner than
// ES modules. esbuild splits only ES modules, so a second pass converts each chunk.
import { chmod, cp, writeFile } from "node:fs/promises";
import { build, transform } from "esbuild";

/** What libraries load at their start and Berth never uses: dockerode's own SSH, and zod's translations. */
const UNUSED = /^(ssh2|\.\.\/locales\/index\.js)$/;

const DOCKERODE = "node_modules/dockerode/lib";

const forNode = { platform: "node", target: "node20", logLevel: "warning" };

/** Gives the files that have gone into it. */
export async function buildHost() {
  const { outputFiles, metafile } = await build({
    ...forNode,
    entryPoints: { cli: "src/cli/main.ts", sweeper: "src/evals/sweeper.ts", client: "src/client/index.ts" },
    outdir: "dist",
    bundle: true,
    format: "esm",
    splitting: true,
    supported: { "top-level-await": false },
    plugins: [
      { name: "unused", setup: leaveOutUnused },
      { name: "buildkit", setup: leaveOutBuildKit },
    ],
    metafile: true,
    write: false,
  });
  await Promise.all(outputFiles.map(async ({ path, text }) => writeFile(path, await toCommonJs(text))));
  await writeFile("dist/package.json", '{ "type": "commonjs" }\n');
  await chmod("dist/cli.js", 0o755);
  return [...Object.keys(metafile.inputs), ...(await buildBuildKit())];
}

/** Only a task whose Dockerfile needs BuildKit loads these two parts of dockerode, with gRPC and their schemas. */
async function buildBuildKit() {
  const { metafile } = await build({
    ...forNode,
    entryPoints: [`${DOCKERODE}/session.js`, `${DOCKERODE}/buildkit.js`],
    outdir: "dist/buildkit",
    bundle: true,
    minify: true,
    metafile: true,
  });
  await cp(`${DOCKERODE}/proto`, "dist/buildkit/proto", { recursive: true });
  return Object.keys(metafile.inputs);
}

function leaveOutBuildKit(host) {
  const standIns = {
    "./session": 'module.exports = (...args) => require("./buildkit/session.js")(...args)',
    "./buildkit": 'module.exports = require("./buildkit/buildkit.js")',
  };
  host.onResolve({ filter: /^\.\/(session|buildkit)$/ }, ({ path, importer }) =>
    importer.includes("dockerode") ? { path, namespace: "buildkit" } : undefined,
  );
  host.onResolve({ filter: /./, namespace: "buildkit" }, ({ path }) => ({ path, external: true }));
  host.onLoad({ filter: /./, namespace: "buildkit" }, ({ path }) => ({ contents: standIns[path] }));
}

function leaveOutUnused(host) {
  host.onResolve({ filter: UNUSED }, ({ path }) => ({ path, namespace: "unused" }));
  host.onLoad({ filter: /./, namespace: "unused" }, () => ({ contents: "" }));
}

async function toCommonJs(chunk) {
  const { code } = await transform(chunk, {
    ...forNode,
    format: "cjs",
    logLevel: "error",
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "__url" },
    banner: '"use strict"; const __url = require("node:url").pathToFileURL(__filename).href;',
  });
  return code;
}
