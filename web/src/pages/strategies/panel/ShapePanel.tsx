import { ActionIcon, CloseButton, Stack, Title, Tooltip } from "@mantine/core";
import { Move, Trash2 } from "lucide-react";
import { useEffect, useRef } from "react";
import { type Draft, describe, type Mistake, TextField } from "@/editing";
import { Notice } from "@/ui";
import { looks } from "../canvas/describe";
import type { Shape } from "../canvas/model";
import { ShapeIcon } from "../canvas/ShapeView";
import type { Visit } from "../canvas/trace";
import { Visits } from "../Visits";
import { EmitForm, SourceForm } from "./EndForms";
import { type FormProps, fieldsAt } from "./form";
import classes from "./Panel.module.css";
import { FilterForm, JoinForm, LetForm, LookupForm, PatternForm, SplitForm } from "./StepForms";
import { WindowForm } from "./WindowForm";

const forms = {
  source: SourceForm,
  filter: FilterForm,
  let: LetForm,
  lookup: LookupForm,
  window: WindowForm,
  split: SplitForm,
  join: JoinForm,
  pattern: PatternForm,
  emit: EmitForm,
  unknown: () => <Notice tone="warn">{looks.unknown.does}.</Notice>,
};

interface Props {
  draft: Draft;
  shape: Shape;
  mistakes: Mistake[];
  visits?: Visit[];
  /** The shape was just added, so the keyboard goes to its first input. */
  isFresh: boolean;
  onClose: () => void;
  onMove: () => void;
  onRemove: () => void;
  addVariables: () => void;
}

export function ShapePanel({
  draft,
  shape,
  mistakes,
  visits,
  isFresh,
  onClose,
  onMove,
  onRemove,
  addVariables,
}: Props) {
  const Form = forms[shape.kind];
  const { name } = looks[shape.kind];
  const isStep = shape.path[0] === "steps";
  const at: FormProps["at"] = (...key) => ({ draft, path: [...shape.path, ...key], size: "xs" });
  // The others are shown by their inputs.
  const homeless = mistakes.filter(({ path, onKey }) => path.length <= shape.path.length + Number(onKey));
  const body = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!isFresh) return;
    const frame = requestAnimationFrame(() =>
      body.current?.querySelector<HTMLElement>("input:not([type=radio]), input:checked, [contenteditable]")?.focus(),
    );
    return () => cancelAnimationFrame(frame);
  }, [isFresh]);
  return (
    <section id="shape-panel" aria-label={`${name} settings`} className={classes.side}>
      <div className={classes.head}>
        <ShapeIcon kind={shape.kind} />
        <Title order={2} mr="auto" ml={6}>
          {name}
        </Title>
        {isStep && !draft.readOnly && (
          <>
            <Tooltip label="Move">
              <ActionIcon aria-label="Move the shape" onClick={onMove}>
                <Move size={15} />
              </ActionIcon>
            </Tooltip>
            <Tooltip label={shape.branches.length > 0 ? "Delete, with its paths" : "Delete"}>
              <ActionIcon aria-label="Delete the shape" onClick={onRemove}>
                <Trash2 size={15} />
              </ActionIcon>
            </Tooltip>
          </>
        )}
        <CloseButton aria-label="Close the settings" onClick={onClose} />
      </div>
      <Stack ref={body} gap="sm" className={classes.body}>
        <Form {...{ draft, shape, at, addVariables }} fields={fieldsAt(draft, shape.id, "before")} />
        {isStep && shape.kind !== "unknown" && (
          <TextField {...at("label")} label="Label" placeholder="What the shape is called" />
        )}
        {[...new Set(homeless.map(describe))].map((message) => (
          <Notice key={message} tone="bad">
            {message}
          </Notice>
        ))}
        {visits && (
          <Stack gap={8} className={classes.rows}>
            <Title order={3}>In this run</Title>
            <Visits of={visits} />
          </Stack>
        )}
      </Stack>
    </section>
  );
}
