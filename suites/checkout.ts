import { execFile } from "node:child_process";
import { promisify } from "node:util";

/** Without what `npm run` has set, which would point another npm at this checkout and its programs. */
export const outside = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cache)$)/.test(name)),
  ),
  PATH: process.env.PATH.split(":")
    .filter((folder) => !folder.endsWith("node_modules/.bin"))
    .join(":"),
};

/** What a shell command prints. It must succeed. */
export async function sh(cwd, command, env = {}) {
  const run = promisify(execFile)("sh", ["-ec", command], { cwd, env: { ...outside, ...env } });
  const { stdout } = await run.catch((error) => Promise.reject(new Error(error.message + error.stdout)));
  return stdout;
}

/** Copies the files that a commit would hold. */
export function copyCheckout(folder) {
  return sh(
    ".",
    `mkdir -p '${folder}'; git ls-files -coz --exclude-standard | tar -c --null -T - | tar -x -C '${folder}'`,
  );
}
