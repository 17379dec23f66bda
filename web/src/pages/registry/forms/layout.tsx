import { ActionIcon, Group, Stack, Text } from "@mantine/core";
import { ArrowDown, ArrowUp, X } from "lucide-react";
import type { ReactNode } from "react";
import type { Path, Sheet } from "@/editing";
import { Panel } from "@/ui";
import classes from "./forms.module.css";

export function Section({ title, about, children }: { title: string; about?: string; children: ReactNode }) {
  return (
    <Panel
      title={title}
      toolbar={
        about && (
          <Text c="dimmed" size="xs" ml={4} mt={2}>
            {about}
          </Text>
        )
      }
    >
      <Stack gap={14}>{children}</Stack>
    </Panel>
  );
}

/** Six columns. A child takes its share with `style={half}` and the like. */
export const Grid = ({ children }: { children: ReactNode }) => <div className={classes.grid}>{children}</div>;

export const [third, half, twoThirds, whole] = [2, 3, 4, 6].map((columns) => ({ gridColumn: `span ${columns}` }));

interface ItemProps {
  draft: Sheet;
  /** The item's own, in a list or a map. */
  path: Path;
  index: number;
  count: number;
  /** Such as "check 2". */
  name: string;
  onRemove?: () => void;
}

/** Moves an item up or down, or removes it. */
export function ItemButtons({ draft, path, index, count, name, onRemove }: ItemProps) {
  if (draft.readOnly) return <span />;
  const move = (by: number, word: string, icon: ReactNode) => (
    <ActionIcon
      size={26}
      c="dimmed"
      aria-label={`Move ${name} ${word}`}
      style={{ visibility: index + by < 0 || index + by >= count ? "hidden" : undefined }}
      onClick={() => draft.move(path.slice(0, -1), index, index + by)}
    >
      {icon}
    </ActionIcon>
  );
  return (
    <Group gap={0} wrap="nowrap" h={30}>
      {move(-1, "up", <ArrowUp size={13} />)}
      {move(1, "down", <ArrowDown size={13} />)}
      <ActionIcon
        size={26}
        c="dimmed"
        aria-label={`Remove ${name}`}
        onClick={onRemove ?? (() => draft.remove(path, { prune: true }))}
      >
        <X size={14} />
      </ActionIcon>
    </Group>
  );
}
