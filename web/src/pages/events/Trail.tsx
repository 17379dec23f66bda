import type { ReactNode } from "react";
import { Link } from "react-router";
import { type Schemas, useApi } from "@/api";
import { countOf, type Kind, KindIcon, paths, StatusBadge, Time } from "@/ui";
import type { Tracked } from "./draft";
import classes from "./events.module.css";
import { type Event, nameOf } from "./Rows";

/** How many lines one step lists. */
const maxLines = 20;

function Step({
  kind,
  title,
  status,
  time,
  children,
}: {
  kind: Kind;
  title: ReactNode;
  status?: string;
  time?: string;
  children?: ReactNode;
}) {
  return (
    <li>
      <KindIcon kind={kind} size={14} tile />
      <div>
        <div className={classes.stepHead}>
          <span>{title}</span>
          {status && <StatusBadge status={status} />}
        </div>
        {time && <Time value={time} exact />}
        {children}
      </div>
    </li>
  );
}

function Lines({ children }: { children: ReactNode[] }) {
  return (
    <>
      {children.slice(0, maxLines)}
      {children.length > maxLines && <p>And {children.length - maxLines} more.</p>}
    </>
  );
}

const EventLink = ({ id, children = "event" }: { id: string; children?: ReactNode }) => (
  <Link to={paths.event(id)}>
    {children} {id}
  </Link>
);

function Cause({ id }: { id: string }) {
  const cause = useApi("getEvent", { path: { eventId: id } }).data;
  return (
    <Step
      kind="event"
      time={cause?.arrival}
      title={
        <>
          Caused by <EventLink id={id}>{cause && nameOf(cause)}</EventLink>
        </>
      }
    />
  );
}

const waits = {
  held: "It is held until the watermark reaches it.",
  pending: "It waits for the strategy, which is stopped or behind.",
  missed: "A restart left it out.",
};

function noteOf({ id, outcome, step, error, emission }: Schemas["Note"]) {
  return (
    <p key={id}>
      <StatusBadge status={outcome} /> {step && `At ${step}. `}
      {error}
      {emission && (
        <>
          It repeats the emission of <Time value={emission} />.
        </>
      )}
    </p>
  );
}

const madeBy = (verb: string, events: Event[]) => (
  <Lines>
    {events.map((made) => (
      <p key={made.eventId}>
        {verb} <EventLink id={made.eventId}>{nameOf(made)}</EventLink>{" "}
        {made.status !== "accepted" && <StatusBadge status={made.status} />}
      </p>
    ))}
  </Lines>
);

function AgentStep({ name, attempts, made }: { name: string; attempts: Schemas["Attempt"][]; made: Event[] }) {
  const state = attempts.at(-1)?.state;
  const show = state === "failed" || state === "retrying" ? state : state === "bundled" ? "bundles" : undefined;
  return (
    <Step kind="agent" status={state} title={<Link to={paths.deliveries(name, show)}>{name}</Link>}>
      {attempts.length > maxLines && <p>{countOf(attempts.length - maxLines, "earlier step")}, and then:</p>}
      {attempts.slice(-maxLines).map(({ state, at, error }) => (
        <p key={`${at} ${state}`}>
          <Time value={at} exact /> {state}
          {error && <span className={classes.message}>: {error}</span>}
        </p>
      ))}
      {madeBy("Published", made)}
    </Step>
  );
}

/** All that has happened to an event, in order. */
export function Trail({ event }: { event: Tracked }) {
  const { source = "", strategies, deliveries, caused, suppressed } = event;
  const byAgent = Map.groupBy(deliveries, ({ agent }) => agent);
  const from = (maker: string) => caused.filter((made) => made.source === maker);
  const others = caused.filter(
    ({ source = "" }) => !byAgent.has(source) && !strategies.some(({ strategy }) => strategy === source),
  );
  const origin = {
    sender: `Received${source && ` from ${source}`}${event.channel ? ` over ${event.channel}` : ""}`,
    strategy: (
      <>
        Emitted by <Link to={paths.definition("strategy", source)}>{source}</Link>
      </>
    ),
    agent: `Published by ${source}`,
  };
  return (
    <ol aria-label="Trail" className={classes.trail}>
      {event.cause && <Cause id={event.cause} />}
      {event.replaces && (
        <Step
          kind="event"
          title={
            <>
              First sent as <EventLink id={event.replaces} />
            </>
          }
        />
      )}
      <Step
        kind={event.madeBy === "sender" ? "source" : event.madeBy}
        title={origin[event.madeBy]}
        status={event.status}
        time={event.arrival}
      >
        {event.duplicateOf && (
          <p>
            It repeats <EventLink id={event.duplicateOf} />, so it went no further.
          </p>
        )}
        {event.history && <p>It was loaded as the past: it emits nothing and triggers no agent.</p>}
      </Step>
      {event.enrichment && event.status === "accepted" && (
        <Step kind="table" title={`Enriched with ${Object.keys(event.enrichment).join(", ")}`} />
      )}
      {strategies.map(({ strategy, state, notes }) => (
        <Step
          key={strategy}
          kind="strategy"
          status={state}
          title={<Link to={paths.definition("strategy", strategy)}>{strategy}</Link>}
        >
          {state !== "done" && <p>{waits[state]}</p>}
          <Lines>{notes.map(noteOf)}</Lines>
          {madeBy("Emitted", from(strategy))}
        </Step>
      ))}
      {[...byAgent].map(([name, attempts]) => (
        <AgentStep key={name} name={name} attempts={attempts} made={from(name)} />
      ))}
      {others.length > 0 && (
        <Step kind="event" title="It also caused">
          {madeBy("", others)}
        </Step>
      )}
      {suppressed.length > 0 && (
        <Step kind="strategy" title={`${countOf(suppressed.length, "repeat")} suppressed`}>
          <Lines>
            {suppressed.map(({ id, time, at, eventId }) => (
              <p key={id}>
                <Time value={time ?? at} /> {eventId && <EventLink id={eventId} />}
              </p>
            ))}
          </Lines>
        </Step>
      )}
      {event.replacedBy && (
        <Step
          kind="event"
          status="resolved"
          title={
            <>
              Sent again as <EventLink id={event.replacedBy} />
            </>
          }
        />
      )}
    </ol>
  );
}
