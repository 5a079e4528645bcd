import { readFileSync } from "node:fs";

/** The folder or file `path` of a device's file system, mounted `at` some path. */
export interface Mounted {
  device: string;
  path: string;
  at: string;
}

export function ownMounts(): Mounted[] {
  return parseMountinfo(readFileSync("/proc/self/mountinfo", "utf8"));
}

export function parseMountinfo(text: string): Mounted[] {
  const decode = (field: string): string =>
    field.replace(/\\([0-7]{3})/g, (_match, octal) => String.fromCharCode(Number.parseInt(octal, 8)));
  return text.split("\n").flatMap((line) => {
    const [, , device, path, at] = line.split(" ").map(decode);
    return device && path && at ? { device, path, at } : [];
  });
}
