import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import fc from "fast-check";
import { expect, test } from "vitest";
import { receiveFolder } from "../../src/wire/archive/receive.ts";
import { asBerthError } from "../../src/wire/errors.ts";
import { temporaryFolder } from "../fixtures/folder.ts";
import { anyBytes, chunking, fuzz, textOf } from "../fixtures/fuzz.ts";
import { tarOf } from "../fixtures/tar.ts";
import { contentsOf, fill } from "./files.ts";

const BEFORE = { outside: "kept", "target/": "", "target/a": "old" };

/** Unpacks into `target`, and gives all that is there and beside it afterwards. */
function receiver() {
  const folder = temporaryFolder();
  return async (chunks) => {
    fill(folder, { outside: "kept" });
    mkdirSync(join(folder, "target"));
    fill(join(folder, "target"), { a: "old" });
    const error = await receiveFolder(Readable.from(chunks), join(folder, "target")).then(
      () => undefined,
      asBerthError,
    );
    expect(error?.code, error?.message).not.toBe("UNAVAILABLE");
    const after = contentsOf(folder);
    if (error) expect(after).toEqual(BEFORE);
    expect(Object.entries(after).filter(([path]) => !path.startsWith("target/"))).toEqual([["outside", "kept"]]);
    return { refused: error !== undefined, after };
  };
}

const name = textOf(["a", "b", "é", "/", "/", ".", "../", "outside", "x".repeat(101)], 4).map(
  (name) => name.replace(/^\/+/, "") || "c",
);
const entry = fc.oneof(
  fc.record({ name, content: textOf(["a", "b".repeat(500)], 3) }),
  fc.record({ name, type: fc.constantFrom("directory", "symlink", "link", "fifo"), linkname: name }),
);

/** The places of a header's mode, size, time and kind. */
const FIELDS = [100, 124, 133, 136, 156];
const damage = fc.tuple(
  fc.nat(5),
  fc.oneof(fc.constantFrom(...FIELDS), fc.integer({ min: 1, max: 511 })),
  fc.constantFrom(..."0157xgLKS -9\0\x80\xff", "-1", "77777777777"),
);

/** Overwrites a part of a block, and mends the checksum if it is a header. */
function overwrite(tar, [block, at, text]) {
  const header = tar.subarray(512 * block, 512 * (block + 1));
  if (header.length < 512) return;
  header.write(text, at, "latin1");
  if (!header.includes("ustar")) return;
  const sum = header.fill(" ", 148, 156).reduce((sum, byte) => sum + byte);
  header.write(`${sum.toString(8).padStart(6, "0")} `, 148);
}

test("files come out of an archive as they went in, in any chunks, and not at all if its end is cut off", () => {
  const receive = receiver();
  const files = fc.dictionary(
    textOf(["b", "é", " ", "\n", "\\", "x".repeat(60)], 3).map((name) => `${name}.`),
    fc.string(),
    { minKeys: 1 },
  );
  return fuzz(25, [files, chunking, fc.noBias(fc.nat())], async (files, cut, place) => {
    const tar = await tarOf(Object.entries(files).map(([name, content]) => ({ name: `n${name}`, content })));
    const added = Object.entries(files).map(([name, content]) => [`target/n${name}`, content]);
    expect((await receive(cut(tar))).after).toEqual({ ...BEFORE, ...Object.fromEntries(added) });
    expect((await receive([tar.subarray(0, place % (tar.length - 1023))])).refused).toBe(true);
  });
});

test("any archive is unpacked inside its folder or refused whole, the same in any chunks", () => {
  const receive = receiver();
  const parts = [fc.array(entry, { maxLength: 4 }), fc.array(damage, { maxLength: 3 }), anyBytes(2), chunking];
  return fuzz(80, parts, async (entries, damages, more, cut) => {
    const tar = Buffer.concat([await tarOf(entries), ...(more.length > 1 ? [more] : [])]);
    for (const damage of damages) overwrite(tar, damage);
    expect(await receive(cut(tar))).toEqual(await receive([tar]));
  });
});
