import { ActionIcon, Input, Radio, Stack, Text } from "@mantine/core";
import { ChevronRight, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { type Bound, type Draft, errorAt, type Field, type Path } from "@/editing";
import type { Shape } from "../canvas/model";
import classes from "./Panel.module.css";

/** What every shape's form is given. */
export interface FormProps {
  draft: Draft;
  shape: Shape;
  /** Those of the row that reaches it. */
  fields: readonly Field[];
  /** Binds an input to a key of the shape. */
  at: (...key: Path) => Pick<Bound, "draft" | "path" | "size">;
}

/** The fields of the row before or after a shape, as far as the server could work them out. */
export function fieldsAt({ outline }: Draft, id: string, side: "before" | "after"): readonly Field[] {
  return outline?.steps?.find(({ path }) => path === id)?.[side] ?? [];
}

interface ChoicesProps {
  label: string;
  value: string;
  /** Labels, by value. */
  options: Record<string, string>;
  onChange: (value: string) => void;
  readOnly: boolean;
  description?: string;
}

export function Choices({ label, options, description, readOnly, ...group }: ChoicesProps) {
  return (
    <Radio.Group size="xs" {...{ label, readOnly }} {...group}>
      <div className={classes.choices}>
        {Object.entries(options).map(([value, text]) => (
          <Radio key={value} value={value} label={text} size="xs" />
        ))}
      </div>
      {description && <Input.Description mt={6}>{description}</Input.Description>}
    </Radio.Group>
  );
}

/** Settings that few strategies need. They start folded, unless one of `keys` is set. */
export function More({ shape, keys, children }: { shape: Shape; keys: string[]; children: ReactNode }) {
  const [open] = useState(keys.some((key) => key in shape.keys));
  return (
    <details open={open} className={classes.more}>
      <summary>
        <ChevronRight size={14} aria-hidden /> More settings
      </summary>
      <Stack gap="sm" mt="sm">
        {children}
      </Stack>
    </details>
  );
}

/** A titled list of entries, with the mistakes that belong to none of them. */
export function Entries({ draft, path, label, children }: Bound & { children: ReactNode }) {
  const isOwn = draft.mistakesAt(path).every((mistake) => mistake.path.length === path.length);
  const error = isOwn && errorAt(draft, path);
  return (
    <Input.Wrapper label={label} labelElement="div" size="xs" role="group" aria-label={label}>
      <Stack gap={8}>{children}</Stack>
      {error && (
        <Text size="xs" c="var(--bad)" mt={5}>
          {error}
        </Text>
      )}
    </Input.Wrapper>
  );
}

export function Remove({ draft, label, onClick }: { draft: Draft; label: string; onClick: () => void }) {
  if (draft.readOnly) return null;
  return (
    <ActionIcon aria-label={label} size={30} onClick={onClick}>
      <X size={14} />
    </ActionIcon>
  );
}
