// Builds the guest as one file. Every sandbox parses that file and keeps it in memory, so what few calls need
// (the interpreters' drivers, and the large libraries) is in it compressed, and is unpacked on first use.
import { readFile, writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { runInNewContext } from "node:vm";
import { deflateSync } from "node:zlib";
import { build } from "esbuild";

const LIBRARIES = /^(iconv-lite|chardet|tar-stream|jsonc-parser)$/;
const BUILT_INS = runInNewContext("Object.getOwnPropertyNames(globalThis)").filter((name) =>
  /^([A-Z]|parse)/.test(name),
);

/** The files that have gone into any part of it. */
const inputs = [];

export async function buildGuest() {
  const code = await bundle("src/guest/main.ts", { plugins: [{ name: "packed", setup: pack }] });
  // One character outside ASCII would make V8 keep the whole source at two bytes a character.
  await writeFile(
    "dist/guest.cjs",
    code.replace(/[^\0-\x7f]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`),
  );
  return inputs;
}

async function bundle(entry, options) {
  const { outputFiles, metafile } = await build({
    entryPoints: [entry],
    bundle: true,
    platform: "node",
    target: "node20",
    format: "cjs",
    mainFields: ["module", "main"],
    minify: true,
    write: false,
    metafile: true,
    logLevel: "warning",
    ...options,
  });
  inputs.push(...Object.keys(metafile.inputs));
  return outputFiles[0].text;
}

function pack(guest) {
  const unpack = (text) =>
    `require("node:zlib").inflateSync(Buffer.from("${deflateSync(text).toString("base64")}", "base64")).toString()`;
  const source = (text) => ({ contents: `export default () => ${unpack(text)}`, loader: "js" });

  guest.onLoad({ filter: /\.py$/ }, async ({ path }) => source(await readFile(path)));

  guest.onResolve({ filter: /\?bundle$/ }, ({ path, resolveDir }) => ({
    path: resolve(resolveDir, path.split("?")[0]),
    namespace: "program",
  }));
  // Within a function, so that neither its own names nor the built-ins that it uses are globals, which a user's code
  // could overwrite.
  guest.onLoad({ filter: /./, namespace: "program" }, async ({ path }) =>
    source(`((require,${BUILT_INS})=>{${await bundle(path)}})(require,${BUILT_INS})`),
  );

  guest.onResolve({ filter: LIBRARIES }, ({ path }) => ({ path, namespace: "library" }));
  guest.onLoad({ filter: /./, namespace: "library" }, async ({ path }) => ({
    contents: `new Function("module", "exports", "require", ${unpack(await bundle(path))})(module, exports, process.getBuiltinModule)`,
  }));
}
