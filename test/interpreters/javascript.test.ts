import fc from "fast-check";
import { expect } from "vitest";
import { test } from "../fixtures/test.ts";

test("what a child process prints is in the output, in order", async ({ box }) => {
  const code =
    'console.log("a"); require("child_process").execSync("echo b", { stdio: "inherit" }); console.error("c"); 7';
  expect(await box.js(code)).toMatchObject({ success: true, output: "a\nb\nc\n", result: 7 });
});

test.for([
  ["({ a: [1, 2.5, null, true, 'é'] })", { a: [1, 2.5, null, true, "é"] }],
  ["{ a: 1 }", { a: 1 }],
  ["10n", "10n"],
  ["undefined", "undefined"],
  ["NaN", "NaN"],
  ["-0", "-0"],
  ["[undefined]", "[ undefined ]"],
  ["new Map([[1, 2]])", "Map(1) { 1 => 2 }"],
  ["new Date(0)", "1970-01-01T00:00:00.000Z"],
  ["const loop = []; loop.push(loop); loop", "<ref *1> [ [Circular *1] ]"],
  ["await Promise.resolve(3)", 3],
  ["import { basename } from 'node:path'; basename('/a/b')", "b"],
  ["(await import('node:os')).EOL", "\n"],
])("the result of %j is faithful", async ([code, result], { box }) => {
  expect(await box.js(code)).toMatchObject({ success: true, result });
});

test("a name can be declared again in any way, and a const is constant until then", async ({ box }) => {
  await box.js("const a = 1");
  expect((await box.js("const a = 2; a")).result).toBe(2);
  expect((await box.js("a = 3")).error.type).toBe("TypeError");
  expect((await box.js("let a = 4; a++; a")).result).toBe(5);
  await box.js("class a { static six = 6 }\nfunction twice() { return 2 * a.six }");
  expect((await box.js("twice()")).result).toBe(12);
});

test("a cell gives what the same code gives as a plain function", async ({ box }) => {
  const statement = fc.constantFrom(
    (name, last) => `const ${name} = ${last} + 1`,
    (name, last) => `let { x: ${name} = 5 } = { x: await ${last} * 2 }`,
    (name, last) => `var [${name}] = [await (await ${last})]`,
    (name, last) => `let ${name}; ${name} = \`\${${last}}\`.length + ${last}`,
    (name, last) => `const ${name} = ${name}f(); function ${name}f() { const inner = ${last}; return inner - 3 }`,
    (name, last) => `for (var ${name} = 0; ${name} < 2; ${name}++) await null; ${name} += ${last}`,
    (name, last) => `for await (var ${name} of [${last}]) if (${name} > 9) break`,
    (name, last) => `class ${name}c { static x = ${last} } const ${name} = ${name}c.x /* ; */`,
  );
  const AsyncFunction = (async () => {}).constructor;
  const cells = fc.array(fc.tuple(statement, fc.constantFrom(";", "\n", ";\r\n", " // note\n")), {
    minLength: 1,
    maxLength: 6,
  });
  await fc.assert(
    fc.asyncProperty(cells, async (parts) => {
      const body = parts.map(([make, end], index) => make(`v${index}`, index ? `v${index - 1}` : "4") + end).join("");
      const last = `v${parts.length - 1}`;
      expect((await box.js(body + last)).result).toBe(await new AsyncFunction(`${body}return ${last}`)());
    }),
    { seed: 1, numRuns: 150 },
  );
});

test("an exception has the user's own line numbers", async ({ box }) => {
  const { error } = await box.js("const n = null;\nfunction f() {\n  return n.x;\n}\nf()");
  expect(error).toMatchObject({ code: "EXCEPTION", type: "TypeError" });
  expect(error.traceback.match(/cell-\d+:\d+/g).map((place) => place.split(":")[1])).toEqual(["3", "5"]);
});

test.for([
  "while (true) {}",
  "await new Promise(() => {})",
  "await null; for (;;) {}",
  "await new Promise(() => setTimeout(() => { for (;;) {} }))",
])("a timeout in %j keeps the output and the variables", async (code, { box }) => {
  await box.js("var x = 1");
  const result = await box.js(`console.log('so far'); ${code}`, { timeout: 1 });
  expect([result.error.code, result.output, result.restarted]).toEqual(["TIMEOUT", "so far\n", undefined]);
  expect((await box.js("x")).result).toBe(1);
});

test('a cell\'s "use strict" holds for its functions, which are globals all the same', async ({ box }) => {
  const code =
    '"use strict"; const early = unbound(); function unbound() { return this === undefined && other() } function other() { return 1 } early';
  expect((await box.js(code)).result).toBe(1);
  expect((await box.js("function other() { return 2 } unbound()")).result).toBe(2);
});

