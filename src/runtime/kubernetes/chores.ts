// The small scripts that the gateway runs in a pod, beside the guest and without its help.
import type { Readable } from "node:stream";
import { BerthError } from "../../wire/errors.ts";
import { KIT } from "../../wire/layout.ts";

/** The image's own programs, and never one that the sandbox has put on its PATH. */
const SYSTEM = "export PATH=/usr/bin:/bin:/usr/sbin:/sbin:/usr/local/bin LC_ALL=C";

/** No guest runs during a long copy, so this tells process 1 that there is a gateway. */
const HEARTBEAT = `(while kill -0 $$ && kill -USR1 1; do ${KIT}/bin/sleep 1; done) <&- >&- 2>&- &`;

/** Process 1 works in the workspace. */
const IN_WORKSPACE = "cd -P /proc/1/cwd || exit";

/** Only GNU tar reads TAR_OPTIONS, and only there does 1 mean that a file changed while it was read. */
const PACK = "TAR_OPTIONS=--sparse tar -cf - . || [[ $? == 1 && $(tar --version 2>&1) == *GNU* ]]";

/** Bash stays the program's parent, since a container runtime may kill the process of an exec whose connection drops. */
export const runArguments = '"$@"; exit';

export const packWorkspace = script(IN_WORKSPACE, PACK);

/** It starts no process, so it needs no room under the pid limit but that for the exec itself. */
export const endProcesses = "kill -KILL -1; exit 0";

/** A stop must not fail over a file that its owner has made unreadable. */
export const packForStop = script(HEARTBEAT, IN_WORKSPACE, "chmod -R u+rX . 2>&-", PACK);

/** The end of stdin does not always reach a pod, hence `size`. The entry `./` is left out, as that folder is root's. */
export function unpackWorkspace(size: number): string {
  return script(HEARTBEAT, IN_WORKSPACE, `head -c ${size} | TAR_OPTIONS=--strip-components=1 tar -xpf -`);
}

export const findPrograms = script(
  'for name in tar du head chmod; do type $name || { echo "On Kubernetes an image must hold $name." >&2; exit 1; }; done',
);

/** Prints KiB. */
export const measureDisk = script(
  IN_WORKSPACE,
  "sizes=$(du -skx . /tmp /var/tmp ~ 2>&-); [[ $sizes ]] || exit",
  'total=0; while read -r size _; do ((total += size)); done <<<"$sizes"; echo $total',
);

/** Prints bytes, less the cache that the kernel can drop. */
export const measureMemory = script(
  "cd /sys/fs/cgroup; [[ -d memory ]] && cd memory",
  "read -r used <memory.current || read -r used <memory.usage_in_bytes",
  "while read -r key value; do [[ $key == *inactive_file ]] && cache=$value; done <memory.stat",
  "echo $((used > cache ? used - cache : 0))",
);

const MAX_ANSWER = 4096;
const ANSWER_MS = 120_000;

/** All that a chore prints. The sandbox can write to its output, or stop it, so both size and time are bounded. */
export async function answerOf(chore: Readable): Promise<string> {
  const refuse = (): unknown => chore.destroy(new BerthError("UNAVAILABLE", "The pod gave no proper answer."));
  const timer = setTimeout(refuse, ANSWER_MS);
  let answer = "";
  try {
    for await (const chunk of chore) {
      answer += chunk;
      if (answer.length > MAX_ANSWER) refuse();
    }
    return answer.trim();
  } finally {
    clearTimeout(timer);
  }
}

function script(...lines: string[]): string {
  return [SYSTEM, ...lines].join("\n");
}
