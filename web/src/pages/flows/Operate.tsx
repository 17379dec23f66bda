import { Button, Group, Stack, Text, TextInput } from "@mantine/core";
import { FastForward, Pause, Play, RotateCcw } from "lucide-react";
import { useState } from "react";
import { type Schemas, useAction, useCan } from "@/api";
import { Confirm, countOf, formatTime } from "@/ui";

/** Stop, continue, restart and advance, for the roles that may. */
export function Operate({ strategy: { name, state, keys, counts, timing } }: { strategy: Schemas["Strategy"] }) {
  const can = useCan();
  const [asking, setAsking] = useState<"restart" | "advance">();
  const [to, setTo] = useState("");
  const stop = useAction("stopStrategy", { done: `${name} is stopped. Its events wait for it.` });
  const resume = useAction("continueStrategy", { done: `${name} continues from where it stopped.` });
  const restart = useAction("restartStrategy", { done: `${name} has restarted, empty.`, inline: true });
  const advance = useAction("advanceStrategy", { done: `${name} has advanced.`, inline: true });
  if (!can("stopStrategy")) return null;
  const path = { name };
  const close = () => setAsking(undefined);
  const [toggle, verb, Icon] = state === "stopped" ? [resume, "Continue", Play] : [stop, "Stop", Pause];
  return (
    <Group gap={6}>
      <Button
        size="xs"
        variant={state === "stopped" ? "filled" : "default"}
        leftSection={<Icon size={13} />}
        loading={toggle.isPending}
        onClick={() => toggle.mutate({ path })}
      >
        {verb}
      </Button>
      <Button size="xs" variant="default" leftSection={<RotateCcw size={13} />} onClick={() => setAsking("restart")}>
        Restart
      </Button>
      {timing.ordered && state === "running" && (
        <Button
          size="xs"
          variant="default"
          leftSection={<FastForward size={13} />}
          onClick={() => {
            setTo(timing.next ?? "");
            setAsking("advance");
          }}
        >
          Advance
        </Button>
      )}
      <Confirm
        opened={asking === "restart"}
        onClose={close}
        title={`Restart ${name}?`}
        verb="Restart"
        danger
        onConfirm={() => restart.mutateAsync({ path })}
      >
        <Text>
          This empties its windows and patterns, for {countOf(keys, "key")}, and it runs on from the next event.
          {counts.lag > 0 && ` It will never take the ${countOf(counts.lag, "event")} waiting for it.`} This cannot be
          undone.
        </Text>
      </Confirm>
      <Confirm
        opened={asking === "advance"}
        onClose={close}
        title={`Advance ${name}`}
        verb="Advance"
        disabled={!to.trim()}
        onConfirm={() => advance.mutateAsync({ path, body: { to } })}
      >
        <Stack gap="sm">
          <Text>
            This says that no more events up to a time will come, to this strategy and to those that it reads. Windows
            that end by then close, and an older event that still comes is late.
          </Text>
          <TextInput
            label="Up to (UTC)"
            description={timing.next && `The first thing that waits is due at ${formatTime(timing.next)}.`}
            placeholder="2026-03-04 18:00"
            value={to}
            onChange={({ currentTarget }) => setTo(currentTarget.value)}
          />
        </Stack>
      </Confirm>
    </Group>
  );
}
