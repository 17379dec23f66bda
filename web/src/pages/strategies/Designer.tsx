import { Button, Stack } from "@mantine/core";
import { useHotkeys } from "@mantine/hooks";
import { useState } from "react";
import type { Schemas } from "@/api";
import { type Draft, describe, type Written } from "@/editing";
import { Notice } from "@/ui";
import { Canvas } from "./canvas/Canvas";
import { titleOf } from "./canvas/describe";
import type { Slot } from "./canvas/layout";
import { type Model, type Shape, type StepKind, shapeAt } from "./canvas/model";
import type { Trace } from "./canvas/trace";
import { ShapePanel } from "./panel/ShapePanel";
import classes from "./strategies.module.css";

const blanks: Record<StepKind, Written> = {
  filter: { filter: "" },
  let: { let: { "": "" } },
  lookup: { lookup: "", key: "" },
  window: { window: "sliding", size: "1h" },
  split: { split: { Path1: [], Path2: [] } },
  join: { join: { primary: [], secondary: [] } },
  pattern: { pattern: [{ when: "" }, { when: "" }], within: "1h" },
};

/** The live counts by shape. They come in the order of the model's shapes, and hold only for the live steps. */
function countsOf(model: Model, draft: Draft, live: Schemas["Strategy"] | undefined) {
  const shapes = model.shapes.slice(1);
  if (draft.source !== draft.live?.source || live?.steps.length !== shapes.length) return undefined;
  return new Map(live.steps.map((step, index) => [shapes[index]?.id ?? "", step]));
}

/** The id of a shape once it has left its place for a slot, which its leaving may have shifted. */
function idAfterMove({ path }: Shape, { list, index }: Slot) {
  const [depth, to] = [path.length - 1, [...list, index]];
  const isBehind = path.slice(0, -1).every((part, i) => part === to[i]) && Number(to[depth]) > Number(path[depth]);
  return (isBehind ? to.with(depth, Number(to[depth]) - 1) : to).join(".");
}

function focusShape(id: string) {
  requestAnimationFrame(() => document.querySelector<HTMLElement>(`[data-shape="${CSS.escape(id)}"]`)?.focus());
}

interface Props {
  draft: Draft;
  model: Model;
  live?: Schemas["Strategy"];
  trace?: Trace;
  selected: string;
  onSelect: (id: string) => void;
}

/** The canvas of a draft, with the settings of its chosen shape. */
export function Designer({ draft, model, live, trace, selected, onSelect }: Props) {
  const [fresh, setFresh] = useState(draft.isNew ? "source" : "");
  const [isMoving, setMoving] = useState(false);
  const shape = model.shapes.find(({ id }) => id === selected);
  const moving = isMoving ? shape : undefined;
  const mistakes = Map.groupBy(draft.dirty ? draft.mistakes : [], ({ path }) => shapeAt(model, path).id);
  const elsewhere = draft.allMistakes.filter(({ kind, name }) => kind !== "strategy" || name !== draft.name);
  useHotkeys([["Escape", () => setMoving(false), { preventDefault: false }]]);

  function select(id: string, toEdit = false) {
    setMoving(false);
    setFresh(toEdit ? id : "");
    onSelect(id);
  }
  function add({ list, index }: Slot, kind: StepKind) {
    draft.insert(list, blanks[kind], index);
    select([...list, index].join("."), true);
  }
  function remove(gone: Shape) {
    draft.remove(gone.path, { prune: gone.path.length === 2 });
    select("");
    focusShape(model.shapes[model.shapes.indexOf(gone) - 1]?.id ?? "source");
  }
  function moveTo(slot: Slot) {
    if (!moving) return;
    draft.carry(moving.path, slot.list, slot.index);
    select(idAfterMove(moving, slot));
    focusShape(idAfterMove(moving, slot));
  }
  return (
    <>
      <Canvas
        {...{ model, trace, selected }}
        onSelect={(id) => select(id, id === selected)}
        counts={trace ? undefined : countsOf(model, draft, live)}
        mistakes={new Map([...mistakes].map(([id, found]) => [id, found.map(describe)]))}
        editing={draft.readOnly ? undefined : { add, remove, moving, moveTo }}
      >
        <Stack gap={8} className={classes.hint} fz="xs">
          {moving && (
            <Notice>
              Choose a connector for {titleOf(moving)}.{" "}
              <Button variant="default" size="compact-xs" onClick={() => setMoving(false)}>
                Cancel
              </Button>
            </Notice>
          )}
          {draft.dirty && elsewhere[0] && (
            <Notice tone="bad">
              In the {elsewhere[0].kind} {elsewhere[0].name}: {describe(elsewhere[0])}
            </Notice>
          )}
        </Stack>
      </Canvas>
      {shape && (
        <ShapePanel
          key={`${shape.id} ${shape.kind}`}
          {...{ draft, shape }}
          mistakes={mistakes.get(shape.id) ?? []}
          visits={trace?.get(shape.id)}
          isFresh={fresh === shape.id}
          onClose={() => {
            select("");
            focusShape(shape.id);
          }}
          onMove={() => {
            setMoving(true);
            focusShape(shape.id);
          }}
          onRemove={() => remove(shape)}
          addVariables={() => add({ list: shape.path.slice(0, -1), index: Number(shape.path.at(-1)) }, "let")}
        />
      )}
    </>
  );
}
