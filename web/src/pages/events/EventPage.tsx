import { Button, Stack, Tabs } from "@mantine/core";
import { History } from "lucide-react";
import { lazy, Suspense } from "react";
import { Link, useParams } from "react-router";
import { useApi, useCan } from "@/api";
import { Loading, Notice, Page, Panel, paths, Query, StatusBadge, Time, useFilters } from "@/ui";
import { Contents, Envelope } from "./Contents";
import { Correct } from "./Correct";
import classes from "./events.module.css";
import { nameOf } from "./Rows";
import { Trail } from "./Trail";

// It brings the canvas, which the other tab does not need.
const Explanation = lazy(async () => ({ default: (await import("@/pages/strategies/explain")).Explanation }));

export function EventPage() {
  const { eventId = "" } = useParams();
  const can = useCan();
  const query = useApi("getEvent", { path: { eventId } }, { refetchInterval: 3000 });
  const event = query.data;
  const [{ tab }, setFilters] = useFilters({ tab: "event" });
  const explains = event?.status === "accepted" && tab === "explanation";
  const reference = event?.referenceValue;
  return (
    <Page
      title={event ? (event.label ?? nameOf(event)) : `Event ${eventId}`}
      crumbs={[{ label: "Events", to: "/events" }]}
      badges={event && <StatusBadge status={event.status} />}
      description={
        event && (
          <>
            Event {eventId} {event.label && `· ${event.event}`} · <Time value={event.time ?? event.arrival} /> UTC
          </>
        )
      }
      actions={
        reference &&
        reference !== "***" && (
          <Button
            component={Link}
            to={paths.events({ reference })}
            size="xs"
            variant="default"
            maw={320}
            leftSection={<History size={14} />}
          >
            All events of {reference}
          </Button>
        )
      }
    >
      {event?.status === "accepted" && (
        <Tabs
          value={explains ? tab : "event"}
          onChange={(next) => setFilters({ tab: next ?? "event" }, { push: true })}
        >
          <Tabs.List>
            <Tabs.Tab value="event" aria-controls="main">
              Event
            </Tabs.Tab>
            <Tabs.Tab value="explanation" aria-controls="main">
              Explanation
            </Tabs.Tab>
          </Tabs.List>
        </Tabs>
      )}
      <Query of={query}>
        {(event) =>
          explains ? (
            <Suspense fallback={<Loading />}>
              <Explanation eventId={eventId} />
            </Suspense>
          ) : (
            <div key={event.eventId} className={classes.columns}>
              <Stack>
                {event.messages && (
                  <Notice tone={event.replacedBy ? "neutral" : "bad"}>
                    {[...new Set(event.messages)].map((message) => (
                      <div key={message}>{message}</div>
                    ))}
                  </Notice>
                )}
                {(event.status === "rejected" || event.status === "error") &&
                  !event.replacedBy &&
                  can("resendEvent") && <Correct event={event} />}
                <Contents event={event} />
              </Stack>
              <Stack>
                <Panel title="Trail">
                  <Trail event={event} />
                </Panel>
                <Envelope event={event} />
              </Stack>
            </div>
          )
        }
      </Query>
    </Page>
  );
}
