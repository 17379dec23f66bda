import { Text } from "@mantine/core";
import { Server } from "lucide-react";
import { type Schemas, useApi } from "@/api";
import {
  type Column,
  Count,
  countOf,
  DataTable,
  Empty,
  formatDuration,
  Notice,
  Page,
  Panel,
  Query,
  StatusBadge,
} from "@/ui";

type Node = Schemas["ClusterNode"];

function behind({ state, lagCommits, lagSeconds }: Node): string {
  if (state === "owner" || state === "unreachable") return "";
  if (lagCommits === 0) return "Up to date";
  return countOf(lagCommits, "commit") + (lagSeconds >= 1 ? `, ${formatDuration(lagSeconds * 1000)}` : "");
}

const columns: Column<Node>[] = [
  { header: "Node", width: 280, cell: (node) => <span className="mono">{node.url}</span> },
  { header: "State", width: 140, cell: (node) => <StatusBadge status={node.state} /> },
  {
    header: "Last commit",
    width: 130,
    align: "right",
    cell: (node) => node.state !== "unreachable" && <Count value={node.commit} />,
  },
  { header: "Behind the owner", width: 200, cell: behind },
  { header: "Version", width: 140, cell: (node) => node.version },
  {
    header: "Problem",
    cell: (node) => (
      <Text span inherit c="dimmed">
        {node.problem}
      </Text>
    ),
  },
];

export default function Cluster() {
  const cluster = useApi("getCluster", undefined, { refetchInterval: 2000 });
  return (
    <Page title="Cluster" description="One node runs the project. Each standby keeps a copy, and can take over.">
      <Query of={cluster}>
        {({ name, nodes }) => (
          <>
            {nodes.length > 0 && !nodes.some((node) => node.state === "standby") && (
              <Notice tone="warn">No standby is ready. If the owner fails, events wait until a node is back.</Notice>
            )}
            <Panel title={name && `${name}: ${countOf(nodes.length, "node")}`} flush>
              <DataTable
                label="Nodes"
                columns={columns}
                rows={nodes}
                rowKey={(node) => `${node.url} ${nodes.indexOf(node)}`}
                empty={
                  <Empty icon={Server} title="This server runs alone">
                    To outlive the loss of a machine, start several with{" "}
                    <code style={{ whiteSpace: "nowrap" }}>eddy serve --cluster BROKERS</code>.
                  </Empty>
                }
              />
            </Panel>
          </>
        )}
      </Query>
    </Page>
  );
}
