import { CloseButton, Group, Text, Title } from "@mantine/core";
import { ArrowRight, Crosshair } from "lucide-react";
import { useEffect, useRef } from "react";
import { Link } from "react-router";
import {
  Facts,
  type Figure,
  Figures,
  formatBytes,
  formatCount,
  formatRate,
  KindIcon,
  KindName,
  kinds,
  Notice,
  paths,
  Sparkline,
  StatusBadge,
  Time,
} from "@/ui";
import { panelWidth } from "./Diagram";
import classes from "./flows.module.css";
import { chartOf, type Flows, type Part, rateOf, titleOf } from "./graph";
import { Operate } from "./Operate";

function figuresOf({ name, event, source, strategy, agent, topic }: Part): Figure[] {
  const balance = event ?? source;
  if (balance) {
    const its = event ? { event: name } : { source: name };
    return [
      { label: "Received", value: balance.received, to: paths.events(its) },
      { label: "Accepted", value: balance.accepted, to: paths.events({ ...its, status: "accepted" }) },
      { label: "Duplicate", value: balance.duplicate, to: paths.events({ ...its, status: "duplicate" }) },
      { label: "Rejected", value: balance.rejected, to: paths.events({ ...its, status: "rejected" }) },
      { label: "Error", value: balance.error, to: paths.events({ ...its, status: "error" }) },
      { label: "Unresolved", value: balance.outstanding, tone: "bad", to: paths.events({ ...its, unresolved: true }) },
    ];
  }
  if (strategy) {
    const { counts, progress, shadow } = strategy;
    const noted = (label: string, outcome: "late" | "noKey" | "suppressed" | "failed") => ({
      label,
      value: counts[outcome],
      to: paths.events({ outcome, strategy: name }),
    });
    return [
      { label: "In", value: counts.in },
      { label: "Emitted", value: counts.emitted, to: paths.events({ source: name, shadow }) },
      { label: "Lag", value: counts.lag },
      { ...noted("Late", "late"), tone: "warn" },
      { ...noted("Failed", "failed"), tone: "bad" },
      noted("No key", "noKey"),
      noted("Suppressed", "suppressed"),
      { label: "Missed", value: progress.missed, tone: "warn" },
    ];
  }
  if (agent) {
    return [
      { label: "In", value: agent.in },
      { label: "Done", value: agent.done },
      { label: "Skipped", value: agent.skipped },
      { label: "Pending", value: agent.pending - agent.bundled, to: paths.deliveries(name, "all") },
      { label: "In bundles", value: agent.bundled, to: paths.deliveries(name, "bundles") },
      { label: "Failed", value: agent.failed, tone: "bad", to: paths.deliveries(name, "failed") },
      { label: "Dismissed", value: agent.dismissed },
    ];
  }
  if (!topic) return [];
  return [
    { label: "To read", value: topic.lagIn },
    { label: "To write", value: topic.lagOut },
    { label: "Lost", value: topic.lost, tone: "bad" },
    { label: "Refused", value: topic.refused, tone: "bad" },
  ];
}

function onwardFrom({ kind, name, declared, strategy }: Part) {
  const its = {
    event: { event: name },
    source: { source: name },
    strategy: { source: name, shadow: strategy?.shadow },
  };
  const links: [string, string][] = [];
  if (declared) links.push([strategy ? "Open on the canvas" : "Open in the registry", paths.definition(kind, name)]);
  if (kind === "event" || kind === "source" || kind === "strategy") {
    links.push([strategy ? "Search what it emits" : "Search its events", paths.events(its[kind])]);
    links.push(["Watch live", paths.events({ ...its[kind], live: true })]);
  }
  if (kind === "agent") links.push(["See its deliveries", paths.deliveries(name)]);
  return links;
}

interface Props {
  part: Part;
  flows: Flows;
  onSelect: (id: string) => void;
  onFocus: () => void;
}

/** The side panel of a part. */
export function Details({ part, flows, onSelect, onFocus }: Props) {
  const { strategy, topic } = part;
  const { label, tone } = kinds[part.kind];
  const panel = useRef<HTMLElement>(null);
  useEffect(() => panel.current?.focus({ preventScroll: true }), []);
  const figures = figuresOf(part);
  const [state, message] = [(strategy ?? topic)?.state, strategy?.message ?? topic?.error];
  const neighbours = (title: string, near: "from" | "to", far: "from" | "to") => {
    const ids = new Set(flows.links.filter((link) => link[near] === part.id).map((link) => link[far]));
    return (
      ids.size > 0 && (
        <section className={classes.links}>
          <Title order={3}>{title}</Title>
          {flows.nodes
            .filter(({ id }) => ids.has(id))
            .map(({ id, kind, name }) => (
              <button key={id} type="button" onClick={() => onSelect(id)}>
                <KindName kind={kind}>{name}</KindName>
              </button>
            ))}
        </section>
      )
    );
  };
  return (
    <aside
      ref={panel}
      tabIndex={-1}
      aria-label={`${label} ${part.name}`}
      className={classes.panel}
      style={{ width: panelWidth }}
      onKeyDown={({ key, target, currentTarget }) =>
        key === "Escape" && currentTarget.contains(target as Node) && onSelect("")
      }
    >
      <section>
        <Group gap={10} wrap="nowrap" align="flex-start">
          <KindIcon kind={part.kind} size={20} tile />
          <div style={{ flex: 1 }}>
            <Title order={2}>{titleOf(part)}</Title>
            <Text size="xs" c="dimmed">
              {label} {part.label && part.name} {part.source && "· the last 7 days"}
            </Text>
          </div>
          {state && <StatusBadge status={state} />}
          <CloseButton size="sm" aria-label="Close the panel" onClick={() => onSelect("")} />
        </Group>
        {part.description && <Text c="dimmed">{part.description}</Text>}
        {message && <Notice tone={topic ? "bad" : "info"}>{message.charAt(0).toUpperCase() + message.slice(1)}</Notice>}
        {strategy && <Operate strategy={strategy} />}
      </section>
      {figures.length > 0 && (
        <section>
          {part.activity && (
            <div>
              <Group justify="space-between" mb={4}>
                <Text size="xs" c="dimmed">
                  Events in the last 5 minutes
                </Text>
                <Text fw={600} className="figures">
                  {formatRate(rateOf(part, flows.stepSeconds))}
                </Text>
              </Group>
              <Sparkline
                values={chartOf(part)}
                label="The last 5 minutes"
                tone={tone}
                width={panelWidth - 34}
                height={44}
              />
            </div>
          )}
          <Figures of={figures} />
          {strategy && (
            <Facts
              of={{
                Answers: strategy.timing.ordered ? "In time order" : "On arrival",
                Watermark: strategy.timing.watermark && <Time value={strategy.timing.watermark} />,
                Keys: `${formatCount(strategy.keys)} (${formatBytes(strategy.stateBytes)})`,
              }}
            />
          )}
          {topic && <Facts of={{ Connection: topic.connection, "In Kafka": topic.topic, Group: topic.group }} />}
        </section>
      )}
      <section className={classes.links}>
        {onwardFrom(part).map(([text, to]) => (
          <Link key={to} to={to}>
            <ArrowRight size={14} aria-hidden /> {text}
          </Link>
        ))}
        <button type="button" data-accent onClick={onFocus}>
          <Crosshair size={14} aria-hidden /> Show only its flow
        </button>
      </section>
      {neighbours("Comes from", "to", "from")}
      {neighbours("Goes to", "from", "to")}
    </aside>
  );
}
