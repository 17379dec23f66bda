import { Button, Checkbox, Group, Modal, Stack, TextInput } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { useNavigate } from "react-router";
import { call, queryClient } from "@/api";
import { paths } from "@/ui";
import { Refusal } from "./ChangeParts";
import { announce } from "./outcome";
import type { Draft } from "./useDraft";
import { write } from "./write";

/** A dialog that checks the draft in under another name, and opens the copy. The original stays as it is live. */
export function SaveAs({ draft, opened, onClose }: { draft: Draft; opened: boolean; onClose: () => void }) {
  const navigate = useNavigate();
  const [typed, setName] = useState("");
  const [comment, setComment] = useState("");
  const [shadow, setShadow] = useState(false);
  const { kind } = draft;
  const name = typed.trim();
  const save = useMutation({
    mutationFn: async () => {
      const source = write(draft.source, (w) => {
        w.set(["name"], name);
        if (shadow) w.set(["shadow"], true);
        // With these, the copy would pass for the original.
        for (const key of ["label", "shortLabel", "type", "subtype"]) w.remove([key]);
      });
      const why = comment.trim() || `A copy of ${draft.name}`;
      // Only the server has the rows of a table's file.
      const change =
        kind === "table" && !draft.dirty
          ? await call("copyDefinition", { path: { kind, name: draft.name }, body: { name, comment: why } })
          : await call("createChange", { body: { comment: why, edits: [{ kind, name, source, base: 0 }] } });
      await announce(change);
      return change;
    },
    onSuccess: (change) => {
      onClose();
      if (draft.sheets.length === 1) draft.clear();
      void queryClient.invalidateQueries();
      void navigate(change.state === "applied" ? paths.definition(kind, name) : `/changes/${change.id}`);
    },
  });
  return (
    <Modal opened={opened} onClose={onClose} onExitTransitionEnd={save.reset} title={`Save ${draft.name} as`} centered>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          save.mutate();
        }}
      >
        <Stack>
          <TextInput
            label="New name"
            data-autofocus
            autoComplete="off"
            value={typed}
            onChange={(event) => setName(event.currentTarget.value)}
          />
          <TextInput
            label="Comment"
            placeholder={`A copy of ${draft.name}`}
            autoComplete="off"
            value={comment}
            onChange={(event) => setComment(event.currentTarget.value)}
          />
          {kind === "strategy" && (
            <Checkbox
              label="As a shadow"
              description="It only records what it would emit."
              checked={shadow}
              onChange={(event) => setShadow(event.currentTarget.checked)}
            />
          )}
          <Refusal error={save.error} />
          <Group justify="flex-end" gap="xs">
            <Button variant="default" onClick={onClose}>
              Cancel
            </Button>
            <Button type="submit" disabled={!name} loading={save.isPending}>
              Save
            </Button>
          </Group>
        </Stack>
      </form>
    </Modal>
  );
}
