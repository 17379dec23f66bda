import { ActionIcon, Button, Group, Menu, Stack, Text } from "@mantine/core";
import { Plus, X } from "lucide-react";
import {
  AddButton,
  Box,
  ExpressionInput,
  ExpressionMap,
  type Field,
  FlagField,
  type Path,
  quoteName,
  SelectField,
  TextField,
  type Writer,
  type Written,
} from "@/editing";
import classes from "./forms.module.css";
import { Grid, half, ItemButtons, third, whole } from "./layout";
import type { Editing } from "./model";
import { type Action, actions, kindOfStep } from "./steps";

interface StepProps extends Editing {
  path: Path;
  /** Those in scope before the step. */
  fields: Field[];
}

/** The row's field of a name, as an expression, if the row has one. */
const guess = (fields: Field[], name = "") => (fields.some((field) => field.name === name) ? quoteName(name) : "");

/** A table, and a value for each field of its key. */
function Keyed({ draft, model, path, fields, action }: StepProps & { action: Action }) {
  const keyOf = (table: string) => model.yamlOf("table", table).texts(["key"]);
  const names = keyOf(draft.text([...path, action]));
  const written = draft.get([...path, "key"]);
  const follow = (w: Writer, table: Written) => {
    const values = keyOf(String(table)).map((name) => guess(fields, name));
    w.set([...path, "key"], values.length > 1 ? values : (values[0] ?? ""));
  };
  const paths = Array.isArray(written) ? written.map((_, i) => [...path, "key", i]) : [[...path, "key"]];
  return (
    <>
      <SelectField
        draft={draft}
        path={[...path, action]}
        label="Table"
        keep
        options={model.names("table")}
        also={follow}
        style={half}
      />
      {paths.map((at, i) => (
        <ExpressionInput
          key={at.join()}
          draft={draft}
          path={at}
          label={names[i] ? `Key: ${names[i]}` : "Key"}
          keep
          fields={fields}
          style={half}
        />
      ))}
    </>
  );
}

/** An event or a table, and what fills its fields. Those that the row lacks are asked for at once. */
function Filled({ draft, model, path, fields, action }: StepProps & { action: Action }) {
  const kind = action === "publish" ? "event" : "table";
  const follow = (w: Writer, name: Written) => {
    const wanted = model
      .fieldsOf(model.yamlOf(kind, String(name)))
      .filter((field) => !field.optional || guess(fields, field.name));
    const isCovered = wanted.every((field) => guess(fields, field.name));
    w.set(
      [...path, "fields"],
      isCovered ? undefined : Object.fromEntries(wanted.map(({ name }) => [name, guess(fields, name)])),
    );
  };
  return (
    <>
      <SelectField
        draft={draft}
        path={[...path, action]}
        label={kind === "event" ? "Event to publish" : "Table"}
        keep
        options={model.names(kind)}
        also={follow}
        style={half}
      />
      <div style={whole}>
        <ExpressionMap
          draft={draft}
          path={[...path, "fields"]}
          label="Fields"
          description="Without any, it takes the row's fields of the same names."
          fields={fields}
        />
      </div>
    </>
  );
}

function Parameters({ draft, path, fields }: StepProps) {
  const written = draft.get(path);
  const paths = Array.isArray(written)
    ? written.map((_, i) => [...path, i])
    : typeof written === "string"
      ? [path]
      : [];
  return (
    <Stack gap={8} style={whole}>
      {paths.map((at, i) => (
        <div key={at.join()} className={classes.item}>
          <ExpressionInput draft={draft} path={at} label={`Parameter $${i + 1}`} keep fields={fields} />
          {!draft.readOnly && (
            <ActionIcon
              mt={28}
              aria-label={`Remove parameter ${i + 1}`}
              onClick={() => draft.remove(at, { prune: true })}
            >
              <X size={14} />
            </ActionIcon>
          )}
        </div>
      ))}
      {!draft.readOnly && <AddButton onClick={() => draft.insert(path, "")}>Add parameter</AddButton>}
    </Stack>
  );
}

