// For the release workflow. Writes into package.json and server.json what only a release knows: whose repository this
// is, and the version, which is kept in package.json alone.
import { readFileSync, writeFileSync } from "node:fs";

const { GITHUB_REPOSITORY: repository = "", GITHUB_REF_NAME: tag } = process.env;
const read = (file) => readFileSync(file, "utf8");
const write = (file, value) => writeFileSync(file, `${JSON.stringify(value, undefined, 2)}\n`);

const manifest = JSON.parse(read("package.json"));
const { version } = manifest;
const [owner] = repository.split("/");
if (!owner) refuse("GITHUB_REPOSITORY is not set. It is owner/name.");
if (tag !== `v${version}`) refuse(`The tag is ${tag}, but package.json has the version ${version}.`);
if (!read("CHANGELOG.md").split("\n").includes(`## ${version}`)) refuse(`CHANGELOG.md has no "## ${version}".`);

const url = `https://github.com/${repository}`;
const server = JSON.parse(read("server.json").replaceAll('"VERSION"', `"${version}"`));
const name = manifest.mcpName.replace("OWNER", owner);
// npm checks provenance against `repository`, and the MCP registry checks ownership against `mcpName`.
write("package.json", { ...manifest, mcpName: name, repository: { type: "git", url: `git+${url}.git` } });
write("server.json", { ...server, name, repository: { source: "github", url } });

function refuse(reason) {
  console.error(reason);
  process.exit(1);
}
