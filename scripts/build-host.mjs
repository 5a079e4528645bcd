// Builds what runs on the host, in chunks that load on first use. They are CommonJS, which Node starts sooner than
// ES modules. esbuild splits only ES modules, so a second pass converts each chunk.
import { chmod, writeFile } from "node:fs/promises";
import { build, transform } from "esbuild";

/** What libraries load at their start and Berth never uses: dockerode's own SSH and BuildKit, and zod's translations. */
const UNUSED = /^(ssh2|@grpc\/.+|protobufjs|\.\.\/locales\/index\.js)$/;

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
    plugins: [{ name: "unused", setup: leaveOutUnused }],
    metafile: true,
    write: false,
  });
  await Promise.all(outputFiles.map(async ({ path, text }) => writeFile(path, await toCommonJs(text))));
  await writeFile("dist/package.json", '{ "type": "commonjs" }\n');
  await chmod("dist/cli.js", 0o755);
  return Object.keys(metafile.inputs);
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
