import { ActionIcon, Autocomplete, Select, Stack, Text } from "@mantine/core";
import { X } from "lucide-react";
import { isNumber, isRecord, stringifyJson, typedValue } from "@/api";
import type { Field } from "./definitions";
import { ExactText } from "./ExactText";
import { AddButton } from "./ExpressionInput";
import classes from "./editing.module.css";

type Values = Record<string, unknown>;

interface Props {
  /** As `getStream` and `listTables` give them. */
  fields: readonly Field[];
  /** For `stringifyJson`. Empty inputs are left out, and keys that are no field are kept. */
  value: Values;
  onChange: (value: Values) => void;
  /** Fields that cannot be changed, such as a row's key. */
  locked?: readonly string[];
}

function textOf(value: unknown) {
  if (value === undefined || value === null) return "";
  return typeof value === "object" && !isNumber(value) ? stringifyJson(value) : String(value);
}

const examples: Record<string, string> = { time: "2026-03-04 10:00", duration: "5m" };

interface InputProps {
  field: Field;
  label: string;
  value: unknown;
  onChange: (value: unknown) => void;
  readOnly?: boolean;
}

function ValueInput({ field, label, value, onChange, readOnly }: InputProps) {
  if (field.type === "object") {
    return (
      <fieldset>
        <legend>{label}</legend>
        <EventForm
          fields={field.fields ?? []}
          value={isRecord(value) ? value : {}}
          onChange={(next) => onChange(Object.keys(next).length > 0 ? next : undefined)}
        />
      </fieldset>
    );
  }
  if (field.type === "list") {
    const items: unknown[] = Array.isArray(value) ? value : [];
    return (
      <fieldset>
        <legend>{label}</legend>
        <Stack gap={8}>
          {items.map((item, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: an item is known only by its place.
            <div key={index} className={classes.item}>
              <div className={classes.form}>
                <ValueInput
                  field={field.items ?? { type: "string" }}
                  label={`${label} ${index + 1}`}
                  value={item}
                  onChange={(next) => onChange(items.with(index, next ?? null))}
                />
              </div>
              <ActionIcon
                aria-label={`Remove ${label} ${index + 1}`}
                onClick={() => onChange(items.toSpliced(index, 1))}
              >
                <X size={14} />
              </ActionIcon>
            </div>
          ))}
          <AddButton onClick={() => onChange([...items, null])}>Add to {label}</AddButton>
        </Stack>
      </fieldset>
    );
  }
  const props = {
    size: "xs",
    readOnly,
    variant: readOnly ? "filled" : undefined,
    "aria-label": label,
    label: (
      <>
        {label}
        <Text span inherit c="dimmed" fw={400} ml={6} aria-hidden>
          {field.type}
          {field.optional && ", optional"}
        </Text>
      </>
    ),
    placeholder: field.default ?? field.format ?? examples[field.type],
  };
  const text = textOf(value);
  if (field.type === "bool") {
    return (
      <Select
        {...props}
        clearable
        data={["true", "false"]}
        value={text || null}
        onChange={(next) => onChange(next ? next === "true" : undefined)}
      />
    );
  }
  const change = (next: string) => onChange(next === "" ? undefined : typedValue(field.type, next));
  if (field.values) return <Autocomplete {...props} data={[...new Set(field.values)]} value={text} onChange={change} />;
  return <ExactText {...props} value={text} onChange={(event) => change(event.currentTarget.value)} />;
}

/** Inputs for an event's or a row's fields, each labelled with the field's name. Numbers keep every digit. */
export function EventForm({ fields, value, onChange, locked }: Props) {
  return (
    <div className={classes.form}>
      {fields.map((field) => {
        const { name = "" } = field;
        const { [name]: _, ...others } = value;
        return (
          <ValueInput
            key={name}
            field={field}
            label={name}
            readOnly={locked?.includes(name)}
            value={Object.hasOwn(value, name) ? value[name] : undefined}
            onChange={(next) => onChange(next === undefined ? others : { ...value, [name]: next })}
          />
        );
      })}
    </div>
  );
}
