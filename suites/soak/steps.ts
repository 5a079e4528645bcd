/** The things that an agent does. Each gets a token that no other call has, and leaves it in a file. */
export const steps = [
  write,
  write,
  edit,
  remove,
  writeAndUndo,
  (agent) => agent.check(somePath(agent)),
  (agent) => agent.call("history", { action: "list" }),
  (agent, token) =>
    append(agent, token, "fs", { action: "write", mode: "append", path: "fs.log", content: `${token}\n` }),
  (agent, token) => append(agent, token, "terminal", { command: echo(token) }),
  (agent, token) => appendThen(agent, token, "sleep 0.2"),
  (agent, token) =>
    remember(agent, token, "terminal", { command: `${echo(token)}; printf %s "$kept"; kept=yes`, shell_name: "main" }),
  (agent, token) =>
    remember(agent, token, "python_exec", {
      code: `with open("python_exec.log", "a") as log: log.write("${token}\\n")\nbefore, kept = globals().get("kept"), "yes"\nbefore`,
    }),
  (agent, token) =>
    remember(agent, token, "js_exec", {
      code: `require("fs").appendFileSync("js_exec.log", "${token}\\n"); var before = globalThis.kept; globalThis.kept = "yes"; before`,
    }),
  task,
];

export function appendThen(agent, token, command) {
  return append(agent, token, "terminal", { command: `${echo(token)}; ${command}` });
}

const FILES = 8;

function echo(token) {
  return `echo ${token} >> terminal.log`;
}

/** A file that a call with no answer may yet write to is left alone. */
function somePath({ ledger, random }) {
  let number = random.below(FILES);
  while (!ledger.known(`files/${number}`)) number += FILES;
  return `files/${number}`;
}

async function write(agent, token, path = somePath(agent)) {
  const content = `${token}\n${"padding\n".repeat(agent.random.below(1000))}`;
  const result = await agent.call("fs", { action: "write", path, content });
  agent.ledger.wrote(path, content, result);
  return result;
}

/** A call that needs a file finds none, or other text, if the container was deleted just after it was written. */
async function change(agent, contentAfter, args) {
  const path = somePath(agent);
  const { content } = agent.ledger.known(path);
  if (!content) return;
  const result = await agent.call("fs", { path, ...args(content) }, ["NOT_FOUND", "TEXT_NOT_FOUND"]);
  if (result.asMeant && !result.success) await agent.check(path);
  else agent.ledger.wrote(path, contentAfter(content), result);
}

function edit(agent, token) {
  const edits = (content) => [{ old_text: content.split("\n")[0], new_text: token }];
  return change(
    agent,
    (content) => content.replace(/.*/, token),
    (content) => ({ action: "edit", edits: edits(content) }),
  );
}

function remove(agent) {
  return change(
    agent,
    () => undefined,
    () => ({ action: "delete" }),
  );
}

async function writeAndUndo(agent, token) {
  const path = somePath(agent);
  const { content } = agent.ledger.known(path);
  const { success, call } = await write(agent, token, path);
  if (!success) return;
  // What a task wrote meanwhile counts as that call's too, and would be undone with it.
  const { changes } = await agent.call("history", { action: "show", call });
  if (changes?.length !== 1 || !changes[0].path.endsWith(path) || !agent.ledger.known(path)) return;
  agent.ledger.wrote(path, content, await agent.call("history", { action: "undo", call }));
  agent.report.count("history", "writes undone");
}

async function append(agent, token, tool, args) {
  const result = await agent.call(tool, args);
  agent.ledger.appended(`${tool}.log`, token, result);
  return result;
}

/** Also sets a variable and gives its earlier value, which the death of a gateway must not cost. */
async function remember(agent, token, tool, args) {
  const { success, began, output, result = output } = await append(agent, token, tool, args);
  if (!success) return;
  const setAt = agent.variables.get(tool);
  if (setAt && result !== "yes" && !agent.exposure.since(setAt, "processes"))
    agent.problem("lost variable", `${token} in ${tool} found none`);
  agent.variables.set(tool, began);
}

async function task(agent, token) {
  const command = `sleep 0.1; ${echo(token)}; sleep 0.1`;
  const { task_id, began } = await agent.call("terminal", { command, run_in_background: true });
  await write(agent, token);
  const ended = task_id && (await agent.insist("terminal", { bg_status: task_id }, ["NOT_FOUND"]));
  if (ended && !ended.success && !agent.exposure.since(began, "processes")) agent.problem("lost task", token);
  agent.ledger.appended("terminal.log", token, { success: ended?.status === "completed", began, follows: false });
}
