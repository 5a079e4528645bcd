import type { Duplex } from "node:stream";
import type { Profile } from "../config/schema.ts";

/** Where containers run. Each is addressed by its sandbox's id. */
export interface Runtime {
  /** The files that outlive a stop, and go into a snapshot. */
  readonly keeps: "files" | "workspace";
  /** Throws the reason if no container could be made now. */
  check(): Promise<void>;
  /** At the start: throws if one of the profiles is unsafe here, or could never work. */
  vet(profiles: Profile[]): Promise<void>;
  /** Gets what a profile's containers need, such as the image. Slow the first time only. */
  prepare(profile: Profile): Promise<void>;
  /** Makes a container and starts it. Gives a stream as `exec` does, if it has started `spec.first` too. */
  create(spec: ContainerSpec): Promise<Duplex | undefined>;
  state(id: string): Promise<"running" | "stopped" | "missing">;
  start(spec: ContainerSpec): Promise<void>;
  /** Runs a program as the sandbox's user. The stream is its stdin and stdout; it fails with the program's stderr. */
  exec(id: string, command: string[]): Promise<Duplex>;
  /** Ends every process, and keeps what `keeps` says. */
  stop(id: string, charge: Charge): Promise<void>;
  remove(id: string): Promise<void>;
  /** The sandbox ids of all the containers that an instance made. */
  list(instance: string): Promise<string[]>;
  /** The bytes that its own files take, host mounts left out. It is measured afresh, and not by the guest. */
  diskUsed(id: string): Promise<number>;
  memoryUsed(id: string): Promise<number>;
  snapshot(id: string, snapshot: string, charge: Charge): Promise<void>;
  removeSnapshot(snapshot: string): Promise<void>;
  /** The bytes of the data folder that hold a stopped container or a snapshot, even one that is still being saved. */
  archived(id: string): number;
}

/** Is told of bytes before they are put in the data folder, and throws if they may not be. */
export type Charge = (bytes: number) => void;

export interface ContainerSpec {
  id: string;
  instance: string;
  /** Empty for a container of the pool. */
  tenant: string;
  profile: Profile;
  /** How long it runs on with no word from the gateway. */
  orphanSeconds: number;
  /** Start from these files, not the profile's image. */
  snapshot?: string;
  /** It removes itself when it stops. */
  ephemeral: boolean;
  /** A program to start with the container, which saves an exec. Only for one that is never started again. */
  first?: string[];
}
