import { Checkbox, Group, Select, Stack, Text, UnstyledButton } from "@mantine/core";
import { Check, ChevronRight } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import {
  AddButton,
  errorAt,
  FlagField,
  KeyField,
  ListField,
  type Path,
  type Reader,
  SelectField,
  type Sheet,
  TextField,
} from "@/editing";
import { paths } from "@/ui";
import classes from "./forms.module.css";
import { Grid, half, ItemButtons, third, twoThirds } from "./layout";
import { type Ancestor, type Editing, typeAt } from "./model";

const ordered = ["default", "min", "max", "values"];

/** The keys that each type takes, besides those of all. */
const rulesOf: Record<string, string[]> = {
  string: [...ordered, "pattern"],
  int: ordered,
  decimal: ordered,
  float: ordered,
  bool: ["default"],
  time: [...ordered, "format", "timeOfDay"],
  duration: ordered,
  list: ["min", "max", "items"],
  object: ["fields", "payload"],
};
const allRules = [...new Set(Object.values(rulesOf).flat())];

/** The draft, where a write first turns `Name: TYPE` into a map. */
function inLongForm(draft: Sheet, path: Path): Sheet {
  const { isShort, type, optional } = typeAt(draft, path);
  if (!isShort) return draft;
  const edit: Sheet["edit"] = (change, group) =>
    draft.edit((w) => {
      w.set(path, { type, optional: optional || undefined });
      change(w);
    }, group);
  return { ...draft, edit };
}

function setType(draft: Sheet, path: Path, type: string, optional: boolean) {
  const was = typeAt(draft, path);
  draft.edit((w) => {
    if (was.isShort && type !== "list" && type !== "object") return w.set(path, optional ? `${type}?` : type);
    if (was.isShort) w.set(path, { type });
    w.set([...path, "type"], type);
    w.set([...path, "optional"], optional || undefined);
    if (type === was.type) return;
    for (const rule of allRules) if (!rulesOf[type]?.includes(rule)) w.remove([...path, rule]);
    if (type === "list") w.set([...path, "items"], "string");
  });
}

function summaryOf(yaml: Reader, path: Path) {
  const at = (key: string) => [...path, key];
  return yaml
    .keys(path)
    .filter((key) => !["type", "optional", "sensitive"].includes(key))
    .map((key) => {
      if (key === "label") return `“${yaml.text(at(key))}”`;
      if (key === "items") return `of ${typeAt(yaml, at(key)).type}`;
      if (key === "fields") return yaml.keys(at(key)).join(", ");
      return key === "values" ? yaml.texts(at(key)).join(" | ") : `${key} ${yaml.text(at(key))}`;
    })
    .join(" · ");
}

interface At extends Editing {
  path: Path;
  /** What screen readers call the field, such as "field 2". */
  name: string;
}

function TypeSelect({
  draft,
  path,
  name,
  visible,
  onChosen,
}: At & { visible?: string; onChosen?: (type: string) => void }) {
  const { isShort, type, optional } = typeAt(draft, path);
  return (
    <Select
      size="xs"
      {...(visible ? { label: visible, w: 160 } : { "aria-label": `Type of ${name}` })}
      readOnly={draft.readOnly}
      allowDeselect={false}
      maxDropdownHeight={300}
      comboboxProps={{ keepMounted: false }}
      data={[...new Set([...Object.keys(rulesOf), type])].filter(Boolean)}
      value={type}
      error={errorAt(draft, isShort ? path : [...path, "type"])}
      onChange={(next) => {
        if (!next) return;
        setType(draft, path, next, optional);
        onChosen?.(next);
      }}
    />
  );
}

function Rules({ draft, model, path, name, isItem }: At & { isItem?: boolean }) {
  const { type } = typeAt(draft, path);
  const has = (rule: string) => rulesOf[type]?.includes(rule);
  const at = (key: string) => ({
    draft: inLongForm(draft, path),
    path: [...path, key],
    size: "xs" as const,
    style: third,
  });
  const measure = type === "string" || type === "list" ? "length" : "value";
  return (
    <>
      <Grid>
        {!isItem && <TextField {...at("label")} label="Field label" />}
        {!isItem && <TextField {...at("column")} label="Name in the input" placeholder={String(path.at(-1))} />}
        {!isItem && has("default") && <TextField {...at("default")} label="Default" />}
        {has("min") && <TextField {...at("min")} label={`Least ${measure}`} />}
        {has("max") && <TextField {...at("max")} label={`Greatest ${measure}`} />}
        {has("pattern") && <TextField {...at("pattern")} label="Pattern" placeholder="^[A-Z]{2}$" mono />}
        {has("format") && <TextField {...at("format")} label="Format" placeholder="%d/%m/%Y, unix or unix_ms" mono />}
        {has("timeOfDay") && (
          <TextField {...at("timeOfDay")} label="Time of day from" placeholder="A string field" mono />
        )}
        {has("values") && (
          <ListField
            {...at("values")}
            label="Allowed values"
            placeholder="Any. Press Enter after each."
            style={twoThirds}
          />
        )}
        {has("payload") && (
          <SelectField
            {...at("payload")}
            label="Fields from a payload"
            placeholder="None: it has its own"
            options={model.names("payload")}
            style={half}
            also={(w) => w.remove([...path, "fields"])}
          />
        )}
      </Grid>
      {has("items") && (
        <>
          <TypeSelect {...{ draft, model, name }} path={[...path, "items"]} visible="A list of" />
          <Rules {...{ draft, model, name }} path={[...path, "items"]} isItem />
        </>
      )}
      {has("fields") && !draft.text([...path, "payload"]) && (
        <Fields draft={inLongForm(draft, path)} model={model} at={path} noun={`${name}.`} />
      )}
    </>
  );
}

