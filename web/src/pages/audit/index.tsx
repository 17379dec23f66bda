import { Button, Select, Text, TextInput } from "@mantine/core";
import { RefreshCw, ScrollText, Search } from "lucide-react";
import { Link } from "react-router";
import { type Schemas, usePages } from "@/api";
import {
  type Column,
  DataTable,
  Empty,
  formatCount,
  LoadMore,
  Page,
  Panel,
  Query,
  Tag,
  Time,
  type Tone,
  useFilters,
} from "@/ui";

type Entry = Schemas["AuditEntry"];

const pageSize = 200;

function toneOf(action: string): Tone {
  if (/\.(remove|delete|revoke|dismiss)$/.test(action)) return "bad";
  if (/\.(stop|restart)$/.test(action)) return "warn";
  if (/\.(add|create|continue)$/.test(action)) return "good";
  return action.startsWith("session.") ? "neutral" : "info";
}

function Target({ entry: { action, target = "" } }: { entry: Entry }) {
  const name = encodeURIComponent(target);
  if (action.startsWith("strategy.") && target) return <Link to={`/strategies/${name}`}>{target}</Link>;
  if (action === "event.resend") return <Link to={`/events/${name}`}>Event {target}</Link>;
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
  const log = usePages("listAudit", { query: { limit: pageSize } });
  const [filters, setFilters] = useFilters({ q: "", actor: "", action: "" });
  const entries = log.data?.pages.flatMap((page) => page.entries) ?? [];
  const shown = entries.filter(
    ({ actor, action, target = "", detail = "" }) =>
      (!filters.actor || actor === filters.actor) &&
      (!filters.action || action === filters.action) &&
      `${actor} ${action} ${target} ${detail}`.toLowerCase().includes(filters.q.trim().toLowerCase()),
  );
  const picker = (key: "actor" | "action", label: string, placeholder: string) => (
    <Select
      aria-label={label}
      placeholder={placeholder}
      size="xs"
      clearable
      data={[...new Set([filters[key], ...entries.map((entry) => entry[key])])].filter(Boolean).sort()}
      value={filters[key] || null}
      onChange={(value) => setFilters({ [key]: value ?? "" })}
    />
  );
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
            <TextInput
              aria-label="Filter"
              placeholder="Filter"
              size="xs"
              w={280}
              leftSection={<Search size={14} />}
              value={filters.q}
              onChange={(event) => setFilters({ q: event.currentTarget.value })}
            />
            {picker("actor", "Who", "Anyone")}
            {picker("action", "Action", "Any action")}
          </>
        }
        actions={
          log.data && (
            <Text size="xs" c="dimmed" role="status">
              {formatCount(shown.length)} of {log.hasNextPage && "the newest "}
              {formatCount(entries.length)}
            </Text>
          )
        }
      >
        <Query of={log}>
          {() => (
            <DataTable
              label="Audit log"
              columns={columns}
              rows={shown}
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
