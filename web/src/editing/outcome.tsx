import { useEffect, useState } from "react";
import { Link } from "react-router";
import { notify, queryClient, useApi } from "@/api";
import { Notice } from "@/ui";
import { Warming } from "./ChangeParts";
import { type Change, type ChangeSummary, useOpenChanges } from "./definitions";

export const isOpen = (change: Change) => change.state === "waiting" || change.state === "warming";

/** Says what became of a change that was just made, once the page has the definitions that follow from it. */
export async function announce(change: Change) {
  await queryClient.invalidateQueries({ queryKey: ["listDefinitions"] });
  if (change.state === "failed") throw new Error(`Change ${change.id} failed: ${change.error}`);
  const words: Record<string, string> = { waiting: "is waiting for approval", warming: "is warming up" };
  notify(`Change ${change.id} ${words[change.state] ?? "is live"}`);
}

const followMs = 1000;

/** Follows a change to its end, and then stays only if it did not go live. */
function Following({ id }: { id: string }) {
  const [ended, setEnded] = useState(false);
  const change = useApi("getChange", { path: { id } }, { refetchInterval: !ended && followMs }).data;
  const state = change?.state;
  useEffect(() => {
    if (!state || state === "waiting" || state === "warming") return;
    setEnded(true);
    void queryClient.invalidateQueries();
  }, [state]);
  if (!change || state === "applied" || state === "cancelled") return null;
  return (
    <Notice tone={isOpen(change) ? "info" : "bad"} action={<Link to={`/changes/${id}`}>View change {id}</Link>}>
      {state === "warming" && <Warming change={change} />}
      {state === "waiting" && `A change by ${change.author} is waiting for approval: ${change.comment}`}
      {state === "rejected" && `${change.endedBy} rejected a change by ${change.author}: ${change.error}`}
      {state === "failed" && `A change by ${change.author} failed: ${change.error}`}
    </Notice>
  );
}

/** The changes to a definition that wait for approval or are warming, with their progress. */
export function PendingChanges({ kind, name }: { kind: string; name: string }) {
  const [seen, setSeen] = useState<ChangeSummary[]>([]);
  const unseen = useOpenChanges().find(({ id }) => !seen.some((change) => change.id === id));
  if (unseen) setSeen([...seen, unseen]);
  return seen
    .filter(({ edits }) => edits.some((edit) => edit.kind === kind && edit.name === name))
    .map(({ id }) => <Following key={id} id={id} />);
}
