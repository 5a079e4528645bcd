/** Splits a command into words by a shell's rules of quoting, or gives the first character that needs a real shell. */
export function splitWords(command: string): string[] | { syntax: string } {
  const words: string[] = [];
  const text = command.trimStart().replace(/\r?\n$/, "");
  let word: string | undefined;
  let quote = "";
  for (let at = 0; at < text.length; at++) {
    const character = text.charAt(at);
    const next = text.charAt(at + 1);
    if (character === quote) quote = "";
    else if (quote === "'") word += character;
    else if (character === "\\" && next && (!quote || '"\\$`\n'.includes(next))) {
      if (next !== "\n") word = (word ?? "") + next;
      at++;
    } else if (character === "`" || (character === "$" && expands(text.slice(at + 1, at + 3), quote)))
      return { syntax: character };
    else if (quote) word += character;
    else if (";&|<>()\n".includes(character)) return { syntax: character };
    else if (character === " " || character === "\t") {
      if (word !== undefined) words.push(word);
      word = undefined;
    } else if (character === "'" || character === '"') [quote, word] = [character, word ?? ""];
    else word = (word ?? "") + character;
  }
  if (quote) return { syntax: quote };
  return word === undefined ? words : [...words, word];
}

/** Whether a `$` before `following` may be more than a dollar sign. */
function expands(following: string, quote: string): boolean {
  return /^([\w({['@*#?$!-]|\\\n)/.test(following) || (!quote && following.startsWith('"'));
}
