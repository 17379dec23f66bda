import { Group, Stack, Text } from "@mantine/core";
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
type Partition = Schemas["ClusterPartition"];
type Copy = Schemas["ClusterCopy"];

const hostOf = (url: string) => url.replace(/^https?:\/\//, "");

function behind({ state, lagCommits, lagSeconds }: Copy): string {
  if (state === "unreachable") return "";
  if (lagCommits === 0) return "Up to date";
  return countOf(lagCommits, "commit") + (lagSeconds >= 1 ? `, ${formatDuration(lagSeconds * 1000)}` : "");
}

function Remark({ children }: { children?: string }) {
  return (
    <Text inherit c="dimmed" style={{ whiteSpace: "normal", overflowWrap: "anywhere" }}>
      {children}
    </Text>
  );
}

function Holder({ copy }: { copy?: Copy }) {
  if (!copy) return <Remark>None</Remark>;
  return (
    <Group gap="xs" wrap="nowrap">
      <Text span inherit truncate title={copy.node}>
        <span className="mono">{hostOf(copy.node)}</span>
      </Text>
      <StatusBadge status={copy.state} />
    </Group>
  );
}

function notesOn({ owner, standby, others = [], movingTo }: Partition): string[] {
  const notes = movingTo ? [`Moving to ${hostOf(movingTo)}`] : [];
  for (const copy of others) {
    if (copy.lagCommits > 0) notes.push(`${hostOf(copy.node)} is behind by ${behind(copy)}`);
  }
  for (const copy of [owner, standby, ...others]) {
    if (copy?.problem) notes.push(`${hostOf(copy.node)}: ${copy.problem}`);
  }
  return notes;
}

const nodeColumns: Column<Node>[] = [
  { header: "Node", width: 280, cell: (node) => <span className="mono">{node.url}</span> },
  { header: "State", width: 140, cell: (node) => <StatusBadge status={node.state} /> },
  { header: "Owner of", width: 100, align: "right", cell: (node) => <Count value={node.owns} /> },
  { header: "Standby of", width: 110, align: "right", cell: (node) => <Count value={node.standsBy} /> },
  { header: "Version", width: 140, cell: (node) => node.version },
  { header: "Problem", cell: (node) => <Remark>{node.problem}</Remark> },
];

const partitionColumns: Column<Partition>[] = [
  { header: "Partition", width: 90, cell: ({ partition }) => partition },
  { header: "Owner", width: 260, cell: ({ owner }) => <Holder copy={owner} /> },
  {
    header: "Last commit",
    width: 115,
    align: "right",
    cell: ({ owner }) => owner && owner.state !== "unreachable" && <Count value={owner.commit} />,
  },
  { header: "Standby", width: 260, cell: ({ standby }) => <Holder copy={standby} /> },
  { header: "Standby's lag", width: 180, cell: ({ standby }) => standby && behind(standby) },
  {
    header: "Notes",
    cell: (partition) => (
      <Stack gap={2}>
        {notesOn(partition).map((note) => (
          <Remark key={note}>{note}</Remark>
        ))}
      </Stack>
    ),
  },
];

function Warnings({ partitions }: { partitions: Partition[] }) {
  const down = partitions.filter(({ owner }) => owner?.state !== "running");
  const exposed = partitions.filter(
    ({ owner, standby, others = [] }) =>
      owner?.state === "running" && ![standby, ...others].some((copy) => copy?.state === "following"),
  );
  return (
    <>
      {down.length > 0 && (
        <Notice tone="bad">
          No owner is ready for {countOf(down.length, "partition")}. Calls may be refused until a node has taken over.
        </Notice>
      )}
      {exposed.length > 0 && (
        <Notice tone="warn">
          No standby is ready for {countOf(exposed.length, "partition")}. If an owner fails, events wait until a node
          has caught up.
        </Notice>
      )}
    </>
  );
}

export default function Cluster() {
  const cluster = useApi("getCluster", undefined, { refetchInterval: 2000 });
  return (
    <Page title="Cluster" description="Each partition runs on its owner. Its standby keeps a copy, and can take over.">
      <Query of={cluster}>
        {({ name, nodes, partitions }) => (
          <>
            <Warnings partitions={partitions} />
            <Panel title={name && `${name}: ${countOf(nodes.length, "node")}`} flush>
              <DataTable
                label="Nodes"
                columns={nodeColumns}
                rows={nodes}
                rowKey={(node, index) => `${node.url} ${index}`}
                empty={
                  <Empty icon={Server} title="This server runs alone">
                    To share the work, and outlive the loss of a machine, start several with{" "}
                    <code style={{ whiteSpace: "nowrap" }}>eddy serve --cluster BROKERS</code>.
                  </Empty>
                }
              />
            </Panel>
            {partitions.length > 0 && (
              <Panel title={countOf(partitions.length, "partition")} flush>
                <DataTable
                  label="Partitions"
                  columns={partitionColumns}
                  rows={partitions}
                  rowKey={({ partition }) => String(partition)}
                />
              </Panel>
            )}
          </>
        )}
      </Query>
    </Page>
  );
}
