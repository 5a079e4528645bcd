import { createHash } from "node:crypto";

export function createRandom(seed) {
  let count = 0;
  const below = (limit) => createHash("sha256").update(`${seed} ${count++}`).digest().readUInt32BE() % Math.ceil(limit);
  return { below, pick: (items) => items[below(items.length)] };
}
