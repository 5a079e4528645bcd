import { defineConfig } from "vitest/config";

export default defineConfig({
  // Node 20 has no `await using`.
  oxc: { target: "node20" },
  test: {
    include: ["test/**/*.test.ts"],
    // Tests mostly wait for the engine, so even a small machine is worth a few at once.
    maxWorkers: 3,
    // Each file has a gateway of its own, so a worker need not load the libraries again for each.
    isolate: false,
    // A long fuzz limits its own time.
    testTimeout: process.env.BERTH_FUZZ ? 0 : 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000 } },
  },
});