function FieldRow({ index, count, ...at }: At & { index: number; count: number }) {
  const { draft, path, name } = at;
  const { isShort, type, optional } = typeAt(draft, path);
  const [opened, setOpened] = useState(false);
  const isWrong = !isShort && draft.mistakesAt(path).some((mistake) => mistake.path.length > path.length);
  const summary = summaryOf(draft, path) || "None";
  return (
    <div>
      <div className={classes.field}>
        <KeyField draft={draft} path={path} label={`Name of ${name}`} placeholder="Name" size="xs" />
        <TypeSelect {...at} onChosen={(next) => setOpened(opened || next === "list" || next === "object")} />
        <div className={classes.middle}>
          <Checkbox
            size="xs"
            aria-label={`Optional ${name}`}
            disabled={draft.readOnly}
            checked={optional}
            onChange={() => setType(draft, path, type, !optional)}
          />
        </div>
        <div className={classes.middle}>
          <FlagField
            draft={inLongForm(draft, path)}
            path={[...path, "sensitive"]}
            label={`Sensitive ${name}`}
            hideLabel
          />
        </div>
        <UnstyledButton
          className={classes.summary}
          c={isWrong ? "var(--bad)" : undefined}
          aria-label={`Rules of ${name}: ${summary}`}
          aria-expanded={opened}
          onClick={() => setOpened(!opened)}
        >
          <ChevronRight size={13} aria-hidden />
          <span>{summary}</span>
        </UnstyledButton>
        <ItemButtons {...{ draft, path, index, count, name }} />
      </div>
      {opened && (
        <div className={classes.rules}>
          <Rules {...at} />
        </div>
      )}
    </div>
  );
}

function Inherited({ ancestor: { name: payload, yaml } }: { ancestor: Ancestor }) {
  const tick = (is: boolean, label: string) => (
    <span className={classes.middle}>{is && <Check size={14} role="img" aria-label={label} />}</span>
  );
  return yaml.keys(["fields"]).map((name) => {
    const path = ["fields", name];
    const { type, optional } = typeAt(yaml, path);
    return (
      <div key={name} className={classes.field} data-inherited>
        <span>{name}</span>
        <span>{type}</span>
        {tick(optional, "Optional")}
        {tick(yaml.flag([...path, "sensitive"]), "Sensitive")}
        <Group gap={8} wrap="nowrap" justify="space-between">
          <Text inherit truncate title={summaryOf(yaml, path)}>
            {summaryOf(yaml, path)}
          </Text>
          <Link to={paths.definition("payload", payload)}>{payload}</Link>
        </Group>
      </div>
    );
  });
}

/** Copies a field, with its rules, from any payload or event. */
function Reuse({ draft, model, at, taken }: Editing & { at: Path; taken: string[] }) {
  const groups = ["payload", "event"].flatMap((kind) =>
    model.names(kind).map((owner) => ({
      group: owner,
      items: model
        .yamlOf(kind, owner)
        .keys(["fields"])
        .filter((name) => name && !taken.includes(name))
        .map((name) => ({ value: `${kind} ${owner} ${name}`, label: name })),
    })),
  );
  return (
    <Select
      aria-label="Reuse a field"
      placeholder="Reuse a field…"
      size="xs"
      w={220}
      styles={{ input: { minHeight: 26, height: 26 } }}
      searchable
      comboboxProps={{ keepMounted: false }}
      nothingFoundMessage="No other field"
      data={groups.filter(({ items }) => items.length > 0)}
      key={taken.length}
      value={null}
      onChange={(value) => {
        const [kind = "", owner = "", name = ""] = value?.split(" ") ?? [];
        draft.edit((w) => w.set([...at, "fields", name], model.yamlOf(kind, owner).get(["fields", name])));
      }}
    />
  );
}

interface Props extends Editing {
  /** The map that has `fields`. */
  at?: Path;
  noun?: string;
  inherited?: Ancestor[];
  /** It can have no fields of its own. */
  closed?: boolean;
}

export function Fields({ draft, model, at = [], noun = "field ", inherited = [], closed }: Props) {
  const names = draft.keys([...at, "fields"]);
  const taken = [...inherited.flatMap(({ yaml }) => yaml.keys(["fields"])), ...names];
  return (
    <Stack gap={10}>
      {taken.length > 0 ? (
        <div className={classes.fields}>
          <div className={classes.field} data-head aria-hidden>
            {["Name", "Type", "Optional", "Sensitive", "Rules"].map((title) => (
              <span key={title}>{title}</span>
            ))}
          </div>
          {inherited.map((ancestor, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: a circle repeats its names.
            <Inherited key={index} ancestor={ancestor} />
          ))}
          {names.map((name, index) => (
            <FieldRow
              // biome-ignore lint/suspicious/noArrayIndexKey: the name changes as it is typed.
              key={index}
              {...{ draft, model, index }}
              count={names.length}
              path={[...at, "fields", name]}
              name={`${noun}${index + 1}`}
            />
          ))}
        </div>
      ) : (
        <Text c="dimmed">There are no fields yet.</Text>
      )}
      {!draft.readOnly && !closed && (
        <Group gap={8}>
          <AddButton
            disabled={names.includes("")}
            onClick={() => draft.edit((w) => w.set([...at, "fields", ""], "string"))}
          >
            {at.length > 0 ? "Add inner field" : "Add field"}
          </AddButton>
          {at.length === 0 && <Reuse {...{ draft, model, at, taken }} />}
        </Group>
      )}
    </Stack>
  );
}
