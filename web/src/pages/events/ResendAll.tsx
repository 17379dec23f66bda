import { Button, Stack, Text } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { Redo2 } from "lucide-react";
import { useState } from "react";
import { call, type Schemas, useAction } from "@/api";
import { Confirm, countOf, formatCount, Loading, Notice } from "@/ui";
import type { Filter } from "./Filters";

function outcomeOf({ accepted, duplicate, rejected, error, unreadable }: Schemas["Resent"]) {
  const others = { duplicate, "rejected again": rejected, "in error": error, "still unreadable": unreadable };
  const counts = Object.entries(others).flatMap(([word, count]) => (count > 0 ? `${formatCount(count)} ${word}` : []));
  return `Sent again: ${[`${formatCount(accepted)} accepted`, ...counts].join(", ")}.`;
}

/** Sends again every unresolved event that matches, after saying how many that is. */
export function ResendAll({ filter }: { filter: Filter }) {
  const [opened, setOpened] = useState(false);
  const trial = useMutation({ mutationFn: () => call("resendEvents", { query: { ...filter, dryRun: true } }) });
  const resend = useAction("resendEvents", { done: outcomeOf, inline: true });
  const { matched = 0, unreadable = 0 } = trial.data ?? {};
  return (
    <>
      <Button
        size="xs"
        leftSection={<Redo2 size={14} />}
        onClick={() => {
          trial.mutate();
          setOpened(true);
        }}
      >
        Resend all
      </Button>
      <Confirm
        opened={opened}
        onClose={() => setOpened(false)}
        title="Resend all that match?"
        verb={trial.data ? `Resend ${countOf(matched - unreadable, "event")}` : "Resend"}
        disabled={matched === unreadable}
        onConfirm={() => resend.mutateAsync({ query: filter })}
      >
        {trial.isPending && <Loading />}
        {trial.error && <Notice tone="bad">{trial.error.message}</Notice>}
        {trial.data && (
          <Stack gap="sm">
            <Text>
              The filter finds {countOf(matched, "unresolved event")}. Each is read again as it was sent, under today's
              definitions and tables, so mend the cause first.
            </Text>
            {unreadable > 0 && (
              <Notice>{countOf(unreadable, "event")} still cannot be read, and will be left for you to correct.</Notice>
            )}
          </Stack>
        )}
      </Confirm>
    </>
  );
}
