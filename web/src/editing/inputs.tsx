// Inputs that are bound to a path of a draft, and show the server's mistakes at that path.
import {
  Checkbox,
  type ComboboxData,
  type MantineSize,
  MultiSelect,
  Select,
  TagsInput,
  Text,
  Textarea,
  TextInput,
} from "@mantine/core";
import { type CSSProperties, type ReactNode, useState } from "react";
import { type Field, flatten } from "./definitions";
import { ExactText } from "./ExactText";
import classes from "./editing.module.css";
import { describe } from "./useCheck";
import type { Sheet } from "./useDraft";
import type { Writer, Written } from "./write";
import type { Path } from "./yaml";

export interface Bound {
  draft: Sheet;
  path: Path;
  label: string;
  /** Only screen readers get the label, as in a table. */
  hideLabel?: boolean;
  description?: ReactNode;
  placeholder?: string;
  /** Emptying it leaves the key, as a step's first key must. Otherwise the key is removed. */
  keep?: boolean;
  /** Emptying it also removes the maps that it leaves empty. */
  prune?: boolean;
  /** More writes in the same step, such as defaults that follow from a choice. */
  also?: (writer: Writer, value: Written) => void;
  size?: MantineSize;
  style?: CSSProperties;
}

export function errorAt(draft: Sheet, path: Path) {
  const [first] = draft.mistakesAt(path).filter((mistake) => !mistake.onKey || mistake.path.length > path.length);
  return first && describe(first);
}

export function store({ draft, path, keep, prune, also }: Bound, value: Written) {
  const isEmpty = value === "" || (Array.isArray(value) && value.length === 0);
  draft.edit((w) => {
    if (isEmpty && !keep) w.remove(path, { prune });
    else w.set(path, value);
    also?.(w, value);
  }, path.join("."));
}

function common({ draft, path, label, hideLabel, description, placeholder, size, style }: Bound) {
  return {
    ...(hideLabel ? { "aria-label": label } : { label }),
    description,
    placeholder,
    size,
    style,
    readOnly: draft.readOnly,
    error: errorAt(draft, path),
    inputWrapperOrder: ["label", "input", "error", "description"] as ("label" | "input" | "error" | "description")[],
  };
}

/** Any scalar, numbers and durations too: it is written as it is typed. */
export function TextField({ mono, multiline, ...bound }: Bound & { mono?: boolean; multiline?: boolean }) {
  const props = {
    ...common(bound),
    classNames: { input: `${mono ? "mono" : ""} ${multiline ? classes.growing : ""}` },
    value: bound.draft.text(bound.path),
    onChange: (event: { currentTarget: { value: string } }) => store(bound, event.currentTarget.value),
  };
  return multiline ? <Textarea rows={1} {...props} /> : <ExactText {...props} />;
}

type Option = string | { value: string; label: string };

interface Choice extends Bound {
  options: readonly Option[];
  /** Several may be chosen. One is written as a scalar, unless `list`. */
  multiple?: boolean;
  list?: boolean;
  /** What no key means. Choosing it removes the key. */
  fallback?: string;
  /** Dimmed, after an option. */
  detail?: (value: string) => ReactNode;
}

/** A choice. What is written stays on offer, even if it is not among the options. */
export function SelectField({ options, multiple, list, fallback, detail, ...bound }: Choice) {
  const chosen = bound.draft.texts(bound.path).filter(Boolean);
  const all = [...chosen, ...options].map((option) =>
    typeof option === "string" ? { value: option, label: option } : option,
  );
  const data: ComboboxData = all.filter(({ value }, i) => all.findLastIndex((other) => other.value === value) === i);
  const props = {
    ...common(bound),
    data,
    searchable: !fallback,
    // A form renders at every key, and may hold hundreds of options.
    comboboxProps: { keepMounted: false },
    selectFirstOptionOnChange: true,
    nothingFoundMessage: "Nothing to choose",
    renderOption:
      detail &&
      (({ option }: { option: { value: string; label?: string } }) => (
        <>
          {option.label ?? option.value}
          <Text span size="xs" c="dimmed" ml="auto" pl="sm" aria-hidden>
            {detail(option.value)}
          </Text>
        </>
      )),
  };
  if (multiple) {
    return (
      <MultiSelect
        {...props}
        placeholder={chosen.length > 0 ? undefined : bound.placeholder}
        hidePickedOptions
        value={chosen}
        onChange={(values) => store(bound, values.length === 1 && !list ? (values[0] as string) : values)}
      />
    );
  }
  return (
    <Select
      {...props}
      allowDeselect={false}
      clearable={!fallback && !bound.keep}
      value={chosen[0] ?? fallback ?? null}
      onChange={(value) => store(bound, value === null || value === fallback ? "" : value)}
    />
  );
}

/** A choice among fields, with those inside objects unless `shallow`. */
export function FieldPicker({
  fields,
  shallow,
  ...rest
}: Omit<Choice, "options"> & { fields: readonly Field[]; shallow?: boolean }) {
  const all = flatten(fields).filter(({ name }) => name && !(shallow && name.includes(".")));
  return (
    <SelectField
      options={all.map(({ name }) => name)}
      detail={(value) => all.find(({ name }) => name === value)?.type}
      {...rest}
    />
  );
}

/** A list of scalars, each ended by Enter. */
export function ListField({ repeats, ...bound }: Bound & { repeats?: boolean }) {
  const values = bound.draft.texts(bound.path);
  return (
    <TagsInput
      {...common(bound)}
      placeholder={values.length > 0 ? undefined : bound.placeholder}
      splitChars={[]}
      allowDuplicates={repeats}
      isDuplicate={(value, all) => !repeats && all.includes(value)}
      value={values}
      onChange={(next) => store(bound, next)}
    />
  );
}

/** True, or else no key. */
export function FlagField(bound: Bound) {
  const { draft, path, label, hideLabel, description, style } = bound;
  return (
    <Checkbox
      {...(hideLabel ? { "aria-label": label } : { label })}
      size="xs"
      style={style}
      description={description}
      error={errorAt(draft, path)}
      disabled={draft.readOnly}
      checked={draft.flag(path)}
      onChange={(event) => store(bound, event.currentTarget.checked || "")}
    />
  );
}

/** The last key of the path. A name that is taken is not written, and is undone on leaving. */
export function KeyField({ draft, path, label, placeholder, size, style }: Bound) {
  const key = String(path.at(-1));
  const [taken, setTaken] = useState<string>();
  const [onEntry, setOnEntry] = useState(key);
  const mistake = draft.mistakesAt(path).find((m) => m.onKey && m.path.length === path.length);
  return (
    <TextInput
      aria-label={label}
      autoComplete="off"
      autoFocus={key === ""}
      {...{ placeholder, size, style }}
      readOnly={draft.readOnly}
      value={taken ?? key}
      error={taken === undefined ? key !== "" && mistake && describe(mistake) : "This name is taken"}
      onFocus={() => setOnEntry(key)}
      onChange={({ currentTarget: { value } }) => {
        const isTaken = value !== key && draft.keys(path.slice(0, -1)).includes(value);
        setTaken(isTaken ? value : undefined);
        if (!isTaken) draft.rename(path, value);
      }}
      onBlur={() => {
        if (taken !== undefined) draft.rename(path, onEntry);
        setTaken(undefined);
      }}
    />
  );
}
