import { Button, Group, Text } from "@mantine/core";
import { Package } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { type Schemas, useAction, useCan, usePages } from "@/api";
import { type Column, Confirm, Count, countOf, DataTable, Empty, LoadMore, paths, Query, Time, Value } from "@/ui";

type Bundle = Schemas["Bundle"];

const columns: Column<Bundle>[] = [
  {
    header: "Gathered by",
    width: 260,
    cell: ({ by = {} }) =>
      Object.entries(by).map(([name, value]) => (
        <div key={name}>
          <Text span inherit c="dimmed">
            {name}
          </Text>{" "}
          <Value of={value} />
        </div>
      )),
  },
  { header: "Size", width: 60, align: "right", cell: ({ size }) => <Count value={size} /> },
  {
    header: "Events",
    cell: ({ eventIds, size }) => (
      <Group gap="0 10px">
        {eventIds.map((id) => (
          <Link key={id} to={paths.event(id)}>
            {id}
          </Link>
        ))}
        {size > eventIds.length && "…"}
      </Group>
    ),
  },
  { header: "Opened (UTC)", width: 170, cell: ({ opened }) => <Time value={opened} /> },
  { header: "Ends at the latest", width: 170, cell: ({ ends }) => (ends ? <Time value={ends} /> : "No time limit") },
];

/** The events that an agent has gathered, and not yet run on. */
export function Bundles({ agent: { name, removed } }: { agent: Schemas["Agent"] }) {
  const can = useCan();
  const list = usePages("listBundles", { path: { name } }, { refetchInterval: 5000 });
  const [asked, setAsked] = useState<Bundle>();
  const [asking, setAsking] = useState(false);
  const close = useAction("closeBundle", { done: "Closed the bundle.", inline: true });
  const actions: Column<Bundle> = {
    header: "Actions",
    hideHeader: true,
    width: 110,
    align: "right",
    cell: (bundle) => (
      <Button
        size="compact-xs"
        variant="default"
        onClick={() => {
          setAsked(bundle);
          setAsking(true);
        }}
      >
        Close now
      </Button>
    ),
  };
  return (
    <>
      <Query of={list}>
        {({ pages }) => (
          <DataTable
            label="Open bundles"
            columns={can("closeBundle") && !removed ? [...columns, actions] : columns}
            rows={pages.flatMap((page) => page.bundles)}
            rowKey={({ id }) => id}
            empty={
              <Empty icon={Package} title="No bundle is open">
                An agent with a bundle gathers related events, and runs once for them all.
              </Empty>
            }
          />
        )}
      </Query>
      <LoadMore of={list} />
      <Confirm
        opened={asking}
        onClose={() => setAsking(false)}
        title="Close this bundle now?"
        verb="Close now"
        onConfirm={() => asked && close.mutateAsync({ path: { name, id: asked.id } })}
      >
        <Text>
          {name} runs on its {countOf(asked?.size ?? 0, "event")} at once. A later event opens a new bundle.
        </Text>
      </Confirm>
    </>
  );
}
