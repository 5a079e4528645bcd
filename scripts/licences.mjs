import { readdir, readFile } from "node:fs/promises";

/** The notices of the packages that these files come from, whose licences ask that a copy carries them. */
export async function licencesOf(files) {
  const folders = new Set(files.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
  return (await Promise.all([...folders].sort().map(noticeOf))).join(`\n${"-".repeat(80)}\n\n`);
}

async function noticeOf(folder) {
  const read = (name) => readFile(`${folder}/${name}`, "utf8");
  const { name, version, license = "see below" } = JSON.parse(await read("package.json"));
  const texts = (await readdir(folder)).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file)).map(read);
  return [`${name} ${version} (${license})\n`, ...(await Promise.all(texts))].join("\n");
}
