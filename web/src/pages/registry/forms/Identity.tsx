import { Select, TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import { errorAt, type Sheet, TextField, useDefinitions } from "@/editing";
import { prefixOf } from "../kinds";
import { Grid, Section, third, twoThirds, whole } from "./layout";

interface Props {
  draft: Sheet;
  /** Keeps the drafts that refer to a new definition in step with its name. */
  onRename?: (name: string) => void;
}

/** The name of a new definition, and its namespace. */
export function NameFields({ draft, onRename, label = "Name" }: Props & { label?: string }) {
  const { all, names, find } = useDefinitions();
  const full = draft.text(["name"]);
  const isPrefixed = draft.kind !== "test" && draft.kind !== "namespace";
  const prefix = isPrefixed ? prefixOf(full) : "";
  const own = prefix ? full.slice(prefix.length + 1) : full;
  const prefixes = [
    prefix,
    ...names("namespace"),
    ...all.filter((d) => d.kind !== "test").map((d) => prefixOf(d.name)),
  ];
  const rename = (prefix: string | null, own: string) => {
    const name = prefix && !own.includes(":") ? `${prefix}:${own}` : own;
    draft.set(["name"], name);
    onRename?.(name);
  };
  return (
    <>
      {isPrefixed && (
        <Select
          label={label === "Name" ? "Namespace" : `Namespace of the ${draft.kind}`}
          placeholder="None"
          style={third}
          clearable
          data={[...new Set(prefixes)].filter(Boolean).sort()}
          value={prefix || null}
          onChange={(value) => rename(value, own)}
        />
      )}
      <TextInput
        label={label}
        style={isPrefixed ? twoThirds : whole}
        autoComplete="off"
        autoFocus={own === ""}
        placeholder={draft.kind === "test" ? "What it shows" : "Letters, digits and _. It never changes."}
        value={own}
        error={find(draft.kind, full) ? `Another ${draft.kind} has this name` : errorAt(draft, ["name"])}
        onChange={(event) => rename(prefix, event.currentTarget.value)}
      />
    </>
  );
}

/** What every kind has. */
export function Identity({ draft, onRename, children }: Props & { children?: ReactNode }) {
  const isUnsaved = draft.isNew && !draft.live;
  return (
    <Section title="General">
      <Grid>
        {isUnsaved && <NameFields draft={draft} onRename={onRename} />}
        <TextField
          draft={draft}
          path={["label"]}
          label="Label"
          placeholder="The name that people see"
          style={twoThirds}
        />
        <TextField draft={draft} path={["shortLabel"]} label="Short label" style={third} />
        <TextField draft={draft} path={["description"]} label="Description" multiline style={whole} />
        {children}
      </Grid>
    </Section>
  );
}
