import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { BerthError } from "../../wire/errors.ts";
import { formatSize } from "../../wire/text/size.ts";
import { callTool } from "../api.ts";
import { useLoad } from "../load.ts";
import { Code } from "../ui/code.tsx";
import { Failure } from "../ui/notes.tsx";
import { Pictures } from "../ui/pictures.tsx";

/** The result of `fs read`. */
interface Read {
  size: number;
  content?: string;
  images?: unknown;
  has_more?: boolean;
}

/** The start of a file as text, HTML and SVG too, or as a picture. `onFolder` hears if it is a link to a folder. */
export function FileView({ id, path, onFolder }: { id: string; path: string; onFolder(): void }): VNode {
  const { value: file, error } = useLoad(() => callTool<Read>(id, "fs", { action: "read", path }), []);
  useEffect(() => {
    if (error instanceof BerthError && error.code === "NOT_A_FILE") onFolder();
  }, [error]);
  if (!file) return <Failure error={error} />;
  return (
    <div class="card file-view">
      <p class="muted">
        {formatSize(file.size)}
        {file.has_more && ". This is its start: download it for the rest."}
      </p>
      <Pictures images={file.images} />
      {file.content && <Code text={file.content} language={path.split(".").at(-1)} />}
    </div>
  );
}
