import { once } from "node:events";
import { createServer } from "node:http";
import { expect, test } from "vitest";
import { passIf, suiteOf, task } from "./suite.ts";

const BASE = process.env.BERTH_BASE_IMAGE || "berth/node";

test("a task gets the format's defaults, and what its task.toml asks for", { timeout: 180_000 }, async () => {
  let reached = 0;
  const server = createServer((_request, response) => response.end(String(++reached)));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const ask = `curl -s --noproxy '' http://127.0.0.1:${server.address().port}`;
  using suite = suiteOf({
    defaults: task({
      "environment/Dockerfile": `FROM ${BASE}\nUSER 0\nWORKDIR /srv/job\nRUN touch theirs && chown 77 theirs`,
      "solution/solve.sh":
        "id -u; pwd; ls /sys/class/net | grep -c eth; getent hosts localhost $(hostname) | wc -l; stat -c %u theirs; grep -E 'CapEff|NoNewPrivs' /proc/self/status; echo new > made",
      "tests/test.sh": passIf("[[ -e made ]]"),
    }),
    users: task({
      environment: `workdir = "/"\nmemory = "256M"\nenv = { ALL = "\${FROM_HOST}" }`,
      toml: `[agent]\nuser = "root"\n[verifier]\nuser = 1234\nenv = { OWN = "\${UNSET:-fallback}" }\n[solution.env]\nKEY = "k"`,
      "solution/solve.sh":
        'echo "$(id -u) $PWD $ALL $KEY [$OWN]"; cat /sys/fs/cgroup/memory{.max,/memory.limit_in_bytes}',
      "tests/test.sh": `echo "$(id -u) $PWD $ALL [$KEY] $OWN"; umask 77; echo '{"reward": 0.5, "style": 1}' > /logs/verifier/reward.json`,
    }),
    service: task({
      toml: '[environment.healthcheck]\ncommand = "test -e /tmp/up"\ninterval_sec = 0.1\nretries = 200',
      "environment/Dockerfile": 'FROM berth/node\nCOPY --chmod=755 start /\nENTRYPOINT ["/start"]',
      "environment/start": '#!/bin/sh\n(sleep 0.5; touch /tmp/up) &\nexec "$@"',
      "solution/solve.sh": "cp /tmp/up /tmp/done",
    }),
    files: task({
      "task.toml": 'artifacts = ["/workspace/copy"]\n[environment]\ndocker_image = "berth/node"',
      "environment/given": "from the host",
      "solution/solve.sh": "cp given copy && touch /tmp/done",
    }),
    separate: task({
      "task.toml":
        'artifacts = ["/workspace/out"]\n[environment]\ndocker_image = "berth/node"\n[verifier]\nenvironment_mode = "separate"',
      "solution/solve.sh": "mkdir out; echo 42 > out/answer; touch /tmp/done",
      "tests/Dockerfile": "FROM berth/node\nCOPY test.sh /tests/",
      "tests/test.sh": passIf("[[ $(cat /workspace/out/answer) == 42 && ! -e /tmp/done && ! -e /tests/Dockerfile ]]"),
    }),
    network: task({
      environment: "allow_internet = false",
      toml: '[verifier]\nnetwork_mode = "allowlist"\nallowed_hosts = ["127.0.0.1"]',
      "solution/solve.sh": ask,
      "tests/test.sh": `${ask}; echo 0 > /logs/verifier/reward.txt`,
    }),
    offline: task({
      environment: "allow_internet = false",
      "tests/test.sh": `${ask}; echo 0 > /logs/verifier/reward.txt`,
    }),
  });
  const { trials } = await suite.run(["--agent", "oracle"], {
    FROM_HOST: "h",
    BERTH_WORKSPACE: suite.root,
    BERTH_NETWORK: "public",
  });
  server.close();

  for (const name of ["defaults", "service", "files", "separate"])
    expect(trials[name].status, trials[name].error).toBe("passed");
  expect(await suite.containers()).toEqual([]);
  expect(suite.read("trials/defaults/1/agent.log")).toMatch(
    /^0\n\/srv\/job\n0\n2\n77\nCapEff:\t0+a80425fb\nNoNewPrivs:\t0\n$/,
  );
  expect(suite.read("trials/defaults/1/changes.diff")).toContain("+++ b/made");
  expect(suite.read("trials/files/1/logs.tar")).toMatch(/artifacts\/workspace\/copy.*from the host/s);

  expect(suite.read("trials/users/1/agent.log")).toMatch(/^0 \/ h k \[\]\n.*268435456/s);
  expect(suite.read("trials/users/1/verifier.log")).toBe("1234 / h [] fallback\n");
  expect(trials.users).toMatchObject({ status: "failed", reward: 0.5, rewards: { reward: 0.5, style: 1 } });

  // The verifier's list counts in its phase alone, and even then opens nothing private.
  expect(suite.read("trials/network/1/agent.log")).toContain("network is none");
  expect(trials.network).toMatchObject({
    status: "error",
    error: expect.stringMatching(/could not reach the network.*not a public one/),
  });
  expect(trials.offline).toMatchObject({
    status: "failed",
    notes: [expect.stringContaining("which the task does not allow")],
  });
  expect(reached).toBe(0);
});
