import { Button, Group, SimpleGrid, Stack, Text, TextInput } from "@mantine/core";
import { Download } from "lucide-react";
import { type Schemas, urlOf, useApi } from "@/api";
import { Figures, formatTime, Page, Panel, PickFilter, paths, Query, Switcher, type Tone, useFilters } from "@/ui";
import { Chart, type Series } from "@/ui/Chart";
import { Part } from "./tables";

const day = 86_400_000;
const defaultDays = 7;
/** Over a longer range, the chart has only the days that had events. */
const maxFilledDays = 400;
const dateOf = (time: number) => formatTime(time).slice(0, 10);

function ByDay({ rows, first, last }: { rows: Schemas["ReconciliationRow"][]; first: string; last: string }) {
  const byDay = Map.groupBy(rows, (row) => Date.parse(row.day));
  const days = (Date.parse(last) - Date.parse(first)) / day + 1;
  const times =
    days <= maxFilledDays ? Array.from({ length: days }, (_, i) => Date.parse(first) + i * day) : [...byDay.keys()];
  const bars = (label: string, status: "accepted" | "duplicate" | "rejected" | "error", tone: Tone): Series => ({
    label,
    tone,
    draw: "bars",
    values: times.map((time) => byDay.get(time)?.reduce((sum, row) => sum + row[status], 0) ?? 0),
  });
  // On the scale of the accepted ones, the others could not be seen.
  const others = [
    bars("Duplicate", "duplicate", "neutral"),
    bars("Rejected", "rejected", "bad"),
    bars("Error", "error", "warn"),
  ];
  return (
    <SimpleGrid cols={2}>
      <Chart
        label="Accepted events by day"
        times={times}
        series={[bars("Accepted", "accepted", "accent")]}
        height={160}
      />
      <Chart label="Other events by day" times={times} series={others} height={160} />
    </SimpleGrid>
  );
}

export default function Reconciliation() {
  const [{ first, last, event, source, part }, change] = useFilters({
    first: dateOf(Date.now() - (defaultDays - 1) * day),
    last: dateOf(Date.now()),
    event: "",
    source: "",
    part: "rows",
  });
  // The API leaves its last day out, and people count it in.
  const query = { from: first, to: Date.parse(last) ? dateOf(Date.parse(last) + day) : last, event, source };
  const report = useApi("getReconciliation", { query }, { refetchInterval: 10_000, keepPrevious: true });
  const parts = useApi("getFlows").data?.nodes ?? [];
  const names = (kind: "event" | "source") =>
    [
      ...parts.filter((part) => part.kind === kind).map(({ name }) => name),
      ...new Set(report.data?.rows.map((row) => row[kind])),
    ]
      .filter(Boolean)
      .sort();
  const date = (key: "first" | "last", label: string, value: string) => (
    <TextInput
      type="date"
      aria-label={label}
      size="xs"
      value={value}
      onChange={({ currentTarget }) => change({ [key]: currentTarget.value })}
    />
  );
  return (
    <Page
      title="Reconciliation"
      description="Every event that arrived, by day in UTC, and what became of it."
      actions={
        <>
          <Group gap={6}>
            {date("first", "First day", first)}
            <Text size="xs" c="dimmed">
              to
            </Text>
            {date("last", "Last day", last)}
          </Group>
          <PickFilter
            label="Event"
            placeholder="Any event"
            free
            options={names("event")}
            value={event}
            onChange={(event) => change({ event })}
          />
          <PickFilter
            label="Source"
            placeholder="Any source"
            w={140}
            free
            options={names("source")}
            value={source}
            onChange={(source) => change({ source })}
          />
        </>
      }
    >
      <Query of={report}>
        {(data) => (
          <>
            <Panel>
              <Stack>
                <Figures
                  large
                  of={[
                    { label: "Received", value: data.total.received },
                    { label: "Accepted", value: data.total.accepted },
                    { label: "Duplicate", value: data.total.duplicate },
                    { label: "Rejected", value: data.total.rejected },
                    { label: "Error", value: data.total.error },
                    { label: "Resent", value: data.total.resolved },
                    {
                      label: "Unresolved",
                      value: data.total.outstanding,
                      tone: "bad",
                      to: paths.events({ event, source, unresolved: true }),
                    },
                  ]}
                />
                {data.rows.length > 0 && <ByDay rows={data.rows} first={first} last={last} />}
              </Stack>
            </Panel>
            <Panel
              flush
              toolbar={
                <>
                  <Switcher
                    label="Part"
                    views={{ rows: "Events", strategies: "Strategies", agents: "Agents" }}
                    value={part}
                    onChange={(part) => change({ part })}
                  />
                  <Text size="xs" c="dimmed">
                    {part === "rows"
                      ? "Received = accepted + duplicate + rejected + error"
                      : "Over all days, sources and events"}
                  </Text>
                </>
              }
              actions={
                <Button
                  component="a"
                  download
                  href={urlOf("getReconciliation", { query: { ...query, format: "csv", part: part as "rows" } })}
                  size="xs"
                  variant="default"
                  leftSection={<Download size={14} />}
                >
                  Export CSV
                </Button>
              }
            >
              <Part report={data} part={part} />
            </Panel>
          </>
        )}
      </Query>
    </Page>
  );
}
