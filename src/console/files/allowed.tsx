import type { VNode } from "preact";
import { BerthError } from "../../wire/errors.ts";
import { Icon } from "../ui/icon.tsx";
import { Text } from "../ui/text.tsx";

/** The way on from a folder that the policy refuses. */
export function AllowedFolders({ error, onFolder }: { error?: Error; onFolder(path: string): void }): VNode | null {
  const allowed = error instanceof BerthError && error.details.allow_dirs;
  if (!Array.isArray(allowed)) return null;
  return (
    <nav class="toolbar" aria-label="Allowed folders">
      {allowed.map(String).map((path) => (
        <button key={path} type="button" onClick={() => onFolder(path)}>
          <Icon name="files" /> <Text>{path}</Text>
        </button>
      ))}
    </nav>
  );
}
