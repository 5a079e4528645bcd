import { type FsArgs, fsArgs } from "../wire/args/fs.ts";
import type { ToolSpec } from "./tool.ts";

export const fsTool: ToolSpec<FsArgs> = {
  name: "fs",
  description: `Files in the sandbox. Relative paths start at the working directory. A change is whole or not at all, and keeps the file's mode; an edit keeps encoding and line ends. Actions (? is optional):
read path|paths offset? limit? byte_offset? encoding?: text in pages, or an image
head, tail path lines?
write path content mode? offset? limit? encoding? expected_sha256? validate?: makes parent folders
edit path edits dry_run? preserve_indentation? expected_sha256?: old_text is literal, and must match in one place unless replace_all
patch content dry_run?: a unified diff or "*** Begin Patch" envelope, over any number of files
delete path: a file or link
mkdir, touch path create_parents?
rmdir path recursive? confirm?
copy, move path destination overwrite?
list path? include_metadata? offset? limit?
tree path? max_depth?
search pattern path? sort? max_results?: by name; a glob (src/**/*.ts) or part of a name
grep pattern path? regex? ignore_case? file_pattern? context_lines? max_depth? max_results? max_line_length? include_ignored?: by content; literal unless regex
stat path
diff path_a|content_a path_b|content_b context_lines? output_format?
hash path algorithms?
duplicates path? file_pattern? algorithm? min_size?
outline path: a source file's functions and classes`,
  annotations: { title: "Files", readOnlyHint: false, destructiveHint: true, openWorldHint: false },
  schema: fsArgs,
  usage(args) {
    const { action } = args;
    const uses = action && (action === "write" ? writeUses(args) : actions[action]);
    const [required, optional] = uses ?? [[], Object.keys(fsArgs.shape)];
    const label = ["fs", action, action === "write" && args.mode].filter(Boolean).join(" ");
    return { label, required: ["action", ...required], optional, instead: EDIT_ADVICE };
  },
  changesFiles: ({ action, dry_run }) => changing.has(action) && !dry_run,
};

const EDIT_ADVICE = new Map(
  ["old_text", "new_text", "replace_all"].map((name) => [
    name,
    'It goes inside `edits`: {"action": "edit", "path": "…", "edits": [{"old_text": "…", "new_text": "…"}]}.',
  ]),
);

type Uses = [required: (keyof FsArgs)[], optional: (keyof FsArgs)[]];

const actions: Record<Exclude<FsArgs["action"], "write">, Uses> = {
  read: [[], ["path", "paths", "offset", "limit", "byte_offset", "encoding"]],
  head: [["path"], ["lines", "encoding"]],
  tail: [["path"], ["lines", "encoding"]],
  edit: [
    ["path", "edits"],
    ["dry_run", "preserve_indentation", "expected_sha256", "encoding"],
  ],
  patch: [["content"], ["dry_run"]],
  delete: [["path"], ["create_parents"]],
  mkdir: [["path"], ["create_parents"]],
  touch: [["path"], ["create_parents"]],
  rmdir: [["path"], ["recursive", "confirm"]],
  copy: [["path", "destination"], ["overwrite"]],
  move: [["path", "destination"], ["overwrite"]],
  list: [[], ["path", "include_metadata", "offset", "limit"]],
  tree: [[], ["path", "max_depth", "include_ignored"]],
  search: [["pattern"], ["path", "sort", "max_results", "max_depth", "include_ignored", "offset"]],
  grep: [
    ["pattern"],
    [
      "path",
      "regex",
      "ignore_case",
      "file_pattern",
      "context_lines",
      "max_depth",
      "max_results",
      "max_line_length",
      "include_ignored",
      "encoding",
    ],
  ],
  stat: [["path"], []],
  diff: [[], ["path_a", "content_a", "path_b", "content_b", "context_lines", "output_format"]],
  hash: [["path"], ["algorithms"]],
  duplicates: [[], ["path", "file_pattern", "algorithm", "min_size", "include_ignored", "offset"]],
  outline: [["path"], ["offset"]],
};

/** An `offset` without its mode is refused: it would otherwise overwrite the whole file with a few lines. */
function writeUses({ mode }: Partial<FsArgs>): Uses {
  const optional: Uses[1] = ["mode", "encoding", "expected_sha256", "validate", "create_parents"];
  if (mode === "insert") return [["path", "content", "offset"], optional];
  if (mode === "replace_lines") return [["path", "content", "offset"], optional.concat("limit")];
  return [["path", "content"], optional];
}

const changing = new Set(["write", "edit", "patch", "delete", "mkdir", "touch", "rmdir", "copy", "move"]);
