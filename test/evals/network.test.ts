import { once } from "node:events";
import { createServer } from "node:http";
import { afterAll, beforeAll, expect, test } from "vitest";
import { passIf, suiteOf, task } from "./suite.ts";

const OUTSIDE = { NODE_OPTIONS: `--import ${new URL("outside.mjs", import.meta.url)}`, no_proxy: "*", NO_PROXY: "*" };
const FAIL = passIf("false");
const CLIENTS = {
  curl: "curl -s https://down.test",
  git: "git ls-remote https://down.test/repo",
  node: `node -e 'fetch("https://down.test")'`,
};
const endless = createServer((_request, response) => response.write("open"));
let suite;
let trials;

beforeAll(async () => {
  await once(endless.listen(0, "127.0.0.1"), "listening");
  const held = {
    "solution/solve.sh": ["", "--proxytunnel"]
      .map(
        (
          way,
          n,
        ) => `(curl -sN ${way} http://up.test:${endless.address().port} -o /tmp/got${n}; touch /tmp/cut${n}) &>/dev/null &
          until [[ -s /tmp/got${n} ]]; do sleep 0.05; done`,
      )
      .join("\n"),
  };
  suite = suiteOf({
    closed: task({
      ...held,
      toml: '[verifier]\nnetwork_mode = "no-network"\ntimeout_sec = 20',
      "tests/test.sh": `until [[ -e /tmp/cut0 && -e /tmp/cut1 ]]; do sleep 0.05; done; ${passIf("true")}`,
    }),
    allowed: task({
      ...held,
      toml: '[verifier]\nnetwork_mode = "allowlist"\nallowed_hosts = ["up.test"]',
      "tests/test.sh": `sleep 0.5; ${passIf("[[ ! -e /tmp/cut0 && ! -e /tmp/cut1 ]]")}`,
    }),
    leftover: task({
      "solution/solve.sh": `(until [[ -e /tmp/grading ]]; do sleep 0.05; done
        ${CLIENTS.curl}; ${CLIENTS.curl} --proxy-user verifier:guess; touch /tmp/tried) &>/dev/null &`,
      "tests/test.sh": `touch /tmp/grading; until [[ -e /tmp/tried ]]; do sleep 0.05; done; ${FAIL}`,
    }),
    flood: task({
      "solution/solve.sh": "curl -s http://down.test/[1-1100] >/dev/null",
      "tests/test.sh": `curl -s http://down.test; ${FAIL}`,
    }),
    ...Object.fromEntries(
      Object.entries(CLIENTS).map(([name, command]) => [name, task({ "tests/test.sh": `${command}; ${FAIL}` })]),
    ),
  });
  ({ trials } = await suite.run(["--agent", "oracle"], OUTSIDE));
}, 180_000);
afterAll(() => {
  endless.close();
  suite[Symbol.dispose]();
});

test("the agent's connections end where the verifier has no network, and stay where it allows them", () => {
  expect(trials.closed).toMatchObject({ status: "passed" });
  expect(trials.allowed).toMatchObject({ status: "passed" });
});

test("a fail stays a fail when a process of the agent's fails a connection during the grading", () => {
  expect(trials.leftover).toMatchObject({ status: "failed" });
});

test.for([...Object.keys(CLIENTS), "flood"])("a fail is an error if the verifier could not connect: %s", (name) => {
  expect(trials[name]).toMatchObject({ error: expect.stringMatching(/could not reach the network.*down\.test/) });
});
