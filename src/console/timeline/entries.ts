import { useRef, useState } from "preact/hooks";
import type { Entry, EntryFilter, EntryPage } from "../../audit/entries.ts";
import { get, request } from "../api.ts";
import { rest, useWork } from "../load.ts";

const PAGE = 50;
/** New entries push the oldest out beyond this, unless the person has asked to see more. */
const KEPT = 300;
const GATHER_MS = 100;
const RETRY_MS = 1000;

interface Shown {
  /** Newest first. Undefined until the first have come. */
  entries?: Entry[];
  more: boolean;
  ended: number;
  /** Why it is not live just now. */
  error?: Error;
}

/** The entries of a timeline that pass `filter`, kept up to date. The gateway does the filtering, over the whole log. */
export function useEntries(id: string, filter: EntryFilter): Shown & { loadMore(): Promise<void> } {
  const [state, setState] = useState<Shown>({ more: false, ended: 0 });
  const following = useRef<AbortSignal | undefined>(undefined);
  const read = (query: object, signal?: AbortSignal): Promise<EntryPage> =>
    get(`sandboxes/${id}/timeline`, { ...filter, limit: PAGE, ...query }, signal);

  useWork(
    async (signal) => {
      following.current = signal;
      let since: number | undefined;
      while (!signal.aborted) {
        try {
          const news = since === undefined ? undefined : await read({ since }, signal);
          // Too much has happened for one page, so the list starts over.
          const page = news && !news.more ? news : await read({}, signal);
          setState((old) => (page === news ? withNews(old, news) : page));
          since = page.seq;
          await nextEvent(id, since, signal);
          await rest(GATHER_MS, signal);
        } catch (error) {
          if (!signal.aborted) setState((old) => ({ ...old, error: error as Error }));
          await rest(RETRY_MS, signal);
        }
      }
    },
    [id, filter.kind, filter.search],
  );

  const loadMore = async (): Promise<void> => {
    const before = state.entries?.at(-1)?.seq;
    const signal = following.current;
    try {
      const { entries, more, ended } = await read({ before }, signal);
      setState((old) =>
        old.entries?.at(-1)?.seq === before ? { entries: [...(old.entries ?? []), ...entries], more, ended } : old,
      );
    } catch (error) {
      // The filter has changed, so these entries are no longer wanted.
      if (!signal?.aborted) throw error;
    }
  };
  return { ...state, loadMore };
}

function withNews({ entries: shown = [], more, ended }: Shown, news: EntryPage): Shown {
  const oldest = more ? (shown.at(-1)?.seq ?? 0) : 0;
  const bySeq = new Map(
    [...shown, ...news.entries.filter(({ seq }) => seq >= oldest)].map((entry) => [entry.seq, entry]),
  );
  const entries = [...bySeq.values()].sort((a, b) => b.seq - a.seq).slice(0, Math.max(KEPT, shown.length));
  return { entries, more: more || entries.length < bySeq.size, ended: news.ended || ended };
}

/** Waits for an event after `seq`, or until the tab is hidden: a browser has only six connections for all its tabs. */
async function nextEvent(id: string, seq: number, signal: AbortSignal): Promise<void> {
  if (document.hidden) return;
  const over = new AbortController();
  const either = AbortSignal.any([signal, over.signal]);
  document.addEventListener("visibilitychange", () => over.abort(), { signal: either });
  try {
    const init = { headers: { accept: "text/event-stream" }, signal: either };
    await (await request(`sandboxes/${id}/events`, { after: seq, limit: 1 }, init)).text();
  } catch {
    // If the gateway is gone, the read that follows says so.
  } finally {
    over.abort();
  }
}
