import { Button, Grid, Stack, Text, TextInput } from "@mantine/core";
import { Check, Pencil } from "lucide-react";
import { useEffect, useState } from "react";
import { useNavigate, useParams } from "react-router";
import { notifyFailure, useAction, useApi, useCan, useToken } from "@/api";
import { type Change, EditDiff, Effects, isOpen, reopen, useDefinitions, Warming } from "@/editing";
import { Confirm, Facts, Notice, Page, Panel, Query, StatusBadge, Time } from "@/ui";

const refreshMs = 1000;
/** A project's first change may hold hundreds of definitions. */
const editsAtOnce = 20;

function Actions({ change, id }: { change: Change; id: string }) {
  const [can, me, navigate] = [useCan(), useToken(), useNavigate()];
  const { find, query } = useDefinitions();
  const approve = useAction("approveChange", { inline: true, done: `Change ${id} is approved` });
  const reject = useAction("rejectChange", { inline: true, done: `Change ${id} is rejected` });
  const cancel = useAction("cancelChange", { inline: true, done: `Change ${id} is cancelled` });
  const [asking, setAsking] = useState<string>();
  const [comment, setComment] = useState("");
  const path = { id };
  const dialog = (name: string) => ({ opened: asking === name, onClose: () => setAsking(undefined) });
  const editAgain = () => {
    try {
      void navigate(reopen(change, me.name, find));
    } catch (error) {
      notifyFailure(error as Error);
    }
  };
  return (
    <>
      {change.allowed.includes("cancel") && (
        <Button variant="default" size="xs" onClick={() => setAsking("cancel")}>
          Cancel change
        </Button>
      )}
      {change.allowed.includes("reject") && (
        <Button variant="default" size="xs" onClick={() => setAsking("reject")}>
          Reject
        </Button>
      )}
      {change.allowed.includes("approve") && (
        <Button size="xs" leftSection={<Check size={14} />} onClick={() => setAsking("approve")}>
          Approve
        </Button>
      )}
      {!isOpen(change) &&
        change.state !== "applied" &&
        can("createChange") &&
        query.data &&
        change.edits.some(({ after }) => after) && (
          <Button variant="default" size="xs" leftSection={<Pencil size={14} />} onClick={editAgain}>
            Edit again
          </Button>
        )}
      <Confirm
        {...dialog("approve")}
        title={`Approve change ${id}?`}
        verb="Approve"
        onConfirm={() => approve.mutateAsync({ path, body: { digest: change.digest } })}
      >
        It goes live exactly as this page shows it, with you as its approver.
      </Confirm>
      <Confirm
        {...dialog("reject")}
        title={`Reject change ${id}?`}
        verb="Reject"
        danger
        disabled={!comment.trim()}
        onConfirm={() => reject.mutateAsync({ path, body: { comment: comment.trim() } })}
      >
        <TextInput
          label="Reason"
          description={`${change.author} sees it, and can edit the change again.`}
          autoComplete="off"
          value={comment}
          onChange={(event) => setComment(event.currentTarget.value)}
        />
      </Confirm>
      <Confirm
        {...dialog("cancel")}
        title={`Cancel change ${id}?`}
        verb="Withdraw it"
        danger
        onConfirm={() => cancel.mutateAsync({ path })}
      >
        The live definitions stay as they are. Its edits are kept, and can be taken up again.
      </Confirm>
    </>
  );
}

function whatItWaitsFor({ allowed }: Change) {
  if (allowed.includes("cancel")) return "Somebody else must approve this change before it goes live.";
  if (allowed.includes("reject") && !allowed.includes("approve")) {
    return "You cannot approve this change. That takes a token that is older than it, and an admin's if a topic changes. Nobody can once its author's token is revoked.";
  }
  return "This change goes live once it is approved. Read the differences and effects first.";
}

function Details({ change }: { change: Change }) {
  const [limit, setLimit] = useState(editsAtOnce);
  const { state, author, approver, edits } = change;
  return (
    <>
      {state === "waiting" && <Notice>{whatItWaitsFor(change)}</Notice>}
      {change.error && (
        <Notice tone="bad">
          {state === "rejected" && `${change.endedBy} rejected it: `}
          {change.error}
        </Notice>
      )}
      {state === "warming" && (
        <Panel>
          <Warming change={change} />
        </Panel>
      )}
      <Grid>
        <Grid.Col span={8}>
          <Stack>
            {edits.slice(0, limit).map((edit) => (
              <EditDiff
                key={`${edit.kind} ${edit.name}`}
                edit={edit}
                linked={state === "applied" || edit.action !== "add"}
              />
            ))}
            {edits.length > limit && (
              <Button variant="default" size="xs" onClick={() => setLimit(Infinity)}>
                Show the other {edits.length - limit}
              </Button>
            )}
          </Stack>
        </Grid.Col>
        <Grid.Col span={4}>
          <Stack>
            <Panel title="Details">
              <Facts
                of={{
                  Author: author,
                  "Time (UTC)": <Time value={change.time} />,
                  "Approved by": approver,
                  [state === "rejected" ? "Rejected by" : "Cancelled by"]: change.endedBy,
                  Definitions: edits.length,
                  Digest: change.digest && (
                    <Text inherit truncate className="mono" title={change.digest}>
                      {change.digest}
                    </Text>
                  ),
                }}
              />
            </Panel>
            <Panel title="Effects">
              <Effects change={change} />
            </Panel>
          </Stack>
        </Grid.Col>
      </Grid>
    </>
  );
}

export function ChangePage() {
  const { id = "" } = useParams();
  const [following, setFollowing] = useState(false);
  const query = useApi("getChange", { path: { id } }, { refetchInterval: following && refreshMs });
  const change = query.data;
  useEffect(() => setFollowing(!!change && isOpen(change)), [change]);
  return (
    <Page
      title={`Change ${id}`}
      crumbs={[{ label: "Changes", to: "/changes" }]}
      badges={change && <StatusBadge status={change.state} />}
      description={change?.comment}
      actions={change && <Actions change={change} id={id} />}
    >
      <Query of={query}>{(change) => <Details key={id} change={change} />}</Query>
    </Page>
  );
}
