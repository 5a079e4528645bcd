import type { FsArgs } from "../../wire/args/fs.ts";
import type { ToolOutput } from "../../wire/output.ts";
import type { Handler } from "../context.ts";
import { copy, move } from "./change/copy-and-move.ts";
import { edit } from "./change/edit.ts";
import { deleteFile, mkdir, rmdir, touch } from "./change/entries.ts";
import { write } from "./change/write.ts";
import { diff } from "./compare/diff.ts";
import { duplicates, hash } from "./compare/hash.ts";
import { explain } from "./explain.ts";
import { grep } from "./find/grep.ts";
import { list, stat, tree } from "./find/list.ts";
import { search } from "./find/search.ts";
import type { ChangeJob, StartJob } from "./job.ts";
import { patch } from "./patch/patch.ts";
import { outline } from "./read/outline.ts";
import { head, read } from "./read/read.ts";
import { tail } from "./read/tail.ts";

/** The `fs` tool. */
export function createFiles(startJob: StartJob): Handler<FsArgs> {
  return async (args, call) => {
    const job = startJob(
      call,
      args.recursive || args.destination ? "tree" : "path",
      args.action === "mkdir" || args.action === "touch",
    );
    try {
      // The gateway has seen to it that each action has the arguments that it must have.
      return await actions[args.action](args as never, job);
    } catch (error) {
      throw explain(error, job.context);
    }
  };
}

const actions: Record<FsArgs["action"], (args: never, job: ChangeJob) => ToolOutput | Promise<ToolOutput>> = {
  read,
  head,
  tail,
  outline,
  write,
  edit,
  patch,
  delete: deleteFile,
  mkdir,
  touch,
  rmdir,
  copy,
  move,
  list,
  tree,
  stat,
  search,
  grep,
  diff,
  hash,
  duplicates,
};
