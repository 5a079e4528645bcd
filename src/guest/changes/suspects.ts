import type { Blame, FollowParams } from "../../wire/changes.ts";
import { isWithin } from "../../wire/within.ts";

/** A path to look at, with or without all that is below it. */
export interface Spot {
  path: string;
  deep: boolean;
}

interface Suspect {
  call: number;
  began: number;
  ended?: number;
  /** All that it may change, if it has said so. */
  paths?: string[];
  outside: Spot[];
  /** The calls whose task ran beside it. */
  tasks: number[];
}

export interface Clues {
  /** The path's ctime, if that can be trusted. */
  changedAt?: number;
  /** The file has other names, through which it may have been changed. */
  linked?: boolean;
  /** The watches missed the change, as they miss a write through `mmap`. */
  unseen?: boolean;
}

/** The suspects as one look finds them. */
export interface Lineup {
  /** The places outside the workspace that they may have changed, parents first. */
  outside: Spot[];
  blame(path: string, clues: Clues): Blame;
  /** The look is stored, so those that had ended before it are done with. */
  dismiss(): void;
}

/** File times come from a clock that may be a tick behind. */
const TICK_MS = 10;
const LONG_CALL_MS = 60_000;
const MAX_OVERLAPS = 32;

/** The calls that may have made the changes that are not yet stored. They outlive a connection to the gateway. */
export class Suspects {
  private readonly suspects = new Map<number, Suspect>();
  private lastDismissed?: Suspect;
  private after = 0;

  /** `tasks` has the calls that have answered, and run on as tasks. */
  constructor(private readonly tasks: ReadonlySet<number>) {}

  /** Whether a call runs that will soon end. An interactive shell may not for hours. */
  get running(): boolean {
    return [...this.suspects.values()].some(({ began, ended }) => !ended && Date.now() - began < LONG_CALL_MS);
  }

  has(call: number): boolean {
    return this.suspects.has(call);
  }

  saw(call: number): void {
    this.after = Math.max(this.after, call);
  }

  inherit({ after, interrupted }: FollowParams): void {
    for (const { call, ago } of interrupted) {
      if (call > this.after)
        this.suspects.set(call, { call, began: 0, ended: Date.now() - ago, outside: [], tasks: [] });
    }
    this.saw(after);
  }

  begin(call: number): void {
    this.saw(call);
    this.suspects.set(call, { call, began: Date.now(), outside: [], tasks: [...this.tasks] });
  }

  claim(call: number, paths: string[]): void {
    const suspect = this.suspects.get(call);
    if (suspect) suspect.paths = [...(suspect.paths ?? []), ...paths];
  }

  /** Nothing watches the places outside the workspace, so those that a call changes are looked at after it. */
  follow(call: number, outside: Spot[]): void {
    this.suspects.get(call)?.outside.push(...outside);
  }

  end(call: number): void {
    const suspect = this.suspects.get(call);
    // Rounded up, as file times have fractions.
    if (suspect) suspect.ended = Date.now() + 1;
    if (!this.tasks.has(call)) return;
    for (const { ended, tasks } of this.suspects.values()) if (!ended && tasks.length < MAX_OVERLAPS) tasks.push(call);
  }

  lineup(): Lineup {
    const all = [...this.suspects.values()].reverse();
    const ended = all.filter((suspect) => suspect.ended !== undefined);
    const { after, lastDismissed: last } = this;
    const latest = Math.max(...all.map(({ call }) => call));
    return {
      outside: all.flatMap(({ outside }) => outside).sort((a, b) => a.path.length - b.path.length),
      blame(path, { changedAt, linked, unseen }) {
        const ranThen = ({ began, ended = Infinity }: Suspect): boolean =>
          changedAt === undefined || (changedAt <= ended && (!unseen || changedAt >= began - TICK_MS));
        const present = all.filter(ranThen);
        const named = present.filter(({ paths }) => paths?.some((own) => isWithin(own, path) || isWithin(path, own)));
        const [first, ...others] = named.length > 0 ? named : present.filter(({ paths }) => !paths || linked);
        if (first) {
          const beside = new Set([...others.map(({ call }) => call), ...(first.paths ? [] : first.tasks)]);
          const overlaps = beside.size > 0 ? [...beside].slice(0, MAX_OVERLAPS) : undefined;
          return { cause: "call", call: first.call, overlaps, after: latest };
        }
        const late = unseen && changedAt !== undefined && last && !last.paths && ranThen(last);
        return late ? { cause: "call", call: last.call, after: last.call } : { cause: "outside", after };
      },
      dismiss: () => {
        for (const { call } of ended) this.suspects.delete(call);
        this.lastDismissed = ended[0] ?? last;
      },
    };
  }
}
