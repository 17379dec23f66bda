import { Stack, Text, Title } from "@mantine/core";
import { EyeOff, FileX } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { Link } from "react-router";
import { isRecord } from "@/api";
import { CodeBlock, Empty, Facts, JsonView, Panel, paths, Switcher, Time, useFilters, Value } from "@/ui";
import type { Tracked } from "./draft";
import classes from "./events.module.css";

type Entry = [key: string, label: string, value: ReactNode];

function Group({ title, entries }: { title: string; entries: Entry[] }) {
  if (entries.length === 0) return null;
  return (
    <section className={classes.group}>
      <Title order={3}>{title}</Title>
      <dl>
        {entries.map(([key, label, value]) => (
          <Fragment key={key}>
            <dt title={key}>{label}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
      </dl>
    </section>
  );
}

/** An object's fields each get a line of their own. */
function entriesOf(key: string, label: string, value: unknown): Entry[] {
  if (isRecord(value) && Object.keys(value).length > 0) {
    return Object.entries(value).flatMap(([name, inner]) => entriesOf(`${key}.${name}`, `${label} › ${name}`, inner));
  }
  const isTable = Array.isArray(value) && value.some(isRecord);
  return [[key, label, isTable ? <JsonView key={key} of={value} /> : <Value key={key} of={value} />]];
}

function Payload({ event: { data, view, status, enrichment = {} } }: { event: Tracked }) {
  if (!data || view.length + Object.keys(enrichment).length === 0) {
    return (
      <Empty icon={FileX} title="It has no data">
        Its event has no fields, or what was sent could not be read.
      </Empty>
    );
  }
  const grouped = new Set(view.flatMap(({ fields }) => fields.map(({ name }) => name)));
  const added = Object.entries(enrichment).filter(([name]) => status === "accepted" && !grouped.has(name));
  return (
    <>
      {view.map(({ title, fields }) => (
        <Group
          key={`${title} ${fields[0]?.name}`}
          title={title ?? (view.length > 1 ? "Other fields" : "Fields")}
          entries={fields.flatMap(({ name, label = name }) => entriesOf(name, label, data[name]))}
        />
      ))}
      <Group title="Added by enrichment" entries={added.flatMap(([name, value]) => entriesOf(name, name, value))} />
    </>
  );
}

export function Envelope({ event }: { event: Tracked }) {
  const { source, referenceValue: reference } = event;
  const facts = {
    Type: event.eventType,
    Subtype: event.eventSubtype,
    Purpose: event.eventPurpose,
    Source: source && <Link to={paths.events({ source })}>{source}</Link>,
    Channel: event.channel,
    "External id": event.externalId,
    "Reference key": event.referenceKey,
    Reference: reference === "***" ? reference : reference && <Link to={paths.events({ reference })}>{reference}</Link>,
    "Time (UTC)": event.time && <Time value={event.time} exact />,
    "Arrival (UTC)": <Time value={event.arrival} exact />,
  };
  const context = Object.entries(event.context ?? {}).map(([name, value]) => [
    `Context › ${name}`,
    <Value key={name} of={value} />,
  ]);
  return (
    <Panel title="Envelope">
      <Facts of={{ ...facts, ...Object.fromEntries(context) }} />
    </Panel>
  );
}

function Raw({ event: { raw, rawBase64, rawWithheld } }: { event: Tracked }) {
  const text = raw ?? rawBase64;
  if (rawWithheld) {
    return (
      <Empty icon={EyeOff} title="The bytes are withheld">
        They may hold a sensitive value, which only operators may see.
      </Empty>
    );
  }
  if (!text)
    return (
      <Empty icon={FileX} title="No bytes were sent">
        The project made this event itself.
      </Empty>
    );
  return (
    <Stack gap="xs" p="md">
      <Text c="dimmed">{raw ? "Exactly as it was sent." : "As it was sent, in Base64: it is not UTF-8."}</Text>
      <CodeBlock text={text} />
    </Stack>
  );
}

/** What an event holds: in its view, as JSON, or as it was sent. */
export function Contents({ event }: { event: Tracked }) {
  const [{ show }, change] = useFilters({ show: "view" });
  return (
    <Panel
      flush
      title="Payload"
      actions={
        <Switcher
          label="Show as"
          views={{ view: "View", json: "JSON", raw: "Raw" }}
          value={show}
          onChange={(show) => change({ show })}
        />
      }
    >
      {show === "raw" ? (
        <Raw event={event} />
      ) : show === "json" ? (
        <Stack p="md">
          <JsonView of={event.data ?? null} />
        </Stack>
      ) : (
        <Payload event={event} />
      )}
    </Panel>
  );
}
