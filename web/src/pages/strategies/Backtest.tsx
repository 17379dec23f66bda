import { Button, Checkbox, Group, Progress, Select, Stack, Text, TextInput } from "@mantine/core";
import { FlaskConical } from "lucide-react";
import { useEffect, useState } from "react";
import { useAction, useApi, useCan } from "@/api";
import { type Draft, Refusal, useDefinitions } from "@/editing";
import { Empty, formatCount, formatDuration, Notice, Panel, Query, useFilters } from "@/ui";
import { Comparison } from "./Comparison";
import { capital, countOf } from "./canvas/describe";

/** The days whose alerts count, which are kept in the URL. */
function usePeriod() {
  const [period, setPeriod] = useFilters({ from: "", to: "" });
  const input = (key: "from" | "to", label: string) => (
    <TextInput
      type="date"
      size="xs"
      label={label}
      value={period[key]}
      onChange={(event) => setPeriod({ [key]: event.currentTarget.value })}
    />
  );
  return {
    period,
    inputs: (
      <>
        {input("from", "Alerts from (UTC)")}
        {input("to", "Before")}
      </>
    ),
  };
}

function Result({ id }: { id: string }) {
  const [isOver, setOver] = useState(false);
  const query = useApi("getBacktest", { path: { id } }, { refetchInterval: !isOver && 500 });
  const cancel = useAction("cancelBacktest");
  const mayCancel = useCan()("cancelBacktest");
  const ended = query.isError || (query.data !== undefined && query.data.state !== "running");
  useEffect(() => setOver(ended), [ended]);
  return (
    <Query of={query}>
      {({ state, progress, events, seconds, error, notes, comparisons }) => (
        <>
          {state === "running" && (
            <Panel>
              <Group wrap="nowrap">
                <Progress aria-label="Progress" flex={1} value={(100 * progress.done) / Math.max(1, progress.total)} />
                <Text className="figures">{formatCount(events)} events</Text>
                {mayCancel && (
                  <Button variant="default" size="xs" onClick={() => cancel.mutate({ path: { id } })}>
                    Cancel
                  </Button>
                )}
              </Group>
            </Panel>
          )}
          {state === "failed" && <Notice tone="bad">The backtest failed: {error}</Notice>}
          {state === "cancelled" && <Notice>The backtest was cancelled.</Notice>}
          {notes.map((note) => (
            <Notice key={note}>{capital(note)}</Notice>
          ))}
          {comparisons.map((comparison) => (
            <Comparison key={comparison.strategy} of={comparison} sides={["Before", "After"]} />
          ))}
          {state === "done" && (
            <Text size="xs" c="dimmed">
              It ran over {countOf(events, "stored event")} in {formatDuration(seconds * 1000)}.
            </Text>
          )}
        </>
      )}
    </Query>
  );
}

/** Runs a draft over the stored events, and compares its alerts with the live version's. */
export function Backtest({ draft }: { draft: Draft }) {
  const [{ backtest }, setFilters] = useFilters({ backtest: "" });
  const { period, inputs } = usePeriod();
  const [history, setHistory] = useState(false);
  const start = useAction("startBacktest", { inline: true });
  const edits = draft.dirty ? draft.edits.filter(({ kind }) => kind !== "test") : [];
  const isChanged = draft.source !== draft.original;

  function begin() {
    const strategies = isChanged ? undefined : [draft.name];
    const body = { edits, strategies, history, from: period.from || undefined, to: period.to || undefined };
    start.mutate({ body }, { onSuccess: ({ id }) => setFilters({ backtest: id }) });
  }
  return (
    <Stack>
      <Group gap="sm" align="end">
        {inputs}
        <Checkbox
          size="xs"
          mb={7}
          mr="auto"
          label="Count events loaded as history"
          checked={history}
          onChange={(event) => setHistory(event.currentTarget.checked)}
        />
        <Button size="xs" leftSection={<FlaskConical size={14} />} loading={start.isPending} onClick={begin}>
          Start backtest
        </Button>
      </Group>
      <Refusal error={start.error} />
      {backtest ? (
        <Result key={backtest} id={backtest} />
      ) : (
        <Panel>
          <Empty icon={FlaskConical} tone="strategy" title="Try it on the past">
            A backtest runs the draft over the stored events, and shows which alerts it would add and lose. Nothing is
            emitted.
          </Empty>
        </Panel>
      )}
    </Stack>
  );
}

/** What a shadow has recorded, beside a real strategy's alerts. */
export function ShadowComparison({ name }: { name: string }) {
  const [{ against }, setFilters] = useFilters({ against: "" });
  const { period, inputs } = usePeriod();
  const query = useApi("compareShadow", { path: { name }, query: { against, ...period } });
  const others = useDefinitions()
    .names("strategy")
    .filter((other) => other !== name);
  return (
    <Stack>
      <Group gap="sm" align="end">
        <Select
          size="xs"
          w={260}
          label="Against"
          placeholder={query.data?.against ?? "Choose a strategy"}
          clearable
          searchable
          data={others}
          value={against || null}
          onChange={(next) => setFilters({ against: next ?? "" })}
        />
        {inputs}
      </Group>
      <Query of={query}>{(comparison) => <Comparison of={comparison} sides={["Real", "Shadow"]} />}</Query>
    </Stack>
  );
}
