// `npm run bench [part[=pattern]…]`. Each figure is measured beside its baseline, in the same run.
// The pattern picks rows of `actions`, `commands` and `routes`, whose tables are in cases/. $BENCH_SCALE multiplies
// their large input, $BENCH_WAYS picks the columns of `actions`, and $BENCH_BUDGET multiplies each case's time.
import { readdirSync } from "node:fs";
import { cpus, totalmem } from "node:os";
import { docker } from "../test/fixtures/gateway.ts";

// Each file in parts/ has a default export that measures one area, and prints its rows with `report`.
const all = readdirSync(new URL("parts", import.meta.url)).map((file) => file.replace(/\.ts$/, ""));
const wanted = (process.argv.length > 2 ? process.argv.slice(2) : all).map((word) => word.split("="));
const [unknown] = wanted.find(([name = ""]) => !all.includes(name)) ?? [];
if (unknown) throw new Error(`There is no part ${unknown}. The parts are: ${all.join(", ")}.`);

const machine = `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
console.log(`${machine}, Node ${process.versions.node}, Docker ${(await docker.version()).Version}`);
for (const [name, pattern = ""] of wanted) {
  console.log(`\n## ${name}`);
  const start = performance.now();
  await (await import(`./parts/${name}.ts`)).default(new RegExp(pattern));
  console.log(`(${Math.round((performance.now() - start) / 1000)} s)`);
}