test("a result is the value as the cell left it, whatever happens to it next", async ({ box }) => {
  const code = "const grows = { n: 1 }; setImmediate(() => { grows.self = grows }); grows";
  expect((await box.js(code, { timeout: 5 })).result).toEqual({ n: 1 });
});

test("a cell may take a built-in's name", async ({ session }) => {
  await session.js("const JSON = 1, Promise = 2, Object = 3, Map = 4, Error = 5, Reflect = 6, Array = 7");
  expect((await session.js("let sum = await JSON + Promise + Object; [sum]", { timeout: 20 })).result).toEqual([6]);
  expect((await session.js("null.x", { timeout: 20 })).error.type).toBe("TypeError");
});

test("a built-in whose name a cell has taken still serves Node and libraries", async ({ session }) => {
  await session.sh("echo 'module.exports = (done) => setTimeout(done, 1, new URL(\"a:b\").protocol)' > lib.js");
  await session.js('const URL = "data:,hi"; const { setTimeout } = require("timers/promises")');
  const code = `function fetch(url) { return globalThis.fetch(url) }
    async function get() { return (await fetch(URL)).text() }
    [await get(), await new Promise(require("./lib.js")), await setTimeout(1, "slept")]`;
  expect((await session.js(code, { timeout: 20 })).result).toEqual(["hi", "a:", "slept"]);
  expect((await session.js("URL = 1")).error.type).toBe("TypeError");
  await session.js('let URL = "data:,again"');
  expect((await session.js("await get()")).result).toBe("again");
  const once = "function once() { once = () => 2; return URL && 1 } [once(), once()]";
  expect((await session.js(once)).result).toEqual([1, 2]);
  const { traceback } = (await session.js("function bad() {\n  return URL.a.b;\n}\nbad()")).error;
  expect(traceback.match(/(?<=cell-\d+:)\d+/g)).toEqual(["2", "4"]);
});

test("a cell is the main module", async ({ box }) => {
  expect((await box.js("require.main === module")).result).toBe(true);
});

test("a timer that throws and a promise that rejects after their call are in the next result", async ({ box }) => {
  await box.js(
    "var alive = 1; setTimeout(() => { throw new Error('late throw') }, 1000); setTimeout(() => Promise.reject(new Error('late reject')), 1000); 0",
  );
  const { output, result } = await box.js("await new Promise((done) => setTimeout(done, 1100)); alive");
  expect([result, output]).toEqual([1, expect.stringMatching(/late throw.*late reject/s)]);
});

test("process.exit gives a clear result, and state outlives it", async ({ box }) => {
  await box.js("state.count = 1; var gone = 1");
  expect(await box.js("state.count++; process.exit(1)")).toMatchObject({
    success: false,
    exit_code: 1,
    restarted: true,
  });
  expect((await box.js("[state.count, typeof gone]")).result).toEqual([2, "undefined"]);
});

test("a package installed with npm loads with no restart", async ({ box }) => {
  expect((await box.js("require('tiny')")).error.message).toContain("Cannot find module");
  await box.sh(`mkdir /tmp/tiny && cd /tmp/tiny && echo '{"name":"tiny","version":"1.0.0"}' > package.json && echo 'exports.answer = 42' > index.js
    npm pack --silent && cd /workspace && npm install --offline --no-audit /tmp/tiny/tiny-1.0.0.tgz`);
  expect((await box.js("import tiny from 'tiny'; [require('tiny').answer, tiny.answer]")).result).toEqual([42, 42]);
});

test("a file that was edited loads afresh", async ({ box }) => {
  for (const value of [1, 22]) {
    await box.sh(`echo 'exports.value = ${value}' > mine.cjs; echo 'export const value = ${value}' > mine.mjs`);
    expect((await box.js("[require('./mine.cjs').value, (await import('./mine.mjs')).value]")).result).toEqual([
      value,
      value,
    ]);
  }
});

test("only code that does not parse is repaired", async ({ box }) => {
  expect(await box.js("```js\n“ab”.length\n```")).toMatchObject({ result: 2, autofix_applied: expect.anything() });
  expect((await box.js("'“oui”'")).result).toBe("“oui”");
  expect((await box.js("1 +")).error.type).toBe("SyntaxError");
});

test("ending stdout spoils no later call", async ({ box }) => {
  expect((await box.js("process.stdout.end('last'); 1")).output).toBe("last");
  expect((await box.js("console.log('more')")).output).toBe("more\n");
});
