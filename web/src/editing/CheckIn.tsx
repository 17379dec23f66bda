import { Button, Group, Modal, Stack, Text, TextInput, Title } from "@mantine/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { GitCommitHorizontal } from "lucide-react";
import { useEffect, useState } from "react";
import { call, Problem, queryClient } from "@/api";
import { Notice } from "@/ui";
import { Diff } from "@/ui/Diff";
import { Box, EditDiff, Effects, Mistakes, Refusal } from "./ChangeParts";
import { type Change, useDefinitions } from "./definitions";
import classes from "./editing.module.css";
import { merge } from "./merge";
import { announce } from "./outcome";
import type { Draft, Sheet } from "./useDraft";

interface Props {
  draft: Draft;
  /** After a change was made, which may still be waiting or warming: `<PendingChanges>` follows it. */
  onDone?: (change: Change) => void;
}

const isStale = (sheet: Sheet) => sheet.base !== (sheet.live?.version ?? 0);

function Conflict({ sheet }: { sheet: Sheet }) {
  const { live, name, original, source } = sheet;
  if (!live) {
    return (
      <Notice
        tone="warn"
        action={
          <Button size="xs" onClick={() => sheet.rebase(source)}>
            Create it again
          </Button>
        }
      >
        {name} was deleted while you were editing it.
      </Notice>
    );
  }
  const merged = merge(original, source, live.source ?? "");
  return (
    <Stack gap="sm">
      <Notice tone="warn">
        {live.author} changed {name} while you were editing it.{" "}
        {merged.clashed
          ? "Some of the same lines differ: a merge keeps yours there."
          : "Your edits and theirs are on different lines."}{" "}
        You will see the result before it is checked in.
      </Notice>
      <Box head={`Their change, to version ${live.version}`}>
        <Diff before={original} after={live.source ?? ""} />
      </Box>
      <Group gap="xs" justify="flex-end">
        <Button variant="default" onClick={() => sheet.rebase(source)}>
          Keep only mine
        </Button>
        <Button onClick={() => sheet.rebase(merged.text)}>Merge both</Button>
      </Group>
    </Stack>
  );
}

function Review({
  draft,
  onDone,
  close,
  comment,
  setComment,
}: Props & { close: () => void; comment: string; setComment: (text: string) => void }) {
  const { requireApproval } = useDefinitions();
  const changed = draft.sheets.filter((sheet) => sheet.isNew || sheet.source !== sheet.original);
  const edits = changed.map(({ kind, name, source, base }) => ({ kind, name, source, base }));
  const stale = changed.find(isStale);
  const unnamed = changed.find((sheet) => sheet.unnamed);
  const submit = useMutation({
    mutationFn: async () => {
      const change = await call("createChange", { body: { comment: comment.trim(), edits } });
      await announce(change);
      return change;
    },
    onSuccess: (change) => {
      close();
      setComment("");
      draft.clear();
      onDone?.(change);
      void queryClient.invalidateQueries();
    },
  });
  const plan = useQuery({
    queryKey: ["plan", edits],
    queryFn: ({ signal }) =>
      call("createChange", { query: { dryRun: true }, body: { comment: "A dry run", edits } }, { signal }),
    enabled: !stale && !unnamed && edits.length > 0 && !submit.isPending,
    gcTime: 0,
  });
  const error = submit.error ?? plan.error;
  const status = error instanceof Problem ? error.status : 0;
  const { reset } = submit;
  useEffect(() => {
    if (status === 409) void queryClient.invalidateQueries({ queryKey: ["listDefinitions"] });
  }, [status]);
  useEffect(() => {
    if (stale && status === 409) reset();
  }, [stale, status, reset]);

  if (stale && !submit.isPending) return <Conflict sheet={stale} />;
  if (unnamed) return <Notice tone="warn">Give the new {unnamed.kind} a name first.</Notice>;
  if (edits.length === 0) return <Text c="dimmed">The live version already has all of your edits.</Text>;
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        submit.mutate();
      }}
    >
      <Stack>
        <TextInput
          label="Comment"
          placeholder="What changes, and why"
          data-autofocus
          autoComplete="off"
          value={comment}
          onChange={(event) => setComment(event.currentTarget.value)}
        />
        {status === 422 && draft.allMistakes.length > 0 ? (
          <Mistakes of={draft.allMistakes} own={draft} />
        ) : (
          <Refusal error={error} />
        )}
        {plan.isLoading && (
          <Text c="dimmed" role="status" h={46}>
            Working out its effects…
          </Text>
        )}
        {plan.data && (
          <Stack gap={6}>
            <Title order={3}>Effects</Title>
            <Effects change={plan.data} />
          </Stack>
        )}
        {requireApproval && <Notice>It goes live once somebody else has approved it.</Notice>}
        {changed.map(({ kind, name, isNew, original, source }) => (
          <EditDiff
            key={`${kind} ${name}`}
            edit={{ kind, name, action: isNew ? "add" : "change", before: isNew ? "" : original, after: source }}
          />
        ))}
        <Group justify="flex-end" gap="xs" className={classes.footer}>
          <Button variant="default" onClick={close}>
            Keep editing
          </Button>
          <Button type="submit" disabled={!plan.data || !comment.trim()} loading={submit.isPending}>
            {requireApproval ? "Ask for approval" : "Check in"}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}

/** The button that checks a draft in, with its dialog. */
export function CheckIn({ draft, onDone }: Props) {
  const [opened, setOpened] = useState(false);
  const [comment, setComment] = useState("");
  if (draft.readOnly) return null;
  const close = () => setOpened(false);
  return (
    <>
      <Button
        size="xs"
        leftSection={<GitCommitHorizontal size={15} />}
        disabled={!draft.dirty && !draft.isNew}
        onClick={() => setOpened(true)}
      >
        Check in…
      </Button>
      <Modal
        opened={opened}
        onClose={close}
        title={`Check in ${draft.name}`}
        size={760}
        transitionProps={{ exitDuration: 0 }}
      >
        {opened && <Review {...{ draft, onDone, close, comment, setComment }} />}
      </Modal>
    </>
  );
}