function StepFields(props: StepProps & { action: Action }) {
  const { draft, model, path, fields, action } = props;
  const at = (key: string) => ({ draft, path: [...path, key] });
  switch (action) {
    case "lookup":
      return (
        <>
          <Keyed {...props} />
          <TextField
            {...at("as")}
            label="Add its row as"
            placeholder={draft.text([...path, "lookup"]).replace(/^.*:/, "")}
            style={half}
          />
          <FlagField {...at("required")} label="Fail if there is no such row" style={{ ...half, marginTop: 34 }} />
        </>
      );
    case "let":
      return (
        <div style={whole}>
          <ExpressionMap {...at("let")} label="Variables" hideLabel noun="variable" keep sequential fields={fields} />
        </div>
      );
    case "filter":
      return <ExpressionInput {...at("filter")} label="Go on if" keep fields={fields} style={whole} />;
    case "publish":
    case "upsert":
      return <Filled {...props} />;
    case "delete":
      return <Keyed {...props} />;
    case "webhook":
      return (
        <>
          <SelectField {...at("webhook")} label="Connection" keep options={model.connections("http")} style={third} />
          <TextField {...at("path")} label="Path" placeholder="/reviews" mono style={third} />
          <SelectField
            {...at("format")}
            label="Format"
            options={["json", "cloudevents"]}
            fallback="json"
            style={third}
          />
          <div style={whole}>
            <ExpressionMap
              {...at("body")}
              label="Body"
              description="Without any fields, it sends the envelope."
              fields={fields}
            />
          </div>
        </>
      );
    case "sql":
      return (
        <>
          <SelectField {...at("sql")} label="Connection" keep options={model.connections("postgres")} style={third} />
          <TextField
            {...at("query")}
            label="Statement"
            description="Values enter it only as $1, $2 and so on."
            keep
            mono
            multiline
            style={whole}
          />
          <Parameters {...props} path={[...path, "params"]} />
        </>
      );
    case "handler":
      return (
        <TextField
          {...at("handler")}
          label="Handler"
          description="As the program that embeds Eddy registered it."
          keep
          style={half}
        />
      );
  }
}

interface Props extends Editing {
  list: "enrich" | "do";
  noun: string;
  offered: readonly Action[];
  /** The fields in scope before a step, where the server has given no outline, as for a payload. */
  scope: (index: number) => Field[];
}

export function StepList({ draft, model, list, noun, offered, scope }: Props) {
  const steps = draft.list([list]);
  return (
    <>
      {steps.map((_, index) => {
        const path = [list, index];
        const action = kindOfStep(draft, path);
        const { title = "Unknown", icon: Icon = X } = action ? actions[action] : {};
        const name = `${noun} ${index + 1}`;
        return (
          // biome-ignore lint/suspicious/noArrayIndexKey: a step is known only by its place.
          <section key={index} aria-label={name}>
            <Box
              head={
                <>
                  <Icon size={15} color="var(--agent)" aria-hidden />
                  <Text fw={600} miw={100}>
                    {index + 1}. {title}
                  </Text>
                  <TextField
                    draft={draft}
                    path={[...path, "label"]}
                    label={`Label of ${name}`}
                    hideLabel
                    placeholder="Label"
                    size="xs"
                    style={{ width: 280, marginRight: "auto" }}
                  />
                  <ItemButtons {...{ draft, path, index, name }} count={steps.length} />
                </>
              }
            >
              <Stack p={12}>
                <Grid>
                  {action && (
                    <StepFields
                      {...{ draft, model, path, action }}
                      fields={draft.outline?.steps.find((step) => step.path === path.join("."))?.before ?? scope(index)}
                    />
                  )}
                </Grid>
              </Stack>
            </Box>
          </section>
        );
      })}
      {draft.readOnly ? (
        steps.length === 0 && <Text c="dimmed">None.</Text>
      ) : (
        <Group>
          <Menu position="bottom-start">
            <Menu.Target>
              <Button variant="default" size="compact-sm" fz="xs" leftSection={<Plus size={13} />}>
                Add {noun}
              </Button>
            </Menu.Target>
            <Menu.Dropdown>
              {offered.map((action) => {
                const { title, about, icon: Icon, blank } = actions[action];
                return (
                  <Menu.Item
                    key={action}
                    leftSection={<Icon size={14} />}
                    rightSection={
                      <Text size="xs" c="dimmed" ml="md">
                        {about}
                      </Text>
                    }
                    onClick={() => draft.insert([list], blank)}
                  >
                    {title}
                  </Menu.Item>
                );
              })}
            </Menu.Dropdown>
          </Menu>
        </Group>
      )}
    </>
  );
}
