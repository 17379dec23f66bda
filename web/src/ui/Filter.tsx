import { type ComboboxItem, Select, TextInput, type TextInputProps } from "@mantine/core";
import { Search } from "lucide-react";
import { useState } from "react";

interface Props {
  label: string;
  placeholder: string;
  /** Empty means any. */
  value: string;
  onChange: (value: string) => void;
  w?: number;
}

/** A filter that is applied as it is typed. */
export function SearchFilter({
  label,
  placeholder = label,
  value,
  onChange,
  w = 280,
}: Omit<Props, "placeholder"> & Partial<Props>) {
  return (
    <TextInput
      aria-label={label}
      size="xs"
      leftSection={<Search size={14} />}
      onChange={(event) => onChange(event.currentTarget.value)}
      {...{ placeholder, value, w }}
    />
  );
}

const maxOptions = 200;

/** A filter that is one of some options. If it is `free`, whatever is typed is an option too. */
export function PickFilter({
  label,
  options,
  free,
  value,
  onChange,
  w = 170,
  placeholder,
}: Props & { options: readonly (string | ComboboxItem)[]; free?: boolean }) {
  const [typed, setTyped] = useState("");
  const known = options.map((option) => (typeof option === "string" ? { value: option, label: option } : option));
  const others = [value, free ? typed : ""].filter((text) => text && !known.some((option) => option.value === text));
  const data = new Map([...known, ...others.map((text) => ({ value: text, label: text }))].map((o) => [o.value, o]));
  return (
    <Select
      aria-label={label}
      placeholder={placeholder}
      size="xs"
      w={w}
      clearable
      searchable
      limit={maxOptions}
      nothingFoundMessage="Nothing matches"
      comboboxProps={{ width: Math.max(w, 240), position: "bottom-start", shadow: "md", keepMounted: false }}
      data={[...data.values()]}
      value={value || null}
      onSearchChange={setTyped}
      onChange={(picked) => onChange(picked ?? "")}
    />
  );
}

/** A filter that means nothing until it is whole, so it is applied at Enter, on leaving, or when it is emptied. */
export function TextFilter({
  label,
  value,
  onChange,
  w = 150,
  ...rest
}: Props & Pick<TextInputProps, "leftSection" | "title">) {
  const [draft, setDraft] = useState<string>();
  function apply(text = draft) {
    if (text !== undefined && text !== value) onChange(text.trim());
    setDraft(undefined);
  }
  return (
    <TextInput
      aria-label={label}
      size="xs"
      w={w}
      value={draft ?? value}
      onChange={({ currentTarget }) => (currentTarget.value ? setDraft(currentTarget.value) : apply(""))}
      onBlur={() => apply()}
      onKeyDown={({ key }) => key === "Enter" && apply()}
      {...rest}
    />
  );
}

/** The filters `from` and `to`, in any spelling that the server reads. */
export function TimeFilters({
  from,
  to,
  onChange,
}: {
  from: string;
  to: string;
  onChange: (change: { from?: string; to?: string }) => void;
}) {
  const title = "In UTC, such as 2026-03-04 or 2026-03-04 09:30";
  return (
    <>
      <TextFilter
        label="From"
        placeholder="From time"
        title={title}
        w={136}
        value={from}
        onChange={(from) => onChange({ from })}
      />
      <TextFilter
        label="Before"
        placeholder="Before time"
        title={title}
        w={136}
        value={to}
        onChange={(to) => onChange({ to })}
      />
    </>
  );
}
