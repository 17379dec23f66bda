import { ActionIcon, Group, Text } from "@mantine/core";
import { ArrowUp } from "lucide-react";
import {
  AddButton,
  type Draft,
  ExpressionInput,
  ExpressionMap,
  FieldPicker,
  FlagField,
  KeyField,
  type Path,
  readCached,
  SelectField,
  TextField,
  useDefinitions,
} from "@/editing";
import { lookedUpAs } from "../canvas/describe";
import { itemsOf, keysOf, type Sequence, textOf } from "../canvas/model";
import { Entries, type FormProps, fieldsAt, More, Remove } from "./form";
import classes from "./Panel.module.css";

export function FilterForm({ draft, fields, at, addVariables }: FormProps & { addVariables: () => void }) {
  return (
    <>
      <ExpressionInput
        {...at("filter")}
        keep
        label="Condition"
        placeholder="Amount > 100"
        description="Rows for which it is true go on. Ctrl+Space lists the fields."
        fields={fields}
      />
      {!draft.readOnly && <AddButton onClick={addVariables}>Add variables before it</AddButton>}
    </>
  );
}

export function LetForm({ fields, at }: FormProps) {
  return (
    <ExpressionMap
      {...at("let")}
      keep
      sequential
      label="Variables"
      noun="variable"
      description="Each can use those above it."
      fields={fields}
    />
  );
}

export function LookupForm({ draft, shape, fields, at }: FormProps) {
  const tables = useDefinitions();
  const keyOf = readCached(tables.find("table", textOf(shape.keys.lookup))?.source ?? "").texts(["key"]);
  const count = Math.max(keyOf.length, itemsOf(shape.keys.key).length, 1);
  const isList = count > 1 || Array.isArray(shape.keys.key);
  const key = at("key").path;
  // A list needs a place for each part of the key before any one is written.
  const padded: Draft = {
    ...draft,
    edit: (change, group) =>
      draft.edit((w) => {
        for (
          let index = Array.isArray(shape.keys.key) ? shape.keys.key.length : Number(Boolean(shape.keys.key));
          index < count;
          index++
        ) {
          w.insert(key, "");
        }
        change(w);
      }, group),
  };
  return (
    <>
      <SelectField {...at("lookup")} keep label="Table" options={tables.names("table")} />
      {Array.from({ length: count }, (_, index) => keyOf[index] ?? `part ${index + 1}`).map((name, index) => (
        <ExpressionInput
          key={name}
          {...(isList ? { ...at("key", index), draft: padded } : at("key"))}
          keep
          label={keyOf.length > 0 || isList ? `Key: ${name}` : "Key"}
          fields={fields}
        />
      ))}
      <TextField
        {...at("as")}
        label="As"
        placeholder={lookedUpAs(shape.keys)}
        description="The name of the row found."
      />
      <FlagField {...at("required")} label="Required" description="A miss is a failure. Otherwise the row is null." />
    </>
  );
}

function Earlier({ draft, label, list, index }: { draft: Draft; label: string; list: Path; index: number }) {
  if (draft.readOnly || index === 0) return null;
  return (
    <ActionIcon aria-label={label} size={30} onClick={() => draft.move(list, index, index - 1)}>
      <ArrowUp size={14} />
    </ActionIcon>
  );
}

export function SplitForm({ draft, shape: { branches }, at }: FormProps) {
  const free = [...branches, {}]
    .map((_, index) => `Path${index + 1}`)
    .findLast((name) => !branches.some((b) => b.name === name));
  return (
    <Entries {...at("split")} label="Paths">
      {branches.map(({ path }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: the name changes as it is typed.
        <Group key={index} gap={4} wrap="nowrap" align="start">
          <KeyField {...{ draft, path }} size="xs" style={{ flex: 1 }} label={`Name of path ${index + 1}`} />
          <Earlier {...{ draft, index }} label={`Move path ${index + 1} left`} list={at("split").path} />
          {branches.length > 1 && (
            <Remove draft={draft} label={`Remove path ${index + 1}`} onClick={() => draft.remove(path)} />
          )}
        </Group>
      ))}
      {!draft.readOnly && <AddButton onClick={() => draft.set(at("split", free ?? "").path, [])}>Add path</AddButton>}
      <Text size="xs" c="dimmed">
        The rows of all paths go on, with the path's name in the field Path.
      </Text>
    </Entries>
  );
}

