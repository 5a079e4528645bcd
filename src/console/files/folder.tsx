import type { VNode } from "preact";
import { formatSize } from "../../wire/text/size.ts";
import { formatTime } from "../format.ts";
import { Icon, IconButton } from "../ui/icon.tsx";
import { Empty } from "../ui/notes.tsx";
import { Text } from "../ui/text.tsx";

/** The result of `fs list`. */
export interface Listing {
  path: string;
  items: { name: string; type: string; size?: number; mtime?: string; permissions?: string; target?: string }[];
  total?: number;
  next_offset?: number;
}

interface Props {
  listing: Listing;
  onFolder(path: string, offset?: number): void;
  onFile(path: string): void;
  onDownload(path: string, isFolder: boolean): void;
}

export function Folder({ listing: { path, items, total, next_offset }, onFolder, onFile, onDownload }: Props): VNode {
  const rows = items
    .map((item) => ({ ...item, isFolder: item.type === "directory", full: `${path.replace(/\/$/, "")}/${item.name}` }))
    .sort((a, b) => Number(b.isFolder) - Number(a.isFolder));
  return (
    <>
      <div class="card scrolls">
        <table class="folder">
          <thead>
            <tr>
              <th>Name</th>
              <th>Size</th>
              <th>Mode</th>
              <th>Modified</th>
              <th aria-label="Actions" />
            </tr>
          </thead>
          <tbody>
            {rows.map(({ name, size = 0, mtime = "", permissions, target, isFolder, full }) => (
              <tr key={full}>
                <td>
                  <button type="button" class="name" onClick={() => (isFolder ? onFolder(full) : onFile(full))}>
                    <Icon name={isFolder ? "files" : "file"} />
                    <span class="clip">
                      <Text>{target ? `${name} → ${target}` : name}</Text>
                    </span>
                  </button>
                </td>
                <td>{!isFolder && formatSize(size)}</td>
                <td>{permissions}</td>
                <td>{formatTime(mtime)}</td>
                <td>
                  <IconButton icon="download" label={`Download ${name}`} onClick={() => onDownload(full, isFolder)} />
                </td>
              </tr>
            ))}
          </tbody>
        </table>
        {items.length === 0 && <Empty title="This folder is empty">Drop files here to upload them.</Empty>}
      </div>
      {next_offset && (
        <button type="button" class="more" onClick={() => onFolder(path, next_offset)}>
          Next items, from {next_offset} of {total}
        </button>
      )}
    </>
  );
}
