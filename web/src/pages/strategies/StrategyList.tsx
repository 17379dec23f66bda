import { Button, Group, Stack, Text } from "@mantine/core";
import { Plus, Search, Workflow } from "lucide-react";
import { Link, useNavigate } from "react-router";
import { type Schemas, useApi, useCan } from "@/api";
import { type Definition, useDefinitions } from "@/editing";
import { type Column, Count, DataTable, Empty, Page, Panel, paths, Query, SearchFilter, Time, useFilters } from "@/ui";
import { StrategyState } from "./StrategyState";

interface Row {
  strategy: Schemas["Strategy"];
  definition?: Definition;
}

const counter = (header: string, key: keyof Schemas["StrategyCounts"], tone?: "warn" | "bad"): Column<Row> => ({
  header,
  width: 80,
  align: "right",
  cell: ({ strategy }) => <Count value={strategy.counts[key]} tone={tone} />,
});

const columns: Column<Row>[] = [
  {
    header: "Strategy",
    cell: ({ strategy: { name }, definition }) => (
      <Stack gap={0} py={2}>
        <Group gap={8}>
          <Text component={Link} to={paths.definition("strategy", name)} fw={600}>
            {definition?.label || name}
          </Text>
          {definition?.label && definition.label !== name && (
            <Text span c="dimmed" className="mono" fz="xs">
              {name}
            </Text>
          )}
        </Group>
        <Text size="xs" c="dimmed" lineClamp={1}>
          {definition?.description}
        </Text>
      </Stack>
    ),
  },
  { header: "State", width: 110, cell: ({ strategy }) => <StrategyState of={strategy} /> },
  { header: "Reads", width: 180, cell: ({ strategy }) => strategy.from.join(", ") },
  counter("In", "in"),
  counter("Emitted", "emitted"),
  counter("Late", "late", "warn"),
  counter("Failed", "failed", "bad"),
  {
    header: "Changed",
    width: 130,
    cell: ({ definition }) =>
      definition?.time && (
        <Text span inherit c="dimmed">
          v{definition.version} · <Time value={definition.time} ago />
        </Text>
      ),
  },
];

export function StrategyList() {
  const strategies = useApi("listStrategies", {}, { refetchInterval: 2000 });
  const definitions = useDefinitions();
  const [{ q }, setFilters] = useFilters({ q: "" });
  const navigate = useNavigate();
  const create = useCan()("createChange") && (
    <Button component={Link} to="/strategies/new" size="xs" leftSection={<Plus size={14} />}>
      New strategy
    </Button>
  );
  const rows = (strategies.data?.strategies ?? [])
    .map((strategy) => ({ strategy, definition: definitions.find("strategy", strategy.name) }))
    .filter(({ strategy: { name, from }, definition }) =>
      [name, from, definition?.label, definition?.description].join(" ").toLowerCase().includes(q.trim().toLowerCase()),
    )
    .sort((a, b) => a.strategy.name.localeCompare(b.strategy.name));
  return (
    <Page title="Strategies" description="Steps that turn events into alerts and other events." actions={create}>
      <Panel flush toolbar={<SearchFilter label="Filter" value={q} onChange={(q) => setFilters({ q })} />}>
        <Query of={strategies}>
          {(all) => (
            <DataTable
              label="Strategies"
              columns={columns}
              rows={rows}
              rowKey={({ strategy }) => strategy.name}
              onRowClick={({ strategy }) => navigate(paths.definition("strategy", strategy.name))}
              empty={
                all.strategies.length > 0 ? (
                  <Empty icon={Search} title="No strategy matches" />
                ) : (
                  <Empty icon={Workflow} tone="strategy" title="There are no strategies yet">
                    A strategy watches events through filters, windows and patterns, and emits an event when it finds
                    something.
                  </Empty>
                )
              }
            />
          )}
        </Query>
      </Panel>
    </Page>
  );
}
