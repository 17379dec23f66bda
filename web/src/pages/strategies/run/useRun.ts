import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { call, type Schemas, stringifyJson } from "@/api";
import type { Draft, Edit } from "@/editing";
import { traceOf } from "../canvas/trace";

export type Run = ReturnType<typeof useRun>;

/** An event sent, or the clock moved by some milliseconds. */
export type RunStep = { send: string; data: Record<string, unknown> } | { advance: string; ms: number };

/** As many as a trial takes. */
export const maxSteps = 1000;

const thisMinute = () => Math.floor(Date.now() / 60_000) * 60_000;

/** The steps of a run, and what the draft makes of them. It runs again from the start whenever either changes. */
export function useRun(draft: Draft, enabled: boolean) {
  const [steps, setSteps] = useState<RunStep[]>([]);
  // While all events bring their own times, the server starts the clock at the newest.
  const [start, setStart] = useState<number>();
  const [picked, pick] = useState<number>();
  const [opened] = useState(thisMinute);
  const current = JSON.stringify([draft.name, draft.edits.filter(({ kind }) => kind !== "test")]);
  const [paused] = useDebouncedValue(current, 250);
  const isSound = draft.allMistakes.length === 0;
  const query = useQuery({
    queryKey: ["runTrial", paused, start, stringifyJson(steps)],
    enabled: enabled && isSound && steps.length > 0,
    gcTime: 10_000,
    placeholderData: keepPreviousData,
    queryFn: ({ signal }) => {
      const [strategy, edits] = JSON.parse(paused) as [string, Edit[]];
      const body: Schemas["TrialRequest"] = {
        strategy,
        edits,
        start: start === undefined ? undefined : new Date(start).toISOString(),
        steps: steps.map((step) => ("send" in step ? step : { advance: step.advance })),
      };
      return call("runTrial", { body }, { signal });
    },
  });
  const trial = isSound && steps.length > 0 ? query.data : undefined;
  const results = trial?.steps.slice(0, steps.length) ?? [];
  const chosen = Math.min(picked ?? Infinity, results.length - 1);
  const began = start ?? (trial ? Date.parse(trial.now) : opened);
  const result = results[chosen];
  return {
    steps,
    results,
    /** The YAML of a test that repeats it. */
    test: query.isFetching || paused !== current ? undefined : trial?.test,
    isSound,
    error: isSound && steps.length > 0 ? query.error : null,
    /** The step whose rows are on the canvas: the last, until another is picked. */
    chosen,
    pick,
    trace: enabled && result ? traceOf(result.turns.filter(({ strategy }) => strategy === draft.name)) : undefined,
    /** The simulated clock, in milliseconds. */
    now: steps.reduce((now, step) => now + ("ms" in step ? step.ms : 0), began),
    /** A step that goes by the clock fixes where that starts. */
    add(step: RunStep, byClock: boolean) {
      if (byClock) setStart(began);
      setSteps([...steps, step]);
      pick(undefined);
    },
    takeBack() {
      setSteps(steps.slice(0, -1));
      if (steps.length === 1) setStart(undefined);
      pick(undefined);
    },
    clear() {
      setSteps([]);
      setStart(undefined);
      pick(undefined);
    },
  };
}
