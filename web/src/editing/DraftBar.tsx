import { ActionIcon, Button, Tooltip } from "@mantine/core";
import { useHotkeys } from "@mantine/hooks";
import { CircleAlert, Pencil, Redo2, Undo2 } from "lucide-react";
import { Notice, Tag } from "@/ui";
import type { Draft } from "./useDraft";

/** Undo, redo and discard, with their keys. */
export function UndoButtons({ draft }: { draft: Draft }) {
  useHotkeys([
    ["mod+Z", draft.undo],
    ["mod+shift+Z", draft.redo],
  ]);
  if (draft.readOnly) return null;
  return (
    <>
      <ActionIcon.Group>
        <Tooltip label="Undo">
          <ActionIcon aria-label="Undo" variant="default" size={30} disabled={!draft.canUndo} onClick={draft.undo}>
            <Undo2 size={15} />
          </ActionIcon>
        </Tooltip>
        <Tooltip label="Redo">
          <ActionIcon aria-label="Redo" variant="default" size={30} disabled={!draft.canRedo} onClick={draft.redo}>
            <Redo2 size={15} />
          </ActionIcon>
        </Tooltip>
      </ActionIcon.Group>
      {draft.dirty && (
        <Button variant="default" size="xs" onClick={draft.discard}>
          Discard
        </Button>
      )}
    </>
  );
}

/** Says that somebody has checked in another version since the draft began. */
export function StaleNotice({ draft: { live, base, kind } }: { draft: Draft }) {
  if (!live || base === live.version) return null;
  return (
    <Notice tone="warn">
      {live.author} has changed this {kind} since your draft began. The check-in will offer to merge the two.
    </Notice>
  );
}

/** The draft's version, whether it has edits, and how many mistakes. */
export function DraftBadges({ draft }: { draft: Draft }) {
  const count = draft.allMistakes.length;
  return (
    <>
      {draft.base > 0 && <Tag>Version {draft.base}</Tag>}
      {draft.dirty && (
        <Tag tone="warn" icon={Pencil}>
          Draft
        </Tag>
      )}
      {draft.dirty && count > 0 && (
        <Tag tone="bad" icon={CircleAlert}>
          {count} {count === 1 ? "mistake" : "mistakes"}
        </Tag>
      )}
    </>
  );
}
