/**
 * What a sandbox's files must hold, given the answers to its calls. A change that got no answer may or may not have
 * been made. So may the latest, once the container is deleted: the history stores it just after its answer.
 */
export class Ledger {
  /** What each file may hold. `undefined` is no file. */
  files = new Map();
  /** For each log, the tokens that calls appended to it, and whether each must be there. */
  logs = new Map();
  #unstored = [];

  constructor(exposure) {
    this.exposure = exposure;
  }

  /** The contents of a file, or `{}` for none. Undefined if they are in doubt. */
  known(path) {
    this.#doubtIfDeleted();
    const [content, ...others] = this.files.get(path) ?? [undefined];
    return others.length === 0 ? { content } : undefined;
  }

  wrote(path, content, outcome) {
    const before = this.files.get(path) ?? [undefined];
    this.files.set(path, before.length > 1 ? [content, ...before] : [content]);
    this.#settle(outcome, () => this.files.get(path).push(...before));
  }

  appended(log, token, outcome) {
    const tokens = this.logs.get(log) ?? new Map();
    this.logs.set(log, tokens.set(token, true));
    this.#settle(outcome, () => tokens.set(token, false));
  }

  /** `[check, text]` for each way in which `content` is not what `path` may hold. */
  faultsIn(path, content) {
    this.#doubtIfDeleted();
    const tokens = this.logs.get(path);
    if (!tokens) {
      const allowed = this.files.get(path) ?? [undefined];
      const brief = (text) => text?.split("\n")[0] ?? "nothing";
      if (allowed.includes(content)) return [];
      return [["lost write", `${path} holds ${brief(content)}, not ${allowed.map(brief).join(" or ")}`]];
    }
    const lines = content?.split("\n") ?? [];
    return [...tokens].flatMap(([token, sure]) => {
      const times = lines.filter((line) => line === token).length;
      if (times > 1) return [["ran twice", `${path} holds ${token} ${times} times`]];
      return sure && times === 0 ? [["lost write", `${path} lacks ${token}`]] : [];
    });
  }

  /** `follows`: the change was made by a call that waited until all earlier ones were stored. */
  #settle({ success, began, follows = true }, doubt) {
    if (!success) return void doubt();
    this.#unstored.push({ began, doubt });
    this.#doubtIfDeleted();
    if (follows) this.#unstored = this.#unstored.slice(-1);
  }

  #doubtIfDeleted() {
    const lost = this.#unstored.filter(({ began }) => this.exposure.since(began, "files"));
    for (const { doubt } of lost.toReversed()) doubt();
    this.#unstored = this.#unstored.filter((change) => !lost.includes(change));
  }
}
