import { Button, Text } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { RefreshCw, ScrollText } from "lucide-react";
import { Link } from "react-router";
import { type Schemas, useApi, usePages } from "@/api";
import {
  type Column,
  countOf,
  DataTable,
  Empty,
  LoadMore,
  Page,
  Panel,
  PickFilter,
  paths,
  Query,
  SearchFilter,
  Tag,
  Time,
  TimeFilters,
  type Tone,
  useFilters,
} from "@/ui";

type Entry = Schemas["AuditEntry"];

const pageSize = 200;
/** Each stands for all the actions that begin with it. */
const subjects = ["bundle", "change", "definition", "delivery", "event", "session", "strategy", "table", "token"];

function toneOf(action: string): Tone {
  if (/\.(remove|delete|revoke|dismiss)$/.test(action)) return "bad";
  if (/\.(stop|restart)$/.test(action)) return "warn";
  if (/\.(add|create|continue)$/.test(action)) return "good";
  return action.startsWith("session.") ? "neutral" : "info";
}

function Target({ entry: { action, target = "" } }: { entry: Entry }) {
  if (action.startsWith("strategy.") && target) return <Link to={paths.definition("strategy", target)}>{target}</Link>;
  if (/^(delivery|bundle)\./.test(action)) return <Link to={paths.deliveries(target)}>{target}</Link>;
  if (action === "event.resend") return <Link to={paths.event(target)}>Event {target}</Link>;
  return target;
}

const columns: Column<Entry>[] = [
  { header: "Time (UTC)", width: 180, cell: (entry) => <Time value={entry.time} /> },
  {
    header: "Who",
    width: 180,
    cell: (entry) => (
      <Text span inherit fw={500}>
        {entry.actor}
      </Text>
    ),
  },
  { header: "Action", width: 190, cell: (entry) => <Tag tone={toneOf(entry.action)}>{entry.action}</Tag> },
  { header: "Target", width: 240, cell: (entry) => <Target entry={entry} /> },
  {
    header: "Detail",
    cell: (entry) => (
      <Text span inherit c="dimmed">
        {entry.detail}
      </Text>
    ),
  },
];

export default function Audit() {
  const [filters, setFilters] = useFilters({ q: "", actor: "", action: "", from: "", to: "" });
  const [q] = useDebouncedValue(filters.q, 200);
  const log = usePages("listAudit", { query: { ...filters, q, limit: pageSize } });
  const entries = log.data?.pages.flatMap((page) => page.entries) ?? [];
  const recent = useApi("listAudit", { query: { limit: pageSize } }).data?.entries ?? [];
  const seen = (key: "actor" | "action") => [...recent, ...entries].map((entry) => entry[key]);
  return (
    <Page
      title="Audit"
      description="Every change and every operator's action, newest first."
      actions={
        <Button variant="default" size="xs" leftSection={<RefreshCw size={14} />} onClick={() => log.refetch()}>
          Refresh
        </Button>
      }
    >
      <Panel
        flush
        toolbar={
          <>
            <SearchFilter label="Filter" w={240} value={filters.q} onChange={(q) => setFilters({ q })} />
            <PickFilter
              label="Who"
              placeholder="Anyone"
              free
              options={seen("actor").sort()}
              value={filters.actor}
              onChange={(actor) => setFilters({ actor })}
            />
            <PickFilter
              label="Action"
              placeholder="Any action"
              free
              options={[...subjects, ...seen("action")].sort()}
              value={filters.action}
              onChange={(action) => setFilters({ action })}
            />
            <TimeFilters from={filters.from} to={filters.to} onChange={setFilters} />
          </>
        }
        actions={
          log.data && (
            <Text size="xs" c="dimmed" role="status">
              {log.hasNextPage && "The newest "}
              {countOf(entries.length, "entry", "entries")}
            </Text>
          )
        }
      >
        <Query of={log}>
          {() => (
            <DataTable
              label="Audit log"
              columns={columns}
              rows={entries}
              rowKey={(entry) => entry.id}
              empty={
                <Empty icon={ScrollText} title="No entry matches">
                  Change the filters{log.hasNextPage && ", or load older entries"}.
                </Empty>
              }
            />
          )}
        </Query>
        <LoadMore of={log}>Load older entries</LoadMore>
      </Panel>
    </Page>
  );
}
