// What events and payloads both have: checks, enrichment and a view.
import { Group, Text } from "@mantine/core";
import type { CSSProperties, ReactNode } from "react";
import { Link } from "react-router";
import {
  AddButton,
  ExpressionInput,
  FieldPicker,
  KeyField,
  type Reader,
  SelectField,
  type Sheet,
  TextField,
} from "@/editing";
import { paths } from "@/ui";
import classes from "./forms.module.css";
import { ItemButtons, Section, third } from "./layout";
import type { Ancestor, Editing } from "./model";
import { StepList } from "./StepList";

function Inherited({ from, lines }: { from: Ancestor[]; lines: (yaml: Reader) => string[] }) {
  const all = from.flatMap(({ name, yaml }) => lines(yaml).map((line) => ({ name, line })));
  if (all.length === 0) return null;
  return (
    <div className={classes.fields}>
      {all.map(({ name, line }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: lines may repeat.
        <Group key={index} justify="space-between" wrap="nowrap" px={10} py={6} fz="xs">
          <span className="mono">{line}</span>
          <Link to={paths.definition("payload", name)}>{name}</Link>
        </Group>
      ))}
    </div>
  );
}

const first = (share: string) => ({ "--first": share }) as CSSProperties;

function Add({
  draft,
  children,
  ...rest
}: {
  draft: Sheet;
  disabled?: boolean;
  onClick: () => void;
  children: ReactNode;
}) {
  return draft.readOnly ? null : <AddButton {...rest}>{children}</AddButton>;
}

export function Intake({ draft, model }: Editing) {
  const ancestors = model.lineage(draft.text(["payload"]) || draft.text(["extends"]));
  const checks = draft.list(["validate"]);
  const groups = draft.keys(["view"]);
  const isBare = (key: string) =>
    draft.readOnly && [draft, ...ancestors.map(({ yaml }) => yaml)].every((yaml) => !yaml.get([key]));
  return (
    <>
      <Section title="Validation" about="A check that is false rejects the event, and the sender gets its message.">
        <Inherited
          from={ancestors}
          lines={(yaml) => yaml.list(["validate"]).map((_, i) => yaml.text(["validate", i, "check"]))}
        />
        {checks.map((_, index) => {
          const [path, name] = [["validate", index], `check ${index + 1}`];
          return (
            <div key={name} className={classes.row} style={first("1.2fr")}>
              <ExpressionInput
                draft={draft}
                path={[...path, "check"]}
                label={`Condition of ${name}`}
                hideLabel
                keep
                placeholder="What must be true"
                fields={model.fieldsOf(draft)}
              />
              <TextField
                draft={draft}
                path={[...path, "message"]}
                label={`Message of ${name}`}
                hideLabel
                multiline
                placeholder="What the sender is told"
              />
              <ItemButtons {...{ draft, path, index, name }} count={checks.length} />
            </div>
          );
        })}
        {isBare("validate") && <Text c="dimmed">None.</Text>}
        <Add draft={draft} onClick={() => draft.insert(["validate"], { check: "" })}>
          Add check
        </Add>
      </Section>
      <Section title="Enrichment" about="It runs once. What it adds is stored, and seen by every strategy and agent.">
        <Inherited
          from={ancestors}
          lines={(yaml) =>
            model
              .addedBy(yaml, "enrich")
              .map(({ name, fields }) => `${name}${fields ? `: ${fields.map((field) => field.name).join(", ")}` : ""}`)
          }
        />
        {(!draft.readOnly || draft.get(["enrich"]) || isBare("enrich")) && (
          <StepList
            {...{ draft, model }}
            list="enrich"
            noun="step"
            offered={["lookup", "let"]}
            scope={(index) => model.enriched(draft, index)}
          />
        )}
      </Section>
      <Section title="View" about="How the console groups an event's fields.">
        <Inherited
          from={ancestors}
          lines={(yaml) => yaml.keys(["view"]).map((title) => `${title}: ${yaml.texts(["view", title]).join(", ")}`)}
        />
        {groups.map((title, index) => {
          const [path, name] = [["view", title], `group ${index + 1}`];
          return (
            <div key={name} className={classes.row} style={first("0.4fr")}>
              <KeyField draft={draft} path={path} label={`Title of ${name}`} placeholder="Title" />
              <FieldPicker
                draft={draft}
                path={path}
                label={`Fields of ${name}`}
                hideLabel
                placeholder="Fields"
                multiple
                list
                keep
                shallow
                fields={model.enriched(draft)}
              />
              <ItemButtons {...{ draft, path, index, name }} count={groups.length} />
            </div>
          );
        })}
        {isBare("view") && <Text c="dimmed">None.</Text>}
        <Add draft={draft} disabled={groups.includes("")} onClick={() => draft.edit((w) => w.set(["view", ""], []))}>
          Add group
        </Add>
      </Section>
    </>
  );
}

const zones = ["UTC", ...Intl.supportedValuesOf("timeZone")];

/** How the files of an event or a table are read. It goes in a Grid. */
export function InputFields({ draft }: { draft: Sheet }) {
  const csv = (key: string) => ({ draft, path: ["csv", key], prune: true, style: third });
  return (
    <>
      <SelectField
        draft={draft}
        path={["zone"]}
        label="Zone of times without an offset"
        placeholder="UTC"
        options={zones}
        style={third}
      />
      <TextField {...csv("encoding")} label="CSV encoding" placeholder="UTF-8" />
      <TextField {...csv("delimiter")} label="CSV delimiter" placeholder="As the header shows" />
      <SelectField
        {...csv("decimal")}
        label="CSV decimal mark"
        placeholder="Where it is clear"
        options={[
          { value: ".", label: "Point" },
          { value: ",", label: "Comma" },
        ]}
      />
      <SelectField
        {...csv("header")}
        label="CSV first line"
        fallback="true"
        options={[
          { value: "true", label: "A header" },
          { value: "false", label: "A row" },
        ]}
      />
    </>
  );
}
