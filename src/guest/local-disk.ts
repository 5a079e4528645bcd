import { statfsSync } from "node:fs";
import { onDisk } from "./paths.ts";

/** Whether the path's file system is this kernel's alone, and is not shared over a network or with a virtual machine's host. */
export function isOnLocalDisk(path: string, device: number): boolean {
  const local = devices.get(device) ?? LOCAL.has(statfsSync(onDisk(path)).type);
  devices.set(device, local);
  return local;
}

const devices = new Map<number, boolean>();

/** ext2 to 4, XFS, Btrfs, ZFS, F2FS, bcachefs, tmpfs and overlay. */
const LOCAL = new Set([0xef53, 0x58465342, 0x9123683e, 0x2fc12fc1, 0xf2f52010, 0xca451a4e, 0x01021994, 0x794c7630]);
