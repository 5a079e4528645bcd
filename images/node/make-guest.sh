#!/usr/bin/env bash
# Adds `guest` to the kit: Node, set to stay small, which runs the code in its first argument.
# It starts from a snapshot, which halves the start of a Node that was built with none of its own.
set -euo pipefail

kit=/opt/berth
# A snapshot fits only the flags that it was built with.
node=("$kit/bin/node" --max-semi-space-size=1 --v8-pool-size=1 --expose-gc --no-flush-bytecode)
if "${node[@]}" --disable-sigusr1 --eval 0 2>/dev/null; then node+=(--disable-sigusr1); fi

cd "$(mktemp -d)"
cat >boot.js <<'END'
// net loads cluster when it first listens.
for (const name of ["net", "cluster", "child_process", "os", "crypto"]) require(name);
for (const name of ["stream", "timers", "fs"]) require(`${name}/promises`);
require("v8").startupSnapshot.setDeserializeMainFunction(() => {
  const load = process.getBuiltinModule;
  new Function("require", "fs", "vm", process.argv[1])(load, load("fs"), load("vm"));
});
END
# With a code cache it starts no sooner, and each sandbox takes 5 MB more.
echo '{"builder": "boot.js", "withoutCodeCache": true}' >config.json
"${node[@]}" --snapshot-blob=$kit/lib/guest.blob --build-snapshot-config config.json
rm -r "$PWD"
cd /

# The flags do not fit in a #! line under gVisor. With -p, bash reads no file that the image names.
printf '#!%s -p\nexec %s "$@"\n' $kit/bin/bash "${node[*]} --snapshot-blob=$kit/lib/guest.blob" >$kit/bin/guest
chmod a+rx $kit/bin/guest $kit/lib/guest.blob
$kit/bin/guest 'console.log("The kit runs Node " + process.version)'
