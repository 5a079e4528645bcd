import { createHash } from "node:crypto";
import { isOwnImage } from "../runtime/docker/images.ts";
import type { ImageDefaults, ImageWork, Workshop } from "../runtime/workshop.ts";
import { asBerthError, BerthError } from "../wire/errors.ts";
import type { Leftovers } from "./leftovers.ts";
import type { Environment } from "./tasks/environment.ts";
import type { Task } from "./tasks/task.ts";

export interface Image extends ImageDefaults {
  name: string;
}

export interface ImagesOptions {
  workshop: Workshop;
  leftovers: Leftovers;
  /** Keeps one run's names apart from another's. */
  instance: string;
  keep: boolean;
  announce(line: string): void;
  signal: AbortSignal;
}

interface Entry {
  /** How many more trials need it. */
  trials: number;
  got?: Promise<Image>;
  /** This run brought it to the engine, and is to remove it. */
  ours?: boolean;
  removed?: Promise<void>;
}

const LOG_LINES = 40;

/** Gets each image once, and removes it after its last trial. Tasks with the same environment/ share one. */
export class Images {
  private readonly entries = new Map<string, Entry>();
  private readonly fetching = new Set<Promise<Image>>();

  /** `trials` holds a task once for each of its trials. */
  constructor(
    trials: Task[],
    private readonly options: ImagesOptions,
  ) {
    for (const environment of trials.flatMap(environmentsOf)) this.entry(environment).trials++;
  }

  /** `owner` is whose image it is, for messages. */
  get(environment: Environment, owner: string): Promise<Image> {
    const entry = this.entry(environment);
    if (!entry.got) {
      const got: Promise<Image> = this.fetch(environment, owner).finally(() => this.fetching.delete(got));
      this.fetching.add(got);
      entry.got = got;
    }
    return entry.got;
  }

  /** A trial of this task has ended. */
  release(task: Task): void {
    for (const environment of environmentsOf(task))
      if (--this.entry(environment).trials === 0) void this.remove(this.nameOf(environment));
  }

  /** Resolves once all are gone, those whose trials did not run too. */
  async close(): Promise<void> {
    await Promise.all([...this.entries.keys()].map((name) => this.remove(name)));
  }

  private async remove(image: string): Promise<void> {
    const entry = this.entries.get(image);
    if (!entry?.ours) return;
    // Its steps go with it, and a build that is under way may be about to use them.
    entry.removed ??= Promise.allSettled(this.fetching).then(() => this.options.leftovers.remove({ image }));
    await entry.removed;
  }

  private async fetch(environment: Environment, owner: string): Promise<Image> {
    const { workshop, leftovers, keep, announce } = this.options;
    const { image } = environment;
    const name = this.nameOf(environment);
    const present = "name" in image && !isOwnImage(name) && (await workshop.inspect(name));
    if (present) return { name, ...present };
    if (!keep && !isOwnImage(name)) {
      this.entry(environment).ours = true;
      leftovers.expect({ image: name });
    }

    const log: string[] = [];
    const late = AbortSignal.timeout(Math.ceil(image.timeout * 1000));
    const work: ImageWork = {
      progress: (line) => log.push(line.slice(0, 500)) > LOG_LINES && log.shift(),
      signal: AbortSignal.any([this.options.signal, late]),
    };
    const doing = "name" in image ? `Getting ${name}` : `Building the image of ${owner}`;
    announce(doing);
    try {
      await ("name" in image ? workshop.pull(name, work) : workshop.build(image.context, name, work));
      const defaults = await workshop.inspect(name);
      if (!defaults) throw new Error("the engine made no image");
      return { name, ...defaults };
    } catch (error) {
      const reason = late.aborted
        ? `it took more than build_timeout_sec, ${image.timeout} s`
        : asBerthError(error).message;
      throw new BerthError("UNAVAILABLE", `${doing} failed: ${reason}`, { output: log.join("\n") });
    }
  }

  private entry(environment: Environment): Entry {
    const name = this.nameOf(environment);
    const entry = this.entries.get(name) ?? { trials: 0 };
    this.entries.set(name, entry);
    return entry;
  }

  private nameOf({ image }: Environment): string {
    if ("name" in image) return image.name;
    return `berth/task:${createHash("sha256")
      .update(this.options.instance + image.digest)
      .digest("hex")
      .slice(0, 24)}`;
  }
}

function environmentsOf({ environment, separate }: Task): Environment[] {
  return separate ? [environment, separate] : [environment];
}
