import { Button, Text } from "@mantine/core";
import { Bot } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { type Schemas, useAction, useApi, useCan } from "@/api";
import {
  type Column,
  Confirm,
  Count,
  countOf,
  DataTable,
  Empty,
  formatCount,
  KindName,
  Page,
  Panel,
  paths,
  Query,
  Switcher,
  Tag,
  useFilters,
} from "@/ui";
import { Bundles } from "./Bundles";
import { List } from "./List";

type Agent = Schemas["Agent"];

const count = (header: string, of: (agent: Agent) => number, tone?: "bad"): Column<Agent> => ({
  header,
  width: 110,
  align: "right",
  cell: (agent) => <Count value={of(agent)} tone={tone} />,
});

const columns: Column<Agent>[] = [
  {
    header: "Agent",
    cell: ({ name, removed }) => (
      <KindName kind="agent">
        <Link to={paths.deliveries(name)}>{name}</Link>
        {removed && <Tag tone="warn">Removed from the project</Tag>}
      </KindName>
    ),
  },
  count("Events in", (agent) => agent.in),
  count("Done", (agent) => agent.done),
  count("Skipped", (agent) => agent.skipped),
  count("In bundles", (agent) => agent.bundled),
  count("Pending", (agent) => agent.pending - agent.bundled),
  count("Failed", (agent) => agent.failed, "bad"),
  count("Dismissed", (agent) => agent.dismissed),
];

function AllFailed({ agent: { name, failed } }: { agent: Agent }) {
  const [asking, setAsking] = useState(false);
  const did = (verb: string) => (answer: Schemas["Affected"]) =>
    `${verb} ${countOf(answer.deliveries, "delivery", "deliveries")}.`;
  const retry = useAction("retryFailed", { done: did("Retrying") });
  const dismiss = useAction("dismissFailed", { done: did("Dismissed"), inline: true });
  return (
    <>
      <Button size="xs" variant="default" disabled={failed === 0} onClick={() => setAsking(true)}>
        Dismiss all
      </Button>
      <Button
        size="xs"
        disabled={failed === 0}
        loading={retry.isPending}
        onClick={() => retry.mutate({ path: { name } })}
      >
        Retry all
      </Button>
      <Confirm
        opened={asking}
        onClose={() => setAsking(false)}
        title="Dismiss every failed delivery?"
        verb="Dismiss all"
        danger
        onConfirm={() => dismiss.mutateAsync({ path: { name } })}
      >
        <Text>
          {name} will never finish its work on {countOf(failed, "event")}. This cannot be undone.
        </Text>
      </Confirm>
    </>
  );
}

/** The list that most needs looking at. */
function viewOf({ failed, pending, bundled }: Agent) {
  if (failed > 0 || pending === 0) return "failed";
  return pending > bundled ? "all" : "bundles";
}

function Agents({ agents }: { agents: Agent[] }) {
  const can = useCan();
  const [filters, change] = useFilters({ agent: "", show: "" });
  // What is chosen for the user stays chosen as the counts change.
  const [first] = useState(() => agents.find(({ failed }) => failed) ?? agents.find(({ pending }) => pending));
  const [views] = useState(() => new Map(agents.map((agent) => [agent.name, viewOf(agent)])));
  const name = filters.agent || (first ?? agents[0])?.name;
  const agent = agents.find((agent) => agent.name === name);
  const show = filters.show || views.get(name ?? "") || "failed";
  return (
    <>
      <Panel flush>
        <DataTable
          label="Agents"
          columns={columns}
          rows={agents}
          rowKey={({ name }) => name}
          selected={(row) => row === agent}
          onRowClick={({ name }) => change({ agent: name, show: "" }, { push: true })}
        />
      </Panel>
      {agent ? (
        <Panel
          flush
          title={agent.name}
          toolbar={
            <Switcher
              label="Show"
              value={show}
              onChange={(show) => change({ agent: agent.name, show })}
              views={{
                failed: "Failed",
                retrying: "Retrying",
                all: "All unfinished",
                bundles: `Open bundles${agent.bundles ? ` (${formatCount(agent.bundles)})` : ""}`,
              }}
            />
          }
          actions={show === "failed" && can("retryFailed") && <AllFailed key={agent.name} agent={agent} />}
        >
          {show === "bundles" ? (
            <Bundles key={agent.name} agent={agent} />
          ) : (
            <List key={agent.name} agent={agent} status={show === "failed" || show === "retrying" ? show : undefined} />
          )}
        </Panel>
      ) : (
        <Empty icon={Bot} title={`There is no agent ${name}`}>
          Choose one above.
        </Empty>
      )}
    </>
  );
}

export default function Deliveries() {
  const agents = useApi("listAgents", {}, { refetchInterval: 2000 });
  return (
    <Page
      title="Deliveries"
      description="What agents have yet to finish. A failed delivery holds up the later ones of its reference."
    >
      <Query of={agents}>
        {({ agents }) =>
          agents.length > 0 ? (
            <Agents agents={agents} />
          ) : (
            <Panel>
              <Empty icon={Bot} title="The project has no agents">
                An agent acts on events: it calls a webhook, writes a table or publishes another event.
              </Empty>
            </Panel>
          )
        }
      </Query>
    </Page>
  );
}
