import { Button, Divider, Group, Stack, Text } from "@mantine/core";
import { SendHorizontal } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { type Answer, LosslessNumber, stringifyJson, urlOf, useAction, useApi, useCan } from "@/api";
import { EventForm, type Field } from "@/editing";
import { CodeBlock, KindName, Notice, Panel, paths, Query, StatusBadge } from "@/ui";
import { curl } from "./curl";
import classes from "./registry.module.css";

const envelopeFields = ["source", "externalId", "referenceKey", "referenceValue"].map((name) => ({
  name,
  type: "string",
  optional: true,
}));

const samples: Record<string, unknown> = {
  string: "text",
  int: 1,
  decimal: new LosslessNumber("10.50"),
  float: 0.5,
  bool: true,
  duration: "5m",
  list: [],
};

function sampleOf(fields: readonly Field[], now: string): Record<string, unknown> {
  const of = ({ type, values, format, fields = [] }: Field) =>
    values?.[0] ?? (type === "object" ? sampleOf(fields, now) : type === "time" ? (format ?? now) : samples[type]);
  return Object.fromEntries(fields.filter((field) => !field.optional).map((field) => [field.name, of(field)]));
}

function Result({ answer: { results, emitted = [], incomplete = [] } }: { answer: Answer<"sendEvents"> }) {
  return results.map(({ eventId, status, messages = [] }) => (
    <Stack key={eventId} gap={8} py={4}>
      <Group gap={8}>
        <StatusBadge status={status} />
        <Link to={paths.event(eventId)}>Event {eventId}</Link>
      </Group>
      {messages.map((message) => (
        <Text key={message}>{message}</Text>
      ))}
      {emitted.map((event) => (
        <KindName key={event.eventId} kind="event">
          It caused <Link to={paths.event(event.eventId)}>{event.event ?? event.eventType}</Link>
        </KindName>
      ))}
      {incomplete.length > 0 && <Text c="dimmed">Not yet finished: {incomplete.join(", ")}</Text>}
    </Stack>
  ));
}

/** A form that sends one live event, and the command that sends the same. */
export function Send({ name, dirty }: { name: string; dirty: boolean }) {
  const query = useApi("getStream", { path: { event: name } });
  const maySend = useCan()("sendEvents");
  const send = useAction("sendEvents", { inline: true });
  const [data, setData] = useState<Record<string, unknown>>({});
  const [envelope, setEnvelope] = useState<Record<string, unknown>>({});
  const [sent, setSent] = useState<Answer<"sendEvents">[]>([]);
  const [now] = useState(() => new Date().toISOString().replace(/\.\d+/, ""));
  return (
    <Query of={query}>
      {({ type, subtype, fields }) => {
        const bodyOf = (data: unknown) => ({ eventType: type, eventSubtype: subtype, ...envelope, data });
        const isBlank = Object.keys(data).length === 0 && fields.length > 0;
        return (
          <div className={maySend ? classes.halves : undefined}>
            {maySend && (
              <Panel title="Send a live event">
                <form
                  onSubmit={(event) => {
                    event.preventDefault();
                    const input = { query: { wait: true, channel: "console" }, body: stringifyJson(bodyOf(data)) };
                    send.mutate(input, { onSuccess: (answer) => setSent((before) => [answer, ...before]) });
                  }}
                >
                  <Stack>
                    {dirty && <Notice>This sends to the live version, without the edits in your draft.</Notice>}
                    {fields.length > 0 ? (
                      <EventForm fields={fields} value={data} onChange={setData} />
                    ) : (
                      <Text c="dimmed">This event has no data.</Text>
                    )}
                    <Divider label="Envelope" labelPosition="left" />
                    <EventForm fields={envelopeFields} value={envelope} onChange={setEnvelope} />
                    {send.error && <Notice tone="bad">{send.error.message}</Notice>}
                    <Group justify="space-between">
                      <Text c="dimmed" size="xs">
                        It is stored, and every strategy and agent that listens gets it.
                      </Text>
                      <Button
                        type="submit"
                        size="xs"
                        leftSection={<SendHorizontal size={14} />}
                        loading={send.isPending}
                      >
                        Send event
                      </Button>
                    </Group>
                  </Stack>
                </form>
              </Panel>
            )}
            <Stack>
              {sent.length > 0 && (
                <Panel title={`Sent (${sent.length})`}>
                  <Stack role="log" aria-label="Sent events" gap={8} mah={280} style={{ overflow: "auto" }}>
                    {sent.map((answer) => (
                      <Result key={answer.results[0]?.eventId} answer={answer} />
                    ))}
                  </Stack>
                </Panel>
              )}
              <Panel title="From a terminal">
                <Stack gap={8}>
                  <CodeBlock
                    text={curl(location.origin + urlOf("sendEvents"), bodyOf(isBlank ? sampleOf(fields, now) : data))}
                  />
                  <Text c="dimmed" size="xs">
                    Set EDDY_TOKEN to a token that may send. {isBlank && "The values are examples."}
                  </Text>
                </Stack>
              </Panel>
            </Stack>
          </div>
        );
      }}
    </Query>
  );
}
