import { Group, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { type Definition, type Reader, readCached } from "@/editing";
import { type Column, Count, KindIcon, paths, Tag, Time } from "@/ui";
import { actions, kindOfStep } from "./forms/steps";
import { type Listed, prefixOf } from "./kinds";

const dimmed = (text: ReactNode) => (
  <Text span inherit c="dimmed">
    {text}
  </Text>
);

const maxNamed = 2;

function links(kind: string, names: string[]) {
  return (
    <Group gap="0 10px">
      {names.slice(0, maxNamed).map((name) => (
        <Link key={name} to={paths.definition(kind, name)}>
          {name}
        </Link>
      ))}
      {names.length > maxNamed && dimmed(`and ${names.length - maxNamed} more`)}
    </Group>
  );
}

const column = (
  header: string,
  cell: (yaml: Reader, d: Definition) => ReactNode,
  width?: number,
): Column<Definition> => ({
  header,
  width,
  cell: (d) => cell(readCached(d.source ?? ""), d),
});

export const nameColumn: Column<Definition> = {
  header: "Name",
  cell: ({ kind, name, label }) => (
    <Group gap={10} wrap="nowrap" py={2}>
      <KindIcon kind={kind} size={14} tile />
      <div>
        <Text component="div" inherit fw={500}>
          {kind === "connection" ? name : <Link to={paths.definition(kind, name)}>{name}</Link>}
        </Text>
        <Text size="xs" c="dimmed">
          {label}
        </Text>
      </div>
    </Group>
  ),
};

const usedBy: Column<Definition> = {
  header: "Used by",
  width: 90,
  cell: ({ usages }) => <Count value={new Set(usages.map(({ kind, name }) => `${kind} ${name}`)).size} />,
};

export const changedColumn: Column<Definition> = {
  header: "Last change",
  width: 190,
  cell: ({ version, author, time, readOnly }) =>
    readOnly || !time
      ? dimmed("On the server's disk")
      : dimmed(
          <>
            v{version} · {author} · <Time value={time} ago />
          </>,
        ),
};

const fieldNames = column("Fields", (yaml) => (
  <Text inherit c="dimmed" lineClamp={1}>
    {yaml.keys(["fields"]).join(", ")}
  </Text>
));

/** What a kind's list shows between the name and the last change. */
export function columnsOf(kind: Listed, all: readonly Definition[]): Column<Definition>[] {
  switch (kind) {
    case "event":
      return [
        column("Type and subtype", (yaml, { name }) => (
          <Group gap={6}>
            <span className="mono">
              {[yaml.text(["type"]) || name, yaml.text(["subtype"])].filter(Boolean).join(" / ")}
            </span>
            {yaml.text(["classification"]) === "bundle" && <Tag tone="agent">Bundle</Tag>}
          </Group>
        )),
        column("Payload", (yaml) => {
          const count = yaml.keys(["fields"]).length;
          return yaml.text(["payload"])
            ? links("payload", yaml.texts(["payload"]))
            : dimmed(count ? `${count} own ${count === 1 ? "field" : "fields"}` : "No data");
        }),
        usedBy,
      ];
    case "payload":
      return [column("Extends", (yaml) => links("payload", yaml.texts(["extends"]))), fieldNames, usedBy];
    case "table":
      return [column("Key", (yaml) => yaml.texts(["key"]).join(", ")), fieldNames, usedBy];
    case "agent":
      return [
        column("Triggers", (yaml) => links("event", yaml.texts(["trigger"]))),
        column("Actions", (yaml) => (
          <Group gap={4}>
            {yaml.get(["bundle"]) && <Tag tone="agent">Bundle</Tag>}
            {[...new Set(yaml.list(["do"]).map((_, i) => kindOfStep(yaml, ["do", i])))].map(
              (step) => step && <Tag key={step}>{actions[step].title}</Tag>,
            )}
          </Group>
        )),
      ];
    case "namespace":
      return [
        column("Description", (_, { description }) => dimmed(description)),
        {
          header: "Definitions",
          width: 110,
          cell: ({ name }) => <Count value={all.filter((d) => prefixOf(d.name) === name).length} />,
        },
      ];
    case "topic":
      return [
        column("Kafka topic", (yaml) => <span className="mono">{yaml.text(["topic"])}</span>),
        column("Connection", (yaml) => yaml.text(["connection"])),
        column("Format", (yaml, { source }) => source && (yaml.text(["format"]) || "envelope")),
        usedBy,
      ];
    case "connection":
      return [
        column("Type", (_, { type }) => <Tag>{type}</Tag>),
        column("Used by", (_, { usages }) => (
          <Group gap="0 10px">
            {[...Map.groupBy(usages, (u) => u.kind)].map(([kind, users]) => (
              <div key={kind}>{links(kind, [...new Set(users.map((u) => u.name))])}</div>
            ))}
          </Group>
        )),
      ];
    case "test":
      return [
        column("Sends", (yaml) =>
          links("event", [...new Set(yaml.list(["steps"]).flatMap((_, i) => yaml.texts(["steps", i, "send"])))]),
        ),
        column("Steps", (yaml) => yaml.list(["steps"]).length, 80),
      ];
  }
}
