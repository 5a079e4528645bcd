const MAX_DEPTH = 200;
const MAX_VALUES = 1_000_000;
const [QUOTE, COMMA, BACKSLASH, OPEN, CLOSE] = [0x22, 0x2c, 0x5c, 0x7b, 0x7d];
/** With this bit set, a square bracket is the curly one. */
const CURLY = 0x20;

/**
 * Parses JSON from a guest. Its shape is checked first: a few megabytes of brackets become a gigabyte of objects, and
 * what is nested too deeply cannot be written out again, to the audit or to a client.
 */
export function parseUntrusted(bytes: Buffer): unknown {
  if (bytes.length > 2 * MAX_DEPTH) checkShape(bytes);
  return JSON.parse(bytes.toString());
}

function checkShape(bytes: Buffer): void {
  let [depth, values] = [0, 0];
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at] as number;
    if (byte === QUOTE) at = closingQuote(bytes, at);
    else if (byte === COMMA) values++;
    else if ((byte | CURLY) === CLOSE) depth--;
    else if ((byte | CURLY) === OPEN) {
      depth++;
      values++;
    }
    if (depth > MAX_DEPTH || values > MAX_VALUES)
      throw new Error("a message is nested too deeply, or has too many parts");
  }
}

function closingQuote(bytes: Buffer, opening: number): number {
  for (let at = bytes.indexOf(QUOTE, opening + 1); at >= 0; at = bytes.indexOf(QUOTE, at + 1)) {
    let escapes = 0;
    while (bytes[at - escapes - 1] === BACKSLASH) escapes++;
    if (escapes % 2 === 0) return at;
  }
  return bytes.length;
}
