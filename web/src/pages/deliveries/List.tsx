import { Button, Group, Text } from "@mantine/core";
import { CircleCheck } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { type Schemas, useAction, useCan, usePages } from "@/api";
import {
  type Column,
  Confirm,
  Count,
  countOf,
  DataTable,
  Empty,
  LoadMore,
  paths,
  Query,
  StatusBadge,
  Time,
} from "@/ui";

type Delivery = Schemas["Delivery"];

const columns: Column<Delivery>[] = [
  {
    header: "Event",
    width: 270,
    cell: ({ id, event, eventIds }) => (
      <>
        <Link to={paths.event(id)}>
          {event} {id}
        </Link>
        {eventIds.length > 1 && ` and ${eventIds.length - 1} more`}
      </>
    ),
  },
  { header: "Reference", width: 120, cell: ({ reference }) => reference },
  { header: "State", width: 110, cell: ({ state }) => <StatusBadge status={state} /> },
  { header: "Attempts", width: 70, align: "right", cell: ({ attempts }) => <Count value={attempts} /> },
  { header: "Next try", width: 90, cell: ({ due }) => due && <Time value={due} ago /> },
  {
    header: "Why",
    cell: ({ state, error }) => (state === "waiting" ? "It is behind another of its reference." : error),
  },
];

/** An agent's deliveries that have not ended, or those of one status. */
export function List({
  agent: { name, removed },
  status,
}: {
  agent: Schemas["Agent"];
  status?: "failed" | "retrying";
}) {
  const can = useCan();
  const list = usePages("listDeliveries", { path: { name }, query: { status } }, { refetchInterval: 2000 });
  const [asked, setAsked] = useState<Delivery>();
  const [asking, setAsking] = useState(false);
  const retry = useAction("retryDelivery", { done: "Retrying the delivery." });
  const dismiss = useAction("dismissDelivery", { done: "Dismissed the delivery.", inline: true });
  const actions: Column<Delivery> = {
    header: "Actions",
    hideHeader: true,
    width: 150,
    cell: (delivery) =>
      (delivery.state === "failed" || delivery.state === "retrying" || (removed && delivery.state === "pending")) && (
        <Group gap={6} justify="flex-end" wrap="nowrap">
          <Button size="compact-xs" variant="default" onClick={() => retry.mutate({ path: { name, id: delivery.id } })}>
            Retry
          </Button>
          <Button
            size="compact-xs"
            variant="default"
            onClick={() => {
              setAsked(delivery);
              setAsking(true);
            }}
          >
            Dismiss
          </Button>
        </Group>
      ),
  };
  return (
    <>
      <Query of={list}>
        {({ pages }) => (
          <DataTable
            label="Deliveries"
            columns={[
              ...columns.filter(({ header }) => header !== "Next try" || status !== "failed"),
              ...(can("retryDelivery") ? [actions] : []),
            ]}
            rows={pages.flatMap((page) => page.deliveries)}
            rowKey={({ id }) => id}
            empty={
              !list.hasNextPage && (
                <Empty
                  icon={CircleCheck}
                  tone="good"
                  title={
                    {
                      failed: "No delivery has failed",
                      retrying: "No delivery waits for a retry",
                      all: "Every delivery has ended",
                    }[status ?? "all"]
                  }
                />
              )
            }
          />
        )}
      </Query>
      <LoadMore of={list} />
      <Confirm
        opened={asking}
        onClose={() => setAsking(false)}
        title={`Dismiss delivery ${asked?.id}?`}
        verb="Dismiss"
        danger
        onConfirm={() => asked && dismiss.mutateAsync({ path: { name, id: asked.id } })}
      >
        <Text>
          {name} will never finish its work on {countOf(asked?.eventIds.length ?? 0, "event")}, and goes on to the next
          of that reference. This cannot be undone.
        </Text>
      </Confirm>
    </>
  );
}
