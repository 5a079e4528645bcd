import { accessSync, constants, statSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { BerthError } from "../../wire/errors.ts";
import type { Stream } from "../../wire/stream.ts";
import { type DownloadParams, encodePreface, slicesOf } from "../../wire/transfer.ts";
import type { Context } from "../context.ts";
import { explain } from "../files/explain.ts";
import { Source } from "../files/source.ts";
import { nameOf, onDisk, resolvePath } from "../paths.ts";

/** Sends a file's bytes, or a folder as tar. */
export async function download(context: Context, { path, archive }: DownloadParams, stream: Stream): Promise<void> {
  async function* content(): AsyncGenerator<Buffer> {
    try {
      yield* (archive ? folder : file)(resolvePath(context, path));
    } catch (error) {
      throw explain(error, context);
    }
  }
  await pipeline(content, stream.resume());
}

function* file(path: string): Generator<Buffer> {
  using source = new Source(path);
  yield encodePreface({ size: source.size, mode: source.stats.mode });
  yield* slicesOf((at, length) => source.read(at, length), source.size, path);
}

async function* folder(path: string): AsyncGenerator<Buffer> {
  if (!statSync(onDisk(path)).isDirectory()) {
    throw new BerthError("NOT_A_DIRECTORY", `${path} is not a folder.`, { hint: "Download it as a file." });
  }
  accessSync(onDisk(path), constants.R_OK | constants.X_OK);
  const { packFolder } = await import("../../wire/archive/pack.ts");
  // The preface waits for the first slice, since until then a failure can still be answered with its cause.
  let begun = false;
  for await (const slice of packFolder(path, { nameOf, onDisk })) {
    if (!begun) yield encodePreface({});
    begun = true;
    yield slice;
  }
}
