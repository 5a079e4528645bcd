// The tests of this folder and of test/, with each sandbox in a pod.
import { defineConfig } from "vitest/config";
import base from "../vitest.config.ts";
import { aboutDocker, forTime, withNoSandbox } from "./left-out.ts";

export default defineConfig(({ mode }) => {
  const leftOut = [...aboutDocker, ...withNoSandbox, ...(mode === "all" ? [] : forTime)];
  return {
    ...base,
    test: {
      ...base.test,
      include: ["suites/kubernetes/*.test.ts", "test/**/*.test.ts"],
      exclude: leftOut.flatMap(({ files = [] }) => files.map((file) => `test/${file}.test.ts`)),
      testNamePattern: new RegExp(`^(?!${leftOut.flatMap(({ tests = [] }) => tests).join("|")})`),
      // A pod takes seconds to start, and to end.
      expect: { poll: { timeout: 60_000, interval: 250 } },
    },
  };
});
