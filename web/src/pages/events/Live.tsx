import { Button, Text } from "@mantine/core";
import { Pause, Play, Radio } from "lucide-react";
import { useEffect, useState } from "react";
import { countOf, Empty, Failure, formatCount, formatRate, Loading, Notice, StatusBadge } from "@/ui";
import classes from "./events.module.css";
import type { Filter } from "./Filters";
import { Rows } from "./Rows";
import { eventOf, type Snapshot, Tail } from "./tail";

/** Rows are painted this often, in milliseconds, however fast they come. */
const paintEvery = 200;

function useTail(filter: Filter, attempt: number) {
  const [snapshot, setSnapshot] = useState<Snapshot>();
  const key = JSON.stringify([filter, attempt]);
  useEffect(() => {
    const ending = new AbortController();
    const tail = new Tail((JSON.parse(key) as [Filter])[0], ending.signal);
    const timer = setInterval(() => setSnapshot(tail.snapshot()), paintEvery);
    return () => {
      ending.abort();
      clearInterval(timer);
    };
  }, [key]);
  return snapshot;
}

export function Live({ filter }: { filter: Filter }) {
  const [attempt, setAttempt] = useState(0);
  const [paused, setPaused] = useState<Snapshot>();
  const [resumes, setResumes] = useState(0);
  const now = useTail(filter, attempt);
  if (now?.error) return <Failure error={now.error} retry={() => setAttempt(attempt + 1)} />;
  if (!now || now.state === "connecting") return <Loading />;
  const { lines, dropped } = paused ?? now;
  const pause = () => setPaused((already) => already ?? now);
  function resume() {
    setPaused(undefined);
    setResumes(resumes + 1);
  }
  return (
    <>
      <div className={classes.bar}>
        {now.state === "reconnecting" ? (
          <StatusBadge status="retrying">Reconnecting</StatusBadge>
        ) : (
          <StatusBadge status={paused ? "paused" : "live"} />
        )}
        <Text size="xs" c="dimmed" mr="auto" className="figures">
          {formatRate(now.rate)} · {countOf(now.received, "new event")}
          {paused && ` · ${formatCount(now.received - paused.received)} since the pause`}
          {dropped && ` · Only the newest ${formatCount(lines.length)} are listed: Search finds the rest`}
        </Text>
        <Button
          size="xs"
          variant={paused ? "filled" : "default"}
          leftSection={paused ? <Play size={13} /> : <Pause size={13} />}
          onClick={paused ? resume : pause}
        >
          {paused ? "Resume" : "Pause"}
        </Button>
      </div>
      {now.skips > 0 && (
        <Notice tone="warn">
          This page fell behind and skipped to the present ({countOf(now.skips, "time")}), so some events are neither
          listed nor counted here. They are all stored: narrow the filter, or use Search.
        </Notice>
      )}
      {lines.length > 0 ? (
        <Rows
          key={resumes}
          count={lines.length}
          eventAt={(index) => {
            const line = lines[lines.length - 1 - index];
            return line && eventOf(line);
          }}
          onRead={pause}
        />
      ) : (
        <Empty icon={Radio} tone="accent" title="Waiting for events">
          Those that match appear here as they are stored.
        </Empty>
      )}
    </>
  );
}
