import { lstatSync, readdirSync, readFileSync, readlinkSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { createFiles } from "../../src/guest/files/index.ts";

/** The guest's `fs` tool in this process, held to `folder`. A failure must be one that it meant, and is the `error`. */
export function filesIn(folder) {
  const context = {
    settings: { cwd: folder, workspace: folder, env: { HOME: folder }, policy: { allow_dirs: [folder] } },
  };
  const { signal } = new AbortController();
  const job = { context, signal, budget: 2 ** 28, pace: async () => {}, changing: async (_paths, work) => work() };
  const files = createFiles(() => job);
  return (action, args) =>
    files({ action, ...args }, {}).catch((error) => {
      expect(error.code, error.message).not.toBe("UNAVAILABLE");
      return { error };
    });
}

/** Makes a folder hold just these files. */
export function fill(folder, files) {
  for (const name of readdirSync(folder, "buffer"))
    rmSync(Buffer.concat([Buffer.from(`${folder}/`), name]), { recursive: true });
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
}

/** What is at each path below a folder. */
export function contentsOf(folder, prefix = "") {
  const entries = readdirSync(folder, "buffer").flatMap((bytes) => {
    const [name, path] = [prefix + bytes, Buffer.concat([Buffer.from(folder), Buffer.from("/"), bytes])];
    const stats = lstatSync(path);
    if (stats.isDirectory()) return [[`${name}/`, ""], ...Object.entries(contentsOf(path, `${name}/`))];
    if (stats.isSymbolicLink()) return [[name, `-> ${readlinkSync(path)}`]];
    return [[name, stats.mode & 0o400 ? readFileSync(path, "utf8") : "unreadable"]];
  });
  return Object.fromEntries(entries);
}
