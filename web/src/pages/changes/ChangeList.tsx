import { Group, SegmentedControl, Text } from "@mantine/core";
import { GitPullRequest } from "lucide-react";
import { Link, useNavigate } from "react-router";
import { type Input, usePages } from "@/api";
import { type ChangeSummary, useDefinitions } from "@/editing";
import {
  type Column,
  DataTable,
  Empty,
  type Kind,
  KindName,
  LoadMore,
  Page,
  Panel,
  Query,
  StatusBadge,
  Time,
  useFilters,
} from "@/ui";

type State = NonNullable<Input<"listChanges">["query"]>["state"];

const states = ["waiting", "warming", "applied", "rejected", "cancelled", "failed"];
const maxNamed = 2;
const pageSize = 50;
const refreshMs = 5000;

const columns: Column<ChangeSummary>[] = [
  {
    header: "Change",
    width: 70,
    cell: ({ id }) => (
      <Text span inherit c="dimmed" className="figures">
        {id}
      </Text>
    ),
  },
  {
    header: "Comment",
    cell: ({ id, comment }) => (
      <Text component="div" inherit fw={500} lineClamp={2}>
        <Link to={`/changes/${id}`}>{comment || `Change ${id}`}</Link>
      </Text>
    ),
  },
  {
    header: "Definitions",
    cell: ({ edits }) => (
      <Group gap="0 14px">
        {edits.slice(0, maxNamed).map(({ kind, name, action }) => (
          <KindName key={`${kind} ${name}`} kind={kind as Kind}>
            {action === "delete" ? <del>{name}</del> : name}
          </KindName>
        ))}
        {edits.length > maxNamed && (
          <Text span inherit c="dimmed">
            and {edits.length - maxNamed} more
          </Text>
        )}
      </Group>
    ),
  },
  { header: "State", width: 110, cell: ({ state }) => <StatusBadge status={state} /> },
  { header: "Author", width: 130, cell: ({ author }) => author },
  { header: "Time (UTC)", width: 170, cell: ({ time }) => <Time value={time} /> },
];

export function ChangeList() {
  const navigate = useNavigate();
  const { requireApproval } = useDefinitions();
  const [{ state }, setFilters] = useFilters({ state: "all" });
  const query = { limit: pageSize, state: states.includes(state) ? (state as State) : undefined };
  const pages = usePages("listChanges", { query }, { refetchInterval: refreshMs });
  return (
    <Page
      title="Changes"
      description={`Every check-in, newest first.${requireApproval ? " A change goes live once somebody other than its author approves it." : ""}`}
    >
      <Panel
        flush
        toolbar={
          <SegmentedControl
            size="xs"
            aria-label="State"
            withItemsBorders={false}
            data={["all", ...states].map((value) => ({ value, label: value.charAt(0).toUpperCase() + value.slice(1) }))}
            value={state}
            onChange={(value) => setFilters({ state: value })}
          />
        }
      >
        <Query of={pages}>
          {(data) => (
            <DataTable
              label="Changes"
              columns={columns}
              rows={data.pages.flatMap((page) => page.changes)}
              rowKey={({ id }) => id ?? ""}
              onRowClick={({ id }) => navigate(`/changes/${id}`)}
              empty={
                <Empty
                  icon={GitPullRequest}
                  title={query.state ? `There are no ${state} changes` : "There are no changes yet"}
                >
                  A change is made by checking in a strategy, or anything in the registry.
                </Empty>
              }
            />
          )}
        </Query>
        <LoadMore of={pages}>Load older changes</LoadMore>
      </Panel>
    </Page>
  );
}
