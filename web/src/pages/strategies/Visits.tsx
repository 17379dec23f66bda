import { Group, Stack, Text } from "@mantine/core";
import { Fragment } from "react";
import { formatTime, Value } from "@/ui";
import { capital, countOf } from "./canvas/describe";
import { Outcome } from "./canvas/ShapeView";
import type { Visit } from "./canvas/trace";
import classes from "./strategies.module.css";

/** A row's fields, one to a line. */
export function Row({ of }: { of: Record<string, unknown> }) {
  return (
    <dl className={classes.row}>
      {Object.entries(of).map(([name, value]) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd>
            <Value of={value} />
          </dd>
        </Fragment>
      ))}
    </dl>
  );
}

/** A row's fields, in a run of text. */
export function RowInLine({ of }: { of: Record<string, unknown> }) {
  return (
    <span className={classes.inLine}>
      {Object.entries(of).map(([name, value]) => (
        <span key={name}>
          <span>{name}</span> <Value of={value} />{" "}
        </span>
      ))}
    </span>
  );
}

export function extentOf({ window, total }: Visit) {
  const span = window?.start && window.end && `from ${formatTime(window.start)} to ${formatTime(window.end)}`;
  return [total && countOf(total, "row"), span].filter(Boolean).join(" ");
}

const maxVisits = 20;

/** What one shape did with each row that came to it. */
export function Visits({ of }: { of: readonly Visit[] }) {
  return (
    <Stack gap="md">
      {of.slice(0, maxVisits).map((visit, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a visit is known only by its place.
        <Stack key={index} gap={8}>
          <Group gap={8} wrap="nowrap" align="baseline">
            <Outcome of={visit.outcome} />
            {visit.late && visit.outcome !== "late" && <Outcome of="late" />}
            <Text size="xs" c="dimmed" className={classes.wraps}>
              {visit.expression ? visit.message : capital(visit.message ?? extentOf(visit))}
            </Text>
          </Group>
          {visit.row && <Row of={visit.row} />}
        </Stack>
      ))}
      {of.length > maxVisits && (
        <Text size="xs" c="dimmed">
          And {countOf(of.length - maxVisits, "more row")}.
        </Text>
      )}
    </Stack>
  );
}
