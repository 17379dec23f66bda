import { Group, Select, Stack, Text } from "@mantine/core";
import { Workflow } from "lucide-react";
import { useMemo, useState } from "react";
import { Link } from "react-router";
import { type Schemas, useApi } from "@/api";
import { Empty, Notice, Panel, paths, Query, Tag, useFilters } from "@/ui";
import { Canvas } from "../canvas/Canvas";
import { capital, titleOf } from "../canvas/describe";
import { modelOf } from "../canvas/model";
import { Outcome } from "../canvas/ShapeView";
import { shownOf, toneOf, traceOf } from "../canvas/trace";
import classes from "../strategies.module.css";
import { Row, Visits } from "../Visits";
import { Deliveries, LookedUp, Members, Repeats } from "./Evidence";

/** Past this many, the windows of a hopping step repeat one another. */
const maxEvidence = 12;

function Drawn({ of }: { of: Schemas["Explanation"] }) {
  const model = useMemo(() => modelOf(of.source), [of.source]);
  const turns = of.turns.filter(({ strategy }) => strategy === of.strategy);
  const trace = traceOf(turns);
  const visits = turns.flatMap((turn) => turn.steps);
  const last = visits.findLast(({ outcome }) => outcome === of.outcome) ?? visits.at(-1);
  const [picked, pick] = useState("");
  const selected = picked || last?.path;
  const shapeOf = (id?: string) => model?.shapes.find((shape) => shape.id === id);
  const nameOf = (id: string) => {
    const shape = shapeOf(id);
    return shape ? titleOf(shape) : id;
  };
  const here = selected ? trace.get(selected) : undefined;
  const deciding = shownOf(here);
  return (
    <div className={classes.explanation}>
      <div className={classes.drawing}>
        {model && (
          <Canvas {...{ model, selected }} trace={turns.length > 0 ? trace : undefined} onSelect={pick} inPage />
        )}
      </div>
      <Stack>
        {selected && (
          <Panel title={`At ${nameOf(selected)}`}>
            {!here && <Text c="dimmed">No row left this shape.</Text>}
            <Stack gap="sm">
              {deciding?.values && toneOf(deciding.outcome) !== "good" && (
                <Notice tone="warn">
                  <Row of={deciding.values} />
                </Notice>
              )}
              {here && <Visits of={here} />}
            </Stack>
          </Panel>
        )}
        {visits
          .filter(({ events, lookup, kind }) => lookup || (events?.length && kind !== "join"))
          .slice(0, maxEvidence)
          .map((visit, index) => {
            const Evidence = visit.lookup ? LookedUp : Members;
            // biome-ignore lint/suspicious/noArrayIndexKey: a visit is known only by its place.
            return <Evidence key={index} title={nameOf(visit.path)} of={visit} />;
          })}
        <Repeats of={of.suppressed ?? []} />
        <Deliveries of={of.deliveries ?? []} />
      </Stack>
    </div>
  );
}

/** Why a strategy emitted an event, and what each strategy that read it made of it. The URL's `strategy` is the one shown. */
export function Explanation({ eventId }: { eventId: string }) {
  const query = useApi("explainEvent", { path: { eventId } });
  const [{ strategy }, setFilters] = useFilters({ strategy: "" });
  return (
    <Query of={query}>
      {({ alert, strategies, message }) => {
        const all = alert ? [alert, ...strategies] : strategies;
        const shown =
          all.find((one) => one.strategy === strategy) ?? all.find(({ outcome }) => outcome === "emitted") ?? all[0];
        if (!shown) {
          return (
            <Empty icon={Workflow} title="No strategy has read this event">
              {capital(message ?? "")}
            </Empty>
          );
        }
        return (
          <Stack component="section" aria-label="Explanation" gap="sm">
            <Group gap={8}>
              {all.length > 1 && (
                <Select
                  size="xs"
                  w={300}
                  aria-label="Strategy"
                  allowDeselect={false}
                  data={all.map((one) => ({
                    value: one.strategy,
                    label: `${one.strategy} · ${one === alert ? "raised it" : one.outcome}`,
                  }))}
                  value={shown.strategy}
                  onChange={(next) => setFilters({ strategy: next ?? "" })}
                />
              )}
              <Outcome of={shown.outcome} />
              {shown.shadow && <Tag tone="info">Shadow</Tag>}
              <Text flex={1} miw={240} className={classes.wraps}>
                {capital(shown.message)}
              </Text>
              {shown !== alert &&
                shown.emitted?.map((id) => (
                  <Link key={id} to={paths.event(id)}>
                    Event {id}
                  </Link>
                ))}
              <Link to={`${paths.definition("strategy", shown.strategy)}?tab=history&version=${shown.version}`}>
                {shown.strategy}, version {shown.version}
              </Link>
            </Group>
            {shown.caveat && <Notice tone="warn">{capital(shown.caveat)}</Notice>}
            <Drawn key={`${eventId} ${shown.strategy}`} of={shown} />
          </Stack>
        );
      }}
    </Query>
  );
}
