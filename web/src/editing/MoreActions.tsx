import { ActionIcon, Menu } from "@mantine/core";
import { Copy, Ellipsis, Trash2 } from "lucide-react";
import { useState } from "react";
import { paths } from "@/ui";
import { DeleteDefinition } from "./DeleteDefinition";
import { SaveAs } from "./SaveAs";
import type { Draft } from "./useDraft";

/** The menu that copies or deletes a live definition. */
export function MoreActions({ draft }: { draft: Draft }) {
  const [dialog, setDialog] = useState<"copy" | "delete">();
  const close = () => setDialog(undefined);
  if (draft.readOnly || !draft.live) return null;
  return (
    <>
      <Menu position="bottom-end">
        <Menu.Target>
          <ActionIcon aria-label="More actions" variant="default" size={30}>
            <Ellipsis size={15} />
          </ActionIcon>
        </Menu.Target>
        <Menu.Dropdown>
          <Menu.Item leftSection={<Copy size={14} />} onClick={() => setDialog("copy")}>
            Save as…
          </Menu.Item>
          <Menu.Item leftSection={<Trash2 size={14} />} c="var(--bad)" onClick={() => setDialog("delete")}>
            Delete…
          </Menu.Item>
        </Menu.Dropdown>
      </Menu>
      <SaveAs draft={draft} opened={dialog === "copy"} onClose={close} />
      <DeleteDefinition
        definition={draft.live}
        opened={dialog === "delete"}
        onClose={close}
        leaveTo={paths.definitions(draft.kind)}
        onDeleted={draft.clear}
      />
    </>
  );
}