export function JoinForm({ draft, shape, fields, at }: FormProps) {
  const leaving = (path?: Sequence) => {
    const last = path?.steps.at(-1);
    return last ? fieldsAt(draft, last.id, "after") : fields;
  };
  const [own, partner] = [leaving(shape.branches[0]), leaving(shape.branches[1])];
  const isShared = ({ name }: { name?: string }) => own.some((field) => field.name === name);
  const take = at("take").path;
  const names = draft.keys(take);

  function add() {
    const gained = partner.find((field) => !isShared(field) && !names.includes(field.name ?? ""))?.name ?? "";
    draft.edit((w) => w.set([...take, gained], gained));
  }
  return (
    <>
      <FieldPicker
        {...at("match")}
        multiple
        label="Match on"
        placeholder="Any row"
        description="Each row of the primary path is paired with the secondary's newest, if these are equal."
        fields={partner.filter(isShared)}
      />
      <Entries {...at("take")} label="Take from the secondary path">
        {names.map((name, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: the name changes as it is typed.
          <Group key={index} gap={6} wrap="nowrap" align="start">
            <FieldPicker
              {...at("take", name)}
              keep
              hideLabel
              style={{ flex: 1 }}
              label={`Field ${index + 1}`}
              fields={partner}
            />
            <Text size="xs" c="dimmed" lh="30px" aria-hidden>
              as
            </Text>
            <KeyField
              {...at("take", name)}
              style={{ flex: 1 }}
              label={`Name of field ${index + 1}`}
              placeholder="Name"
            />
            <Remove
              draft={draft}
              label={`Remove field ${index + 1}`}
              onClick={() => draft.remove([...take, name], { prune: true })}
            />
          </Group>
        ))}
        {!draft.readOnly && (
          <AddButton disabled={names.includes("")} onClick={add}>
            Add field
          </AddButton>
        )}
      </Entries>
      <More shape={shape} keys={["keep", "optional"]}>
        <TextField
          {...at("keep")}
          label="Keep"
          placeholder="The newest row"
          description="Pairs with each of the secondary's last rows, such as 5 events or 1h."
        />
        <FlagField {...at("optional")} label="Optional" description="A row with no partner goes on, with nulls." />
      </More>
    </>
  );
}

export function PatternForm({ draft, shape, fields, at }: FormProps) {
  const list = at("pattern").path;
  const stages = itemsOf(shape.keys.pattern).map(keysOf);
  const named = (count: number) =>
    stages
      .slice(0, count)
      .flatMap(({ name }) => (name ? { name: textOf(name), type: "object", fields: [...fields] } : []));
  return (
    <>
      <TextField {...at("within")} keep label="Within" description="From the first row to the last." />
      <Entries {...at("pattern")} label="Stages">
        {stages.map((stage, index) => {
          const [key, place] = ["not" in stage ? "not" : "when", index + 1];
          return (
            <div key={place} className={classes.card}>
              <Group gap={0}>
                <Text size="xs" fw={600} mr="auto">
                  {place}. {key === "not" ? "With no row where" : index === 0 ? "A row where" : "Then a row where"}
                </Text>
                <Earlier {...{ draft, list, index }} label={`Move stage ${place} up`} />
                <Remove draft={draft} label={`Remove stage ${place}`} onClick={() => draft.remove([...list, index])} />
              </Group>
              <ExpressionInput
                {...at("pattern", index, key)}
                keep
                hideLabel
                label={`Condition of stage ${place}`}
                fields={[...fields, ...named(index)]}
              />
              {key === "when" && (
                <Group gap={6} grow align="start">
                  <TextField
                    {...at("pattern", index, "name")}
                    hideLabel
                    label={`Name of stage ${place}`}
                    placeholder="Name"
                  />
                  <TextField
                    {...at("pattern", index, "times")}
                    hideLabel
                    label={`Times of stage ${place}`}
                    placeholder="Times: 1"
                  />
                </Group>
              )}
              {key === "when" && (place === stages.length || "repeat" in stage) && (
                <FlagField {...at("pattern", index, "repeat")} label="Match again for each further row" />
              )}
            </div>
          );
        })}
        {!draft.readOnly && (
          <Group gap={6}>
            <AddButton onClick={() => draft.insert(list, { when: "" })}>Add stage</AddButton>
            <AddButton onClick={() => draft.insert(list, { not: "" })}>Add absence</AddButton>
          </Group>
        )}
      </Entries>
    </>
  );
}
