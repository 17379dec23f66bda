import { Stack, Text, TextInput } from "@mantine/core";
import { useState } from "react";
import { useNavigate } from "react-router";
import { call, queryClient } from "@/api";
import { Confirm, Notice } from "@/ui";
import type { Definition } from "./definitions";
import { announce } from "./outcome";
import { Usages } from "./Usages";

interface Props {
  definition: Definition;
  opened: boolean;
  onClose: () => void;
  /** Where to go once it is gone. */
  leaveTo: string;
  onDeleted?: () => void;
}

/** A dialog that asks before it deletes, and refuses while the definition is in use. */
export function DeleteDefinition({
  definition: { kind, name, version, usages },
  opened,
  onClose,
  leaveTo,
  onDeleted,
}: Props) {
  const navigate = useNavigate();
  const [comment, setComment] = useState("");
  const remove = async () => {
    const edit = { kind: kind as Exclude<typeof kind, "connection">, name, delete: true, base: version };
    const change = await call("createChange", { body: { comment: comment.trim() || `Delete ${name}`, edits: [edit] } });
    if (change.state !== "failed") {
      onDeleted?.();
      await navigate(change.state === "applied" ? leaveTo : `/changes/${change.id}`);
    }
    await announce(change);
    void queryClient.invalidateQueries({ refetchType: "none" });
  };
  return (
    <Confirm
      {...{ opened, onClose }}
      title={`Delete ${name}?`}
      verb="Delete"
      danger
      disabled={usages.length > 0}
      onConfirm={remove}
    >
      {usages.length > 0 ? (
        <Stack gap="sm">
          <Notice tone="bad">
            This {kind} is in use, so it cannot be deleted. First change or delete what uses it.
          </Notice>
          <Usages of={usages} />
        </Stack>
      ) : (
        <Stack gap="sm">
          <Text>Nothing uses this {kind}. Its history is kept.</Text>
          <TextInput
            label="Comment"
            placeholder={`Delete ${name}`}
            autoComplete="off"
            value={comment}
            onChange={(event) => setComment(event.currentTarget.value)}
          />
        </Stack>
      )}
    </Confirm>
  );
}
