import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { call, type Schemas } from "@/api";
import type { Edit } from "./definitions";
import { locator, type Place } from "./yaml";

export type Mistake = Schemas["Mistake"] & Place;

const pauseMs = 250;

/** A mistake and its fix, as one sentence. */
export function describe({ message, fix }: Schemas["Mistake"]) {
  return message.charAt(0).toUpperCase() + message.slice(1) + (fix ? `: ${fix}` : "");
}

/** Asks the server about edits, after a pause in the typing. The last answer stays until the next. */
export function useCheck(edits: Edit[], enabled: boolean) {
  const now = enabled ? JSON.stringify(edits) : "";
  const [paused] = useDebouncedValue(now, pauseMs);
  const asked = paused || now;
  const query = useQuery({
    queryKey: ["checkDraft", asked],
    enabled: asked !== "",
    gcTime: 10_000,
    placeholderData: keepPreviousData,
    queryFn: async ({ signal }) => {
      const sent = JSON.parse(asked) as Edit[];
      const { mistakes, outlines } = await call("checkDraft", { body: { edits: sent } }, { signal });
      const locators = new Map(sent.map((edit) => [`${edit.kind} ${edit.name}`, locator(edit.source ?? "")]));
      const nowhere: Place = { path: [], onKey: false, from: 0, to: 0 };
      return {
        outlines,
        mistakes: mistakes.map((m): Mistake => ({ ...m, ...(locators.get(`${m.kind} ${m.name}`)?.(m) ?? nowhere) })),
      };
    },
  });
  return { ...query.data, error: query.error, checking: enabled && (asked !== now || query.isFetching) };
}
