import { SegmentedControl, Stack } from "@mantine/core";
import { useState } from "react";
import { Link } from "react-router";
import type { Schemas } from "@/api";
import {
  type Column,
  Count,
  colorOf,
  DataTable,
  Empty,
  formatCount,
  Notice,
  Panel,
  paths,
  Time,
  type Tone,
  Value,
} from "@/ui";
import { Chart } from "@/ui/Chart";
import { capital } from "./canvas/describe";
import { keysOf } from "./canvas/model";
import classes from "./strategies.module.css";
import { RowInLine } from "./Visits";

type Compared = Schemas["Comparison"];
type Sort = keyof Compared["samples"];

const keyColumns: Column<Compared["keys"][number]>[] = [
  { header: "Key", cell: ({ key }) => <Value of={key} /> },
  ...(["added", "lost", "unchanged"] as const).map((count) => ({
    header: capital(count),
    width: 84,
    align: "right" as const,
    cell: (row: Compared["keys"][number]) => <Count value={row[count]} />,
  })),
];

const sampleColumns: Column<Compared["samples"]["added"][number]>[] = [
  {
    header: "Time (UTC)",
    width: 170,
    cell: ({ eventId, time }) =>
      eventId ? (
        <Link to={paths.event(eventId)}>
          <Time value={time} />
        </Link>
      ) : (
        <Time value={time} />
      ),
  },
  { header: "Key", width: 110, cell: ({ key }) => <Value of={key} /> },
  {
    header: "Fields",
    cell: ({ data, was }) => (
      <>
        <RowInLine of={keysOf(data)} />
        {was !== undefined && (
          <div>
            <small>Was: </small>
            <RowInLine of={keysOf(was)} />
          </div>
        )}
      </>
    ),
  },
];

function Samples({ of }: { of: Compared["samples"] }) {
  const sorts = (["added", "lost", "altered"] as const).filter((sort) => of[sort].length > 0);
  const [picked, pick] = useState<Sort>();
  const sort = sorts.find((one) => one === picked) ?? sorts[0];
  if (!sort) return null;
  return (
    <Panel
      flush
      title={sorts.length > 1 ? "Samples" : `Samples of ${sort} alerts`}
      actions={
        sorts.length > 1 && (
          <SegmentedControl
            size="xs"
            my={-4}
            aria-label="Samples"
            data={sorts.map((value) => ({ value, label: capital(value) }))}
            value={sort}
            onChange={(next) => pick(next as Sort)}
          />
        )
      }
    >
      <DataTable
        label={`Samples of ${sort} alerts`}
        columns={sampleColumns}
        rows={of[sort]}
        rowKey={(_, i) => String(i)}
      />
    </Panel>
  );
}

/** The alerts of two versions, or two strategies. `sides` names the one compared against, and then the other. */
export function Comparison({ of, sides: [before, after] }: { of: Compared; sides: [string, string] }) {
  const { strategy, against, added, lost, unchanged, altered, days, keys, changedKeys } = of;
  const figures: [string, number, Tone?][] = [
    [before, lost + unchanged],
    [after, added + unchanged],
    ["Added", added, "accent"],
    ["Lost", lost, "warn"],
    ["Unchanged", unchanged],
    ["With other values", altered],
  ];
  return (
    <Stack component="section" aria-label={`Alerts of ${strategy}`}>
      <Panel title={`Alerts of ${strategy}${against && against !== strategy ? `, against ${against}` : ""}`}>
        <Stack>
          <dl className={classes.figures}>
            {figures.map(([label, count, tone]) => (
              <div key={label}>
                <dt>{label}</dt>
                <dd style={{ color: tone && count > 0 ? colorOf(tone) : undefined }}>{formatCount(count)}</dd>
              </div>
            ))}
          </dl>
          {days.length === 0 ? (
            <Empty title="Neither side has an alert in this period" />
          ) : (
            <Chart
              label={`Alerts by day: ${before} and ${after}`}
              times={days.map(({ day }) => Date.parse(day))}
              series={[
                { label: before, tone: "neutral", draw: "bars", values: days.map((day) => day.lost + day.unchanged) },
                { label: after, tone: "accent", draw: "bars", values: days.map((day) => day.added + day.unchanged) },
              ]}
            />
          )}
          {of.notes.map((note) => (
            <Notice key={note}>{capital(note)}</Notice>
          ))}
        </Stack>
      </Panel>
      <div className={classes.columns}>
        {changedKeys > 0 && (
          <Panel flush title={`Keys that differ (${formatCount(changedKeys)})`}>
            <DataTable label="Keys that differ most" columns={keyColumns} rows={keys} rowKey={(_, i) => String(i)} />
          </Panel>
        )}
        <Samples of={of.samples} />
      </div>
    </Stack>
  );
}
