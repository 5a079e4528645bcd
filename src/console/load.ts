import { useEffect, useState } from "preact/hooks";

export interface Loaded<Value> {
  value?: Value;
  error?: Error;
}

export type Polled<Value> = Loaded<Value> & { reload(): Promise<void> };

type Load<Value> = (signal: AbortSignal) => Promise<Value>;

/** Runs `work` while the component is shown, and afresh when one of `inputs` changes. */
export function useWork(work: (signal: AbortSignal) => unknown, inputs: unknown[]): void {
  useEffect(() => {
    const controller = new AbortController();
    work(controller.signal);
    return () => controller.abort();
  }, inputs);
}

/** The last value stays until the next has come. */
export function useLoad<Value>(load: Load<Value>, inputs: unknown[]): Loaded<Value> {
  const [loaded, setLoaded] = useState<Loaded<Value>>({});
  useWork(async (signal) => {
    const outcome = await settle(load(signal));
    if (!signal.aborted) setLoaded(outcome);
  }, inputs);
  return loaded;
}

/** Loads again and again while the tab is in view. The last value outlives a failure. */
export function usePoll<Value>(load: Load<Value>, everyMs: number): Polled<Value> {
  const [loaded, setLoaded] = useState<Loaded<Value>>({});
  const reload = async (signal = new AbortController().signal): Promise<void> => {
    const outcome = await settle(load(signal));
    setLoaded(({ value }) => ({ value, ...outcome }));
  };
  useWork(async (signal) => {
    for (; !signal.aborted; await rest(everyMs, signal)) await reload(signal);
  }, []);
  return { ...loaded, reload };
}

export interface Action {
  busy: boolean;
  error?: Error;
  run(work: () => Promise<unknown>): void;
  /** Drops its last error. */
  forget(): void;
}

/** Something that the person asked for, and how it is going. */
export function useAction(): Action {
  const [state, setState] = useState<Pick<Action, "busy" | "error">>({ busy: false });
  const run = (work: () => Promise<unknown>): void => {
    setState({ busy: true });
    void settle(work()).then(({ error }) => setState({ busy: false, error }));
  };
  return { ...state, run, forget: () => setState(({ busy }) => ({ busy })) };
}

/** Waits so long, and then until the tab is in view. */
export async function rest(ms: number, signal: AbortSignal): Promise<void> {
  await new Promise((done) => setTimeout(done, ms));
  if (!document.hidden) return;
  await new Promise((shown) => document.addEventListener("visibilitychange", shown, { once: true, signal }));
}

function settle<Value>(promise: Promise<Value>): Promise<Loaded<Value>> {
  return promise.then(
    (value) => ({ value }),
    (error: Error) => ({ error }),
  );
}
