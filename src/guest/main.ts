// The program in each sandbox. The gateway sends it as one bundle, with the bundle's hash as the last argument.
import { access } from "node:fs";
import type { FollowParams } from "../wire/changes.ts";
import type { ShellParams } from "../wire/shell.ts";
import type { DownloadParams, UploadParams } from "../wire/transfer.ts";
import { describeInside, findFolder } from "./about.ts";
import { Changes } from "./changes/index.ts";
import { Suspects } from "./changes/suspects.ts";
import type { Context } from "./context.ts";
import { Dispatcher, type Services } from "./dispatcher.ts";
import { createFiles } from "./files/index.ts";
import { createJobs } from "./files/job.ts";
import { createGit } from "./git/index.ts";
import { createInterpreters } from "./interpreters/index.ts";
import { listen } from "./listen.ts";
import { shrinkWhenQuiet } from "./memory.ts";
import { underPolicy } from "./policy.ts";
import { endWriters } from "./processes/writers.ts";
import { readSpool } from "./spool.ts";
import { createRunner } from "./tasks/runner.ts";
import { createTerminal } from "./terminal/index.ts";
import { interactiveShell } from "./terminal/interactive.ts";
import { download } from "./transfer/download.ts";
import { upload } from "./transfer/upload.ts";
import { connectPort } from "./tunnel/inbound.ts";
import { Outbound } from "./tunnel/outbound.ts";

function createServices(context: Context): Services {
  // Node aborts if it first needs its thread pool at the pid limit, so start the pool now.
  access("/", () => {});
  // Node reports an empty pipe or a missing file by throwing, and a trace of minified code is not worth its cost.
  Error.stackTraceLimit = 0;
  // One call's fault must not take the sandbox's variables and tasks with it.
  process.on("uncaughtException", (error) => console.error(error));

  const runner = createRunner(context);
  const { tasks, pressure } = runner;
  const { python, javascript } = createInterpreters(runner);
  const changes = new Changes(context, new Suspects(tasks.calls));
  const startJob = createJobs(context, changes);
  const outbound = new Outbound(context);
  const worked = shrinkWhenQuiet();
  return {
    configure: () => outbound.configure(),
    around: (call, changesFiles, work) => changes.around(call, changesFiles, work).finally(worked),
    methods: {
      ping: async () => {
        // Process 1 stops the container when these signals cease: see runtime/init.ts.
        process.kill(1, "SIGUSR1");
        return { tasks: tasks.running };
      },
      info: () => describeInside(context, tasks.running),
      folder: ({ path }: { path: string }) => findFolder(context, path),
      spool: readSpool,
      endWriters,
      makeRoom: async () => ({ notice: await pressure.makeRoom(pressure.read()) }),
      sync: (params: { paths: string[] }) => changes.sync(params),
      fs: createFiles(startJob),
      git: createGit(context),
      terminal: underPolicy(context, tasks, createTerminal(runner)),
      python_exec: python,
      js_exec: javascript,
    },
    streams: {
      changes: (params: FollowParams, stream) => changes.follow(params, stream),
      changing: (params: { call: number }, stream) => changes.hold(params, stream),
      restore: (params: { call: number }, stream) => changes.restore(params, stream),
      upload: (params: UploadParams, stream) => upload(startJob, params, stream),
      download: (params: DownloadParams, stream) => download(context, params, stream),
      shell: (params: ShellParams, stream) => interactiveShell(context, params, stream),
      port: connectPort,
    },
  };
}

const dispatcher = new Dispatcher(process.argv.at(-1) ?? "", createServices);
listen((connection) => dispatcher.attach(connection));
