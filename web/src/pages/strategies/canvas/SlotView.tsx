import { Menu, Text } from "@mantine/core";
import { ArrowDownToLine, Plus } from "lucide-react";
import { startsWith } from "@/editing";
import { formatCompact, formatCount } from "@/ui";
import classes from "./Canvas.module.css";
import { countOf, looks, titleOf } from "./describe";
import type { Slot, Where } from "./layout";
import { type Shape, stepKinds } from "./model";
import { ShapeIcon } from "./ShapeView";
import { useScene } from "./scene";

/** Whether a shape would be somewhere else in a slot, and not inside itself. */
function takes(slot: Slot, { from, to }: Where, moving: Shape) {
  return !startsWith(slot.list, moving.path) && from.id !== moving.id && to?.id !== moving.id;
}

/** The middle of a connector: its count, and its button. */
export function SlotView({ slot, where }: { slot: Slot; where: Where }) {
  const { counts, editing } = useScene();
  const { from, to, starts } = where;
  const count = to ? counts?.get(to.id)?.in : counts?.get(from.id)?.[starts ? "in" : "out"];
  const place = starts ? `at the start of ${starts}` : `after ${titleOf(from)}`;
  return (
    <>
      {editing?.moving && takes(slot, where, editing.moving) && (
        <button
          type="button"
          className={`nopan ${classes.plus}`}
          data-target
          aria-label={`Move it ${place}`}
          onClick={() => editing.moveTo(slot)}
        >
          <ArrowDownToLine size={13} aria-hidden />
        </button>
      )}
      {editing && !editing.moving && (
        <Menu position="right" offset={10} width={300} returnFocus={false}>
          <Menu.Target>
            <button type="button" className={`nopan ${classes.plus}`} aria-label={`Add a shape ${place}`}>
              <Plus size={13} strokeWidth={2.25} aria-hidden />
            </button>
          </Menu.Target>
          <Menu.Dropdown>
            {stepKinds.map((kind) => (
              <Menu.Item key={kind} leftSection={<ShapeIcon kind={kind} />} onClick={() => editing.add(slot, kind)}>
                <Text fw={500}>{looks[kind].name}</Text>
                <Text size="xs" c="dimmed">
                  {looks[kind].does}
                </Text>
              </Menu.Item>
            ))}
          </Menu.Dropdown>
        </Menu>
      )}
      {count !== undefined && (
        <span
          className={classes.count}
          data-alone={!editing || undefined}
          title={`${countOf(count, "row")} so far, ${place}`}
        >
          {count < 100_000 ? formatCount(count) : formatCompact(count)}
        </span>
      )}
    </>
  );
}
