import { Button, Group, NativeSelect, Select, Stack, Text, TextInput } from "@mantine/core";
import { Clock, Play } from "lucide-react";
import { useState } from "react";
import { useApi } from "@/api";
import { EventForm } from "@/editing";
import { formatTime, Query } from "@/ui";
import classes from "./Run.module.css";
import { maxSteps, type Run } from "./useRun";

type Values = Record<string, unknown>;

/** The form of one of the events that a strategy reads. An id or a time that is left empty is filled in. */
export function Sender({ run, events }: { run: Run; events: string[] }) {
  const streams = useApi("listStreams");
  const [picked, pick] = useState("");
  const [typed, setTyped] = useState<Record<string, Values>>({});
  return (
    <Query of={streams}>
      {(all) => {
        const known = all.events.filter(({ name }) => events.includes(name));
        const event = known.find(({ name }) => name === picked) ?? known[0];
        if (!event) return <Text c="dimmed">Choose the events that the source reads, and send one from here.</Text>;
        const values = typed[event.name] ?? {};
        const filled: Record<string, string> = {};
        if (event.id) filled[event.id] = String(run.steps.filter((step) => "send" in step).length + 1);
        if (event.time && !event.fields.find(({ name }) => name === event.time)?.format) {
          filled[event.time] = new Date(run.now).toISOString().replace(".000", "");
        }
        return (
          <form
            aria-label="Event to send"
            onSubmit={(submit) => {
              submit.preventDefault();
              const given: Values = { ...filled, ...values };
              const data = Object.fromEntries(
                event.fields.filter(({ name = "" }) => name in given).map(({ name = "" }) => [name, given[name]]),
              );
              run.add({ send: event.name, data }, !event.time || !(event.time in values));
            }}
          >
            <Stack gap={10}>
              {known.length > 1 && (
                <Select
                  size="xs"
                  aria-label="Event"
                  allowDeselect={false}
                  data={known.map(({ name }) => name)}
                  value={event.name}
                  onChange={(name) => pick(name ?? "")}
                />
              )}
              <div className={classes.fields}>
                <EventForm
                  fields={event.fields.map((field) => ({
                    ...field,
                    default: filled[field.name ?? ""] ?? field.default,
                  }))}
                  value={values}
                  onChange={(next) => setTyped({ ...typed, [event.name]: next })}
                />
              </div>
              <Button type="submit" size="xs" leftSection={<Play size={13} />} disabled={run.steps.length >= maxSteps}>
                Send event
              </Button>
            </Stack>
          </form>
        );
      }}
    </Query>
  );
}

const units: Record<string, number> = { seconds: 1000, minutes: 60_000, hours: 3_600_000, days: 86_400_000 };

export function SimulatedClock({ run }: { run: Run }) {
  const [count, setCount] = useState("1");
  const [unit, setUnit] = useState("hours");
  const isCount = /^[1-9]\d{0,4}$/.test(count);
  return (
    <form
      aria-label="Simulated time"
      className={classes.clock}
      onSubmit={(submit) => {
        submit.preventDefault();
        run.add({ advance: count + unit.charAt(0), ms: Number(count) * (units[unit] ?? 0) }, true);
      }}
    >
      <Group gap={6} c="dimmed" fz="xs">
        <Clock size={13} aria-hidden /> Simulated time
        <Text span size="xs" c="var(--text)" ml="auto" className="figures">
          {formatTime(run.now)} UTC
        </Text>
      </Group>
      <Group gap={6} wrap="nowrap">
        <TextInput
          size="xs"
          w={64}
          aria-label="Advance by"
          inputMode="numeric"
          error={!isCount}
          value={count}
          onChange={(event) => setCount(event.currentTarget.value)}
        />
        <NativeSelect
          size="xs"
          flex={1}
          aria-label="Unit"
          data={Object.keys(units)}
          value={unit}
          onChange={(event) => setUnit(event.currentTarget.value)}
        />
        <Button type="submit" size="xs" variant="default" disabled={!isCount || run.steps.length >= maxSteps}>
          Advance
        </Button>
      </Group>
    </form>
  );
}
