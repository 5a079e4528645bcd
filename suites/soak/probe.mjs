// Loaded into the gateway. Resident memory follows the collector's moods; what is live after a collection does not.
process.on("SIGUSR2", () => {
  globalThis.gc();
  process.stderr.write(`memory ${JSON.stringify(process.memoryUsage())}\n`);
});
