import { useState } from "react";
import { Link } from "react-router";
import type { Schemas } from "@/api";
import { type Column, Count, DataTable, Empty, formatCount, KindName, LoadMore, paths } from "@/ui";

type Row = Schemas["ReconciliationRow"];

const counts = <T,>(headers: Partial<Record<keyof T, string>>, tones: Partial<Record<keyof T, "warn" | "bad">> = {}) =>
  (Object.keys(headers) as (keyof T)[]).map(
    (key): Column<T> => ({
      header: headers[key] ?? "",
      width: 96,
      align: "right",
      cell: (row) => <Count value={Number(row[key])} tone={tones[key]} />,
    }),
  );

const rows: Column<Row>[] = [
  { header: "Day (UTC)", width: 116, cell: ({ day }) => <span className="figures">{day}</span> },
  { header: "Source", cell: ({ source }) => source },
  { header: "Event", cell: ({ event, source }) => <Link to={paths.events({ event, source })}>{event}</Link> },
  ...counts<Row>({
    received: "Received",
    accepted: "Accepted",
    duplicate: "Duplicate",
    rejected: "Rejected",
    error: "Error",
    resolved: "Resent",
  }),
  {
    header: "Unresolved",
    width: 104,
    align: "right",
    cell: ({ event, source, outstanding }) =>
      outstanding > 0 ? (
        <Link to={paths.events({ event, source, unresolved: true })} style={{ color: "var(--bad)", fontWeight: 600 }}>
          {formatCount(outstanding)}
        </Link>
      ) : (
        <Count value={0} />
      ),
  },
];

const strategies: Column<Schemas["StrategyBalance"]>[] = [
  {
    header: "Strategy",
    cell: ({ name }) => (
      <KindName kind="strategy">
        <Link to={paths.flow("strategy", name)}>{name}</Link>
      </KindName>
    ),
  },
  ...counts<Schemas["StrategyBalance"]>(
    { offered: "Offered", done: "Done", pending: "Pending", missed: "Missed" },
    { missed: "warn" },
  ),
];

const agents: Column<Schemas["Agent"]>[] = [
  {
    header: "Agent",
    cell: ({ name }) => (
      <KindName kind="agent">
        <Link to={paths.deliveries(name)}>{name}</Link>
      </KindName>
    ),
  },
  ...counts<Schemas["Agent"]>(
    { in: "In", done: "Done", skipped: "Skipped", pending: "Pending", failed: "Failed", dismissed: "Dismissed" },
    { failed: "bad" },
  ),
];

const pageSize = 100;

/** One part of a report. Days come newest first. */
export function Part({ report, part }: { report: Schemas["Reconciliation"]; part: string }) {
  const [shown, setShown] = useState(pageSize);
  const rowKey = (_: unknown, index: number) => String(index);
  if (part === "strategies") {
    return (
      <DataTable
        label="Strategies"
        columns={strategies}
        rows={report.strategies}
        rowKey={rowKey}
        empty={<Empty title="The project has no strategies" />}
      />
    );
  }
  if (part === "agents") {
    return (
      <DataTable
        label="Agents"
        columns={agents}
        rows={report.agents}
        rowKey={rowKey}
        empty={<Empty title="The project has no agents" />}
      />
    );
  }
  const newestFirst = report.rows.toSorted((a, b) => Number(a.day < b.day) - Number(a.day > b.day));
  return (
    <>
      <DataTable
        label="Events by day"
        columns={rows}
        rows={newestFirst.slice(0, shown)}
        rowKey={rowKey}
        empty={<Empty title="Nothing arrived on these days">Choose other days, or another event or source.</Empty>}
      />
      <LoadMore
        of={{
          hasNextPage: shown < newestFirst.length,
          isFetchingNextPage: false,
          fetchNextPage: () => setShown(shown + pageSize),
        }}
      />
    </>
  );
}
