import { ActionIcon, Tooltip } from "@mantine/core";
import type { LucideIcon } from "lucide-react";

/** One of the sidebar's small buttons. */
export function Tool({ label, icon: Icon, onClick }: { label: string; icon: LucideIcon; onClick: () => void }) {
  return (
    <Tooltip label={label}>
      <ActionIcon aria-label={label} onClick={onClick} c="dimmed">
        <Icon size={16} />
      </ActionIcon>
    </Tooltip>
  );
}
