import { Button, Text } from "@mantine/core";
import { ArrowDownWideNarrow, ArrowUpNarrowWide, Radio, RefreshCw, Search, SearchX } from "lucide-react";
import { useCan, usePages } from "@/api";
import { countOf, Empty, Page, Query, Switcher, useFilters } from "@/ui";
import classes from "./events.module.css";
import { type Filter, Filters, unfiltered } from "./Filters";
import { Live } from "./Live";
import { ResendAll } from "./ResendAll";
import { Rows } from "./Rows";

const pageSize = 100;

function Found({ filter, oldestFirst, onReverse }: { filter: Filter; oldestFirst: boolean; onReverse: () => void }) {
  const can = useCan();
  const found = usePages("searchEvents", {
    query: { ...filter, order: oldestFirst ? "asc" : "desc", limit: pageSize },
  });
  const events = found.data?.pages.flatMap((page) => page.events) ?? [];
  const mayResend =
    can("resendEvents") &&
    !filter.outcome &&
    (filter.unresolved || filter.status === "rejected" || filter.status === "error");
  const Order = oldestFirst ? ArrowUpNarrowWide : ArrowDownWideNarrow;
  return (
    <>
      <div className={classes.bar}>
        <Text size="xs" c="dimmed" role="status" mr="auto">
          {found.data && countOf(events.length, "event")}
          {found.hasNextPage && " so far: scroll for more"}
        </Text>
        {mayResend && events.length > 0 && <ResendAll filter={filter} />}
        <Button size="xs" variant="default" leftSection={<Order size={14} />} onClick={onReverse}>
          {oldestFirst ? "Oldest first" : "Newest first"}
        </Button>
        <Button size="xs" variant="default" leftSection={<RefreshCw size={14} />} onClick={() => found.refetch()}>
          Refresh
        </Button>
      </div>
      <Query of={found}>
        {() =>
          events.length > 0 || found.hasNextPage ? (
            <Rows
              count={events.length}
              eventAt={(index) => events[index]}
              onNearEnd={found.hasNextPage && !found.isFetching && !found.error ? found.fetchNextPage : undefined}
            />
          ) : Object.values(filter).some(Boolean) ? (
            <Empty icon={SearchX} title="No event matches">
              Filters match exactly, and times are the events' own, in UTC.
            </Empty>
          ) : (
            <Empty title="No event has come yet">An event's page in the registry shows how to send one.</Empty>
          )
        }
      </Query>
    </>
  );
}

export function EventsPage() {
  const [{ live, order, ...values }, change] = useFilters({ ...unfiltered, live: "", order: "desc" });
  const filter = {
    ...values,
    shadow: values.shadow === "true" || undefined,
    unresolved: values.unresolved === "true" || undefined,
  } as Filter;
  const key = JSON.stringify([filter, order]);
  return (
    <Page
      fill
      title="Events"
      description="Everything that was received or emitted, whatever became of it."
      actions={
        <Switcher
          label="Mode"
          value={live ? "live" : "search"}
          onChange={(mode) => change({ live: mode === "live" ? "true" : "" }, { push: true })}
          views={{
            search: (
              <>
                <Search size={13} aria-hidden /> Search
              </>
            ),
            live: (
              <>
                <Radio size={13} aria-hidden /> Live
              </>
            ),
          }}
        />
      }
    >
      <div className={classes.sheet}>
        <Filters values={values} onChange={change} />
        {live ? (
          <Live key={key} filter={filter} />
        ) : (
          <Found
            key={key}
            filter={filter}
            oldestFirst={order === "asc"}
            onReverse={() => change({ order: order === "asc" ? "desc" : "asc" })}
          />
        )}
      </div>
    </Page>
  );
}
