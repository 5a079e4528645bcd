import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { callTool, request, type Sandbox } from "../api.ts";
import { useAction, useLoad } from "../load.ts";
import { Icon, IconButton } from "../ui/icon.tsx";
import { Empty, Failure } from "../ui/notes.tsx";
import { Text } from "../ui/text.tsx";
import { AllowedFolders } from "./allowed.tsx";
import { download } from "./download.ts";
import { Folder, type Listing } from "./folder.tsx";
import { FileView } from "./view.tsx";

/** Each look is a call, recorded like any other. So nothing here reloads by itself, or starts a sandbox unasked. */
export function FileBrowser({ sandbox }: { sandbox: Sandbox }): VNode {
  const [wanted, setWanted] = useState(sandbox.state === "running");
  if (wanted) return <Browser id={sandbox.id} />;
  const start = (
    <button type="button" class="primary" onClick={() => setWanted(true)}>
      Start and browse
    </button>
  );
  return (
    <Empty title="The sandbox is not running" action={start}>
      Browsing its files starts it.
    </Empty>
  );
}

interface Location {
  folder: string;
  /** The first item that is shown, from 1. */
  offset?: number;
}

function Browser({ id }: { id: string }): VNode {
  const [location, setLocation] = useState<Location>({ folder: "." });
  const [file, setFile] = useState<string>();
  const picker = useRef<HTMLInputElement>(null);
  const transfer = useAction();
  const { folder: path, offset } = location;
  const list = { action: "list", path, offset, include_metadata: true };
  const { value: listing, error } = useLoad(() => callTool<Listing>(id, "fs", list), [location]);
  const folder = listing?.path ?? path;
  const parts = (file ?? folder).split("/").filter(Boolean);

  const go = (folder: string, offset?: number): void => {
    setFile(undefined);
    setLocation({ folder, offset });
    transfer.forget();
  };
  const upload = (files: File[]): void =>
    transfer.run(async () => {
      try {
        for (const body of files)
          await request(`sandboxes/${id}/files`, { path: folder, name: body.name }, { method: "PUT", body });
      } finally {
        go(folder);
      }
    });
  const onDrop = (event: DragEvent): void => {
    event.preventDefault();
    const { files = [], items = [] } = event.dataTransfer ?? {};
    if ([...items].some((item) => item.webkitGetAsEntry()?.isDirectory))
      transfer.run(() => Promise.reject(new Error("Only files can be dropped here. Copy a folder with `berth cp`.")));
    else if (files.length > 0) upload([...files]);
  };
  const onPick = (input: HTMLInputElement): void => {
    upload([...(input.files ?? [])]);
    input.value = "";
  };
  const save = (path: string, isFolder: boolean): void =>
    transfer.run(() =>
      // A listing does not tell where a link leads.
      download(id, path, isFolder).catch((error) =>
        error.code === "NOT_A_FILE" ? download(id, path, true) : Promise.reject(error),
      ),
    );

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: The Upload button does the same by keyboard.
    <div class="files" onDragOver={(event) => event.preventDefault()} onDrop={onDrop}>
      <div class="toolbar">
        <nav class="crumbs" aria-label="Path">
          {["/", ...parts].map((part, depth) => (
            <button
              key={depth}
              type="button"
              class="quiet"
              disabled={file !== undefined && depth === parts.length}
              onClick={() => go(`/${parts.slice(0, depth).join("/")}`)}
            >
              <Text>{part}</Text>
            </button>
          ))}
        </nav>
        {transfer.busy && <span class="spinner" role="status" aria-label="Transferring" />}
        {!file && <IconButton icon="refresh" label="Refresh" onClick={() => go(folder)} />}
        <button type="button" onClick={() => save(file ?? folder, !file)}>
          <Icon name="download" /> Download{file ? "" : " folder"}
        </button>
        <button type="button" hidden={file !== undefined} onClick={() => picker.current?.click()}>
          <Icon name="upload" /> Upload
        </button>
        <input ref={picker} type="file" multiple hidden onChange={(event) => onPick(event.currentTarget)} />
      </div>
      <Failure error={transfer.error ?? error} />
      <AllowedFolders error={error} onFolder={go} />
      {file && <FileView key={file} id={id} path={file} onFolder={() => go(file)} />}
      {!file && listing && <Folder listing={listing} onFolder={go} onFile={setFile} onDownload={save} />}
    </div>
  );
}
