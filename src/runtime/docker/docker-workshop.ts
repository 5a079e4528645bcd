import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import type Docker from "dockerode";
import type { ImageWork, Workshop } from "../workshop.ts";
import { OWN_CHORES, removeChores } from "./chore.ts";
import { connectEngine } from "./connect.ts";
import { containerName } from "./container-options.ts";
import { withDeadlines } from "./deadlines.ts";
import { openExec } from "./exec.ts";
import { buildOptions, ensureImage, follow, isOwnImage } from "./images.ts";
import { allow, CONFLICT, NOT_FOUND } from "./status.ts";

/** Here-documents, and flags that the classic builder does not know. */
const NEEDS_BUILDKIT = /^\s*(#\s*syntax\s*=|RUN\s+--|(RUN|COPY)\s.*<<-?["']?\w|(COPY|ADD)\s.*--(chmod|link)\b)/im;
const MAX_BUILDS = 4;

export function dockerWorkshop(baseImage: string): Workshop {
  const docker = withDeadlines(connectEngine(process.env).docker);
  const pull: Workshop["pull"] = (image, work) => ensureImage(docker, image, { ...work, baseImage });
  return {
    pull,
    async build(folder, name, work) {
      const dockerfile = await readFile(join(folder, "Dockerfile"), "utf8");
      for (const [, from = ""] of dockerfile.matchAll(/^\s*FROM\s+(\S+)/gim))
        if (isOwnImage(from)) await pull(from, work);
      const options = { ...(await buildOptions(docker)), t: name, abortSignal: work.signal };
      const context = { context: folder, src: await readdir(folder) };
      // The classic builder's layers go with the image. BuildKit's stay in the engine's cache.
      if (NEEDS_BUILDKIT.test(dockerfile))
        return followBuildKit(docker, await docker.buildImage(context, { ...options, version: "2" }), work);
      await buildClassic(docker, () => docker.buildImage(context, options), work);
    },
    async inspect(image) {
      const found = await docker.getImage(image).inspect().catch(allow(NOT_FOUND));
      if (!found) return undefined;
      const { User, WorkingDir, Entrypoint } = found.Config;
      return { user: User || "root", workdir: WorkingDir || "/", entrypoint: [Entrypoint ?? []].flat() };
    },
    async removeImage(image) {
      await docker.getImage(image).remove().catch(allow(NOT_FOUND, CONFLICT));
    },
    async removeContainer(sandbox) {
      const container = docker.getContainer(containerName(sandbox));
      await container.remove({ force: true, v: true }).catch(allow(NOT_FOUND, CONFLICT));
    },
    chores: OWN_CHORES,
    removeChores: (chores) => removeChores(docker, chores),
    execAs(sandbox, command, { user, cwd, env }) {
      const Env = Object.entries(env).map((entry) => entry.join("="));
      return openExec(docker.getContainer(containerName(sandbox)), command, { User: user, WorkingDir: cwd, Env });
    },
  };
}

/**
 * The classic builder does not hold the steps that it shares with another image, and fails if someone removes that
 * image meanwhile. Its last step is then gone, which a fault of the Dockerfile's never causes, so it starts again.
 */
async function buildClassic(
  docker: Docker,
  build: () => Promise<NodeJS.ReadableStream>,
  { progress }: ImageWork,
): Promise<void> {
  for (let tries = 1; ; tries++) {
    let step: string | undefined;
    try {
      return await follow(build(), (line) => {
        step = /^ ---> ([0-9a-f]{12})$/.exec(line)?.[1] ?? step;
        progress(line);
      });
    } catch (error) {
      if (tries === MAX_BUILDS || !step || (await docker.getImage(step).inspect().catch(allow(NOT_FOUND)))) throw error;
    }
  }
}

type Follow = (
  events: NodeJS.ReadableStream,
  ended: (error: Error | null) => void,
  heard: (event: { stream?: string; error?: string }) => void,
) => void;

/** BuildKit reports in protocol buffers, which dockerode decodes with a method that its types leave out. */
function followBuildKit(docker: Docker, events: NodeJS.ReadableStream, { progress }: ImageWork): Promise<void> {
  return new Promise((resolve, reject) => {
    (docker as Docker & { followProgress: Follow }).followProgress(
      events,
      (error) => (error ? reject(error) : resolve()),
      ({ stream, error }) => (error ? reject(new Error(error)) : stream && progress(stream.trimEnd())),
    );
  });
}
