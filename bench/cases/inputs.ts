/** Line `number` of `text`. It is Python and JavaScript too. */
export const line = (number: number): string => `value_${number} = "a line of some sixty characters, more or less"\n`;

export const text = (lines: number): string => Array.from({ length: lines }, (_, index) => line(index + 1)).join("");

/** Shell code that prints `text(lines)`. */
export const printText = (lines: number): string => `seq -f '${line(0).replace("0", "%.0f").trim()}' ${lines}`;

/** Shell code that makes `tree/0/0.txt` and so on, ten files to a folder. Each has one twin. */
export const makeTree = (files: number): string => `
mkdir -p $(seq -f tree/%.0f 0 ${files / 10 - 1})
for ((i = 0; i < ${files}; i++)); do printf 'file %d.\\n%0999d\\n' $((i / 2)) 0 > tree/$((i / 10))/$((i % 10)).txt; done`;

let count = 0;

/** Differs at each call, so that each write is a change. */
export const fresh = (): string => `fresh_${++count}`;
