import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { fetchPage } from "../../core/api";
import { messageOf } from "../../core/errors";
import type { Page } from "../../core/types";

const PAGE = 20;
const TYPING_MS = 60;
const INDEXING_POLL_MS = 2000;

export interface Hit {
  type: "message" | "conversation";
  id: string;
  conversation_id: string;
  title: string;
  is_archived: boolean;
  snippet: string;
  /** Starts and ends, in code points. */
  highlights: [number, number][];
  created_at: string;
}

interface Found extends Page<Hit> {
  /** What these are the hits of, which lags behind what is typed. */
  query: string;
  is_indexing?: boolean;
  error?: string;
}

const NOTHING: Found = { query: "", results: [], next_cursor: null };

async function search(query: string, cursor?: string | null): Promise<Found> {
  // Unlike encodeURIComponent, this takes half a surrogate pair.
  const path = `/search?${new URLSearchParams({ q: query })}`;
  return { ...(await fetchPage<Hit>(path, PAGE, cursor)), query };
}

export function useHits(query: string) {
  const found = useSignal(NOTHING);
  useEffect(() => {
    let isWanted = true;
    const ask = async () => {
      const answer = await search(query).catch(
        (error): Found => ({ ...NOTHING, query, error: messageOf(error) }),
      );
      if (!isWanted) return;
      found.value = answer;
      if (answer.is_indexing)
        timer = setTimeout(() => found.value === answer && ask(), INDEXING_POLL_MS);
    };
    let timer = query ? setTimeout(ask, TYPING_MS) : undefined;
    if (!query) found.value = NOTHING;
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [query]);
  const loadMore = async () => {
    const before = found.value;
    const next = await search(before.query, before.next_cursor);
    const known = new Set(before.results.map(({ id }) => id));
    const results = [...before.results, ...next.results.filter(({ id }) => !known.has(id))];
    if (found.value === before) found.value = { ...next, results };
  };
  return { ...found.value, loadMore };
}

/** The snippet in pieces, of which every second is highlighted. */
export function piecesOf({ snippet, highlights }: Hit): string[] {
  const characters = [...snippet];
  const cuts = [0, ...highlights.flat()];
  return cuts.map((start, index) => characters.slice(start, cuts[index + 1]).join(""));
}
