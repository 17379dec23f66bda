import { useEffect, useRef } from "react";
import { Link } from "react-router";
import { notify, queryClient, useApi } from "@/api";
import { Notice } from "@/ui";
import { Warming } from "./ChangeParts";
import type { Change } from "./definitions";

export const isOpen = (change: Change) => change.state === "waiting" || change.state === "warming";

/** Says what became of a change that was just made, once the page has the definitions that follow from it. */
export async function announce(change: Change) {
  await queryClient.invalidateQueries({ queryKey: ["listDefinitions"] });
  if (change.state === "failed") throw new Error(`Change ${change.id} failed: ${change.error}`);
  const words: Record<string, string> = { waiting: "is waiting for approval", warming: "is warming up" };
  notify(`Change ${change.id} ${words[change.state] ?? "is live"}`);
}

const recent = 20;

/** The changes to a definition that wait for approval or are warming, with their progress, or the last if it failed. */
export function PendingChanges({ kind, name }: { kind: string; name: string }) {
  const mine = (changes: Change[] = []) =>
    changes.filter(({ edits }) => edits.some((e) => e.kind === kind && e.name === name));
  const busy = useRef(false);
  const query = useApi("listChanges", { query: { limit: recent } }, { refetchInterval: busy.current ? 1000 : 10_000 });
  const changes = mine(query.data?.changes).filter(
    (change, i) => isOpen(change) || (i === 0 && change.state === "failed"),
  );
  const open = changes.filter(isOpen).length;
  busy.current = open > 0;
  useEffect(
    () => (open > 0 ? () => void queryClient.invalidateQueries({ queryKey: ["listDefinitions"] }) : undefined),
    [open],
  );
  return changes.map((change) => (
    <Notice
      key={change.id}
      tone={change.state === "failed" ? "bad" : "info"}
      action={<Link to={`/changes/${change.id}`}>View change {change.id}</Link>}
    >
      {change.state === "warming" && <Warming change={change} />}
      {change.state === "waiting" && `A change by ${change.author} is waiting for approval: ${change.comment}`}
      {change.state === "failed" && `A change by ${change.author} failed: ${change.error}`}
    </Notice>
  ));
}
