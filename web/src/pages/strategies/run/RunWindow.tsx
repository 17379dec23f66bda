import { ActionIcon, Button, CloseButton, Stack, Text, Title, Tooltip } from "@mantine/core";
import { Eraser, FastForward, Undo2 } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import type { Schemas } from "@/api";
import type { Draft } from "@/editing";
import { formatTime, Notice, StatusBadge } from "@/ui";
import { countOf } from "../canvas/describe";
import { emittedBy, type Model, namesOf } from "../canvas/model";
import { Outcome } from "../canvas/ShapeView";
import side from "../panel/Panel.module.css";
import { RowInLine } from "../Visits";
import classes from "./Run.module.css";
import { SaveAsTest } from "./SaveAsTest";
import { Sender, SimulatedClock } from "./Sender";
import type { Run } from "./useRun";

const telling = ["failed", "emitted", "suppressed", "late", "held", "stopped"];

/** The one word for what became of a step. */
function Fate({ of: { status, turns, waiting }, strategy }: { of: Schemas["TrialResult"]; strategy: string }) {
  if (status && status !== "accepted") return <StatusBadge status={status} />;
  const visits = turns.filter((turn) => turn.strategy === strategy).flatMap((turn) => turn.steps);
  const outcome = telling.find((one) => visits.some((visit) => visit.outcome === one));
  return outcome ? <Outcome of={outcome} /> : waiting && status ? <StatusBadge status="waiting" /> : null;
}

/** A list that follows its newest entry. */
function Log({
  title,
  count,
  empty,
  children,
}: {
  title: string;
  count: number;
  empty: string;
  children: ReactNode[];
}) {
  const list = useRef<HTMLOListElement>(null);
  const { length } = children;
  useEffect(() => {
    if (length > 0) list.current?.scrollTo(0, list.current.scrollHeight);
  }, [length]);
  return (
    <section className={classes.log} aria-label={title}>
      <Title order={3} aria-live="polite">
        {title} ({count})
      </Title>
      {length === 0 ? (
        <Text size="xs" c="dimmed" px={14} pb={10}>
          {empty}
        </Text>
      ) : (
        <ol ref={list}>{children}</ol>
      )}
    </section>
  );
}

interface EntryProps {
  run: Run;
  /** The step that it shows on the canvas. */
  index: number;
  head: ReactNode;
  children?: ReactNode;
}

function Entry({ run, index, head, children }: EntryProps) {
  return (
    <li>
      <button
        type="button"
        className={classes.entry}
        aria-pressed={run.chosen === index}
        onClick={() => run.pick(index)}
      >
        <span className={classes.entryHead}>{head}</span> {children}
      </button>
    </li>
  );
}

export function RunWindow({
  draft,
  model,
  run,
  onClose,
}: {
  draft: Draft;
  model?: Model;
  run: Run;
  onClose: () => void;
}) {
  const [saving, setSaving] = useState(false);
  const { steps, results } = run;
  const name = model && emittedBy(model);
  const emitted = results.flatMap((result, index) =>
    result.emitted.filter(({ event }) => event === name).map((event) => ({ event, index })),
  );
  const waiting = results.at(-1)?.waiting;
  let sent = 0;
  const entries = steps.map((step, index) => {
    const result = results[index];
    const fate = result && <Fate of={result} strategy={draft.name} />;
    const head =
      "send" in step ? (
        <>
          <b>{++sent}</b> <span>{step.send}</span> {fate}
        </>
      ) : (
        <>
          <FastForward size={12} aria-hidden /> <span>{step.advance} later</span> {fate}
        </>
      );
    return (
      // biome-ignore lint/suspicious/noArrayIndexKey: a step is known only by its place.
      <Entry key={index} {...{ run, index, head }}>
        {"send" in step && <RowInLine of={step.data} />}
        {result?.messages?.map((message) => (
          <Text key={message} span display="block" size="xs" c="var(--bad)">
            {message}
          </Text>
        ))}
      </Entry>
    );
  });
  return (
    <section aria-label="Run window" className={`${side.side} ${classes.window}`}>
      <div className={side.head}>
        <Title order={2} mr="auto">
          Run
        </Title>
        {!draft.readOnly && (
          <Button variant="default" size="compact-xs" mr={6} disabled={!run.test} onClick={() => setSaving(true)}>
            Save as test
          </Button>
        )}
        <Tooltip label="Take back the last step">
          <ActionIcon
            aria-label="Take back the last step"
            disabled={steps.length === 0}
            bg="none"
            onClick={run.takeBack}
          >
            <Undo2 size={15} />
          </ActionIcon>
        </Tooltip>
        <Tooltip label="Clear">
          <ActionIcon aria-label="Clear the run" disabled={steps.length === 0} bg="none" onClick={run.clear}>
            <Eraser size={15} />
          </ActionIcon>
        </Tooltip>
        <CloseButton aria-label="Close the run window" onClick={onClose} />
      </div>
      <Stack gap={12} className={classes.controls}>
        <Sender run={run} events={namesOf(model?.source.keys.from)} />
        <SimulatedClock run={run} />
        {!run.isSound && steps.length > 0 && <Notice>It runs again once the draft has no mistakes.</Notice>}
        {run.error && <Notice tone="bad">{run.error.message}</Notice>}
        {waiting ? (
          <Notice>{countOf(waiting, "event")} held for stragglers. Advance the clock to release.</Notice>
        ) : null}
      </Stack>
      <Log title="Sent events" count={sent} empty="Nothing sent here is stored, and no agent runs.">
        {entries}
      </Log>
      <Log title="Emitted events" count={emitted.length} empty="Nothing has been emitted.">
        {emitted.map(({ event, index }, place) => (
          <Entry
            key={event.eventId}
            {...{ run, index }}
            head={
              <>
                <b>{place + 1}</b> <span>{event.event}</span> <time>{formatTime(event.time ?? "")}</time>
              </>
            }
          >
            <RowInLine of={event.data ?? {}} />
          </Entry>
        ))}
      </Log>
      {saving && run.test && <SaveAsTest draft={draft} test={run.test} onClose={() => setSaving(false)} />}
    </section>
  );
}
