// What an alert rests on, and what came after it.
import { Select, Stack, Text } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { Link } from "react-router";
import { isNumber, type Schemas } from "@/api";
import { type Column, DataTable, formatCount, Panel, paths, StatusBadge, Time, Value } from "@/ui";
import { Chart } from "@/ui/Chart";
import type { Visit } from "../canvas/trace";
import classes from "../strategies.module.css";
import { extentOf, Row, RowInLine } from "../Visits";

type Member = Schemas["Member"];

function When({ eventId, time = "" }: { eventId?: string; time?: string }) {
  const text = <Time value={time} />;
  return eventId ? <Link to={paths.event(eventId)}>{text}</Link> : text;
}

function Scrolling({ label, children }: { label: string; children: ReactNode }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
    <section className={classes.scrolls} aria-label={label} tabIndex={0}>
      {children}
    </section>
  );
}

const byPlace = (_: unknown, index: number) => String(index);

/** The rows that a window or a pattern held, plotted by one of their numbers, or else by how many have come. */
export function Members({ title, of: visit }: { title: string; of: Visit }) {
  const { events = [], total = events.length } = visit;
  const names = [...new Set(events.flatMap(({ values }) => Object.keys(values)))];
  const numbers = names.filter((name) => events.some(({ values }) => isNumber(values[name])));
  const [picked, pick] = useState<string | null>(null);
  const plotted = picked ?? numbers[0];
  const inTime = events.toSorted((a, b) => Date.parse(a.time) - Date.parse(b.time));
  const heights = inTime.map(({ values }, index) => {
    const value = plotted === undefined ? index + 1 : values[plotted];
    return isNumber(value) ? Number(String(value)) : null;
  });
  const columns: Column<Member>[] = [
    { header: "Time (UTC)", width: 170, cell: (member) => <When {...member} /> },
    ...(events.some(({ stage }) => stage) ? [{ header: "Its stage", cell: ({ stage }: Member) => stage }] : []),
    ...names.map((name) => ({ header: name, cell: ({ values }: Member) => <Value of={values[name]} /> })),
  ];
  return (
    <Panel
      flush
      title={title}
      actions={
        numbers.length > 1 && (
          <Select
            size="xs"
            my={-4}
            aria-label="Plotted field"
            allowDeselect={false}
            data={numbers}
            value={plotted}
            onChange={pick}
          />
        )
      }
    >
      <Stack gap={4} px={16} py={10}>
        <Text size="xs" c="dimmed">
          {extentOf(visit)}
          {total > events.length && `. The newest ${formatCount(events.length)} are shown.`}
        </Text>
        {events.length > 1 && (
          <Chart
            label={`${plotted ?? "Rows"} over time in ${title}`}
            height={140}
            times={inTime.map(({ time }) => Date.parse(time))}
            series={[{ label: plotted ?? "Rows so far", draw: "points", tone: "strategy", values: heights }]}
          />
        )}
      </Stack>
      <Scrolling label={`List of ${title}`}>
        <DataTable label={`Events in ${title}`} columns={columns} rows={events} rowKey={byPlace} />
      </Scrolling>
    </Panel>
  );
}

export function LookedUp({ title, of: { lookup } }: { title: string; of: Visit }) {
  if (!lookup) return null;
  return (
    <Panel title={title} actions={<Link to={paths.definition("table", lookup.table)}>{lookup.table}</Link>}>
      <Stack gap={8}>
        <Text size="xs">
          {lookup.row ? "The row, as it then stood, for " : "There was no row for "}
          <RowInLine of={lookup.key} />
        </Text>
        {lookup.row && <Row of={lookup.row} />}
      </Stack>
    </Panel>
  );
}

const repeatColumns: Column<Schemas["Note"]>[] = [
  { header: "Time (UTC)", cell: (note) => <When {...note} /> },
  { header: "Taken at", cell: ({ at }) => <Time value={at} /> },
];

export function Repeats({ of }: { of: Schemas["Note"][] }) {
  if (of.length === 0) return null;
  return (
    <Panel flush title={`Suppressed repeats (${formatCount(of.length)})`}>
      <Scrolling label="List of repeats">
        <DataTable label="Suppressed repeats" columns={repeatColumns} rows={of} rowKey={byPlace} />
      </Scrolling>
    </Panel>
  );
}

const deliveryColumns: Column<Schemas["Attempt"]>[] = [
  { header: "Time (UTC)", width: 170, cell: ({ at }) => <Time value={at} /> },
  { header: "Agent", cell: ({ agent }) => <Link to={paths.definition("agent", agent)}>{agent}</Link> },
  {
    header: "State",
    cell: ({ state, error }) => (
      <>
        <StatusBadge status={state} /> {error}
      </>
    ),
  },
];

export function Deliveries({ of }: { of: Schemas["Attempt"][] }) {
  if (of.length === 0) return null;
  return (
    <Panel flush title="Deliveries">
      <DataTable label="Deliveries" columns={deliveryColumns} rows={of} rowKey={byPlace} />
    </Panel>
  );
}
