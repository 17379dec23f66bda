import { Button, Stack } from "@mantine/core";
import { History } from "lucide-react";
import { lazy, Suspense } from "react";
import { Link, useParams } from "react-router";
import { useApi, useCan } from "@/api";
import { Loading, Notice, Page, Panel, paths, Query, StatusBadge, Time } from "@/ui";
import { Contents } from "./Contents";
import classes from "./events.module.css";
import { nameOf } from "./Rows";
import { Trail } from "./Trail";

// It brings the editor, which most events do not need.
const Correct = lazy(async () => ({ default: (await import("./Correct")).Correct }));

export function EventPage() {
  const { eventId = "" } = useParams();
  const can = useCan();
  const query = useApi("getEvent", { path: { eventId } }, { refetchInterval: 3000 });
  const event = query.data;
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
      <Query of={query}>
        {(event) => (
          <div key={event.eventId} className={classes.columns}>
            <Stack>
              {event.messages && (
                <Notice tone={event.replacedBy ? "neutral" : "bad"}>
                  {[...new Set(event.messages)].map((message) => (
                    <div key={message}>{message}</div>
                  ))}
                </Notice>
              )}
              {(event.status === "rejected" || event.status === "error") && !event.replacedBy && can("resendEvent") && (
                <Suspense fallback={<Loading />}>
                  <Correct event={event} />
                </Suspense>
              )}
              <Contents event={event} />
            </Stack>
            <Panel title="Trail">
              <Trail event={event} />
            </Panel>
          </div>
        )}
      </Query>
    </Page>
  );
}
