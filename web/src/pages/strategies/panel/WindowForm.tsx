import { Group, Select, Stack } from "@mantine/core";
import { useApi } from "@/api";
import {
  AddButton,
  ExpressionInput,
  FieldPicker,
  FlagField,
  KeyField,
  type Path,
  SelectField,
  type Sheet,
  TextField,
} from "@/editing";
import { capital } from "../canvas/describe";
import { textOf } from "../canvas/model";
import { Choices, Entries, type FormProps, More, Remove } from "./form";
import classes from "./Panel.module.css";

/** What each kind does, and the keys that only some kinds have. */
const kinds: Record<string, { does: string; keys: string[] }> = {
  sliding: { does: "Every row goes on, with the totals of the last rows.", keys: ["size", "excludeCurrent"] },
  tumbling: { does: "One summary when it is full. Then it starts empty.", keys: ["size", "zone", "offset", "align"] },
  landmark: { does: "Every row goes on, with the totals of all so far.", keys: ["reset", "excludeCurrent"] },
  hopping: { does: "Overlapping windows, with one summary at each end.", keys: ["size", "every", "zone", "offset"] },
  session: { does: "One summary when the rows stop for a while.", keys: ["gap"] },
};

const starts: Record<string, string> = { size: "1h", every: "10m", gap: "15m" };

const call = /^(\w+)\((.*?)\)(?:\s+where\s(.*))?$/s;

/** One entry of `aggregate`, as a function, its input and its condition. What does not divide so is one expression. */
function Aggregate({
  draft,
  fields,
  path,
  place,
}: Pick<FormProps, "draft" | "fields"> & { path: Path; place: number }) {
  const known = useApi("getLanguage", {}, { staleTime: Infinity }).data?.aggregates ?? [];
  const [whole, name = "", of = "", where = ""] = call.exec(draft.text(path)) ?? [];
  const parts = { name, of, where };
  const change = (next: Partial<typeof parts>) => {
    const now = { ...parts, ...next };
    draft.set(path, `${now.name}(${now.of})${now.where && ` where ${now.where}`}`);
  };
  const whereStarts = name.length + of.length + 2;
  const part = (key: "of" | "where") => {
    const start = key === "of" ? name.length + 1 : (whole?.length ?? 0) - where.length;
    const mistakes = draft
      .mistakesAt(path)
      .filter(
        ({ onKey, within }) => !onKey && (key === "where") === (where !== "" && (within?.from ?? 0) > whereStarts),
      )
      .map(({ within, ...rest }) => ({
        ...rest,
        within: within && within.from >= start ? { from: within.from - start, to: within.to - start } : undefined,
      }));
    // The input reads and writes its part as if that were the whole value.
    const sheet: Sheet = {
      ...draft,
      mistakes,
      mistakesAt: () => mistakes,
      text: () => parts[key],
      edit: (write) => write({ ...draft, set: (_, text) => change({ [key]: textOf(text) }) }),
    };
    return { draft: sheet, path, fields, keep: true, hideLabel: true, size: "xs" as const };
  };
  return (
    <div className={classes.card}>
      <Group gap={6} wrap="nowrap" align="start">
        <KeyField
          {...{ draft, path }}
          size="xs"
          style={{ flex: 1 }}
          label={`Name of aggregate ${place}`}
          placeholder="Name"
        />
        {whole && (
          <Select
            aria-label={`Function of aggregate ${place}`}
            size="xs"
            w={104}
            allowDeselect={false}
            readOnly={draft.readOnly}
            data={[...new Set([...known.map((one) => one.name), name])]}
            value={name}
            onChange={(next) => next && change({ name: next })}
          />
        )}
        <Remove draft={draft} label={`Remove aggregate ${place}`} onClick={() => draft.remove(path, { prune: true })} />
      </Group>
      {whole ? (
        <div className={classes.parts}>
          <span aria-hidden>of</span>
          <ExpressionInput
            {...part("of")}
            label={`Input of aggregate ${place}`}
            placeholder={name === "count" ? "Every row" : name === "percentile" ? "Amount, 0.95" : "A field"}
          />
          <span aria-hidden>where</span>
          <ExpressionInput {...part("where")} label={`Condition of aggregate ${place}`} placeholder="Always" />
        </div>
      ) : (
        <ExpressionInput {...{ draft, path, fields }} aggregates keep hideLabel label={`Value of aggregate ${place}`} />
      )}
    </div>
  );
}

export function WindowForm({ draft, shape, fields, at }: FormProps) {
  const kind = textOf(shape.keys.window);
  const has = (key: string) => kinds[kind]?.keys.includes(key) || key in shape.keys;
  const aggregates = at("aggregate").path;
  const names = draft.keys(aggregates);

  function become(next: string) {
    const wanted = kinds[next]?.keys ?? [];
    draft.edit((w) => {
      w.set(at("window").path, next);
      for (const key of new Set(Object.values(kinds).flatMap(({ keys }) => keys))) {
        if (!wanted.includes(key)) w.remove(at(key).path);
        else if (!(key in shape.keys) && starts[key]) w.set(at(key).path, starts[key]);
      }
    });
  }
  return (
    <>
      <Choices
        label="Kind"
        readOnly={draft.readOnly}
        options={Object.fromEntries(Object.keys(kinds).map((one) => [one, capital(one)]))}
        description={kinds[kind]?.does}
        value={kind}
        onChange={become}
      />
      {has("size") && (
        <TextField
          {...at("size")}
          keep
          label="Size"
          description={kind === "hopping" ? "Such as 1h or 7 days." : "Such as 3 events, 10m or 7 days."}
        />
      )}
      {has("every") && <TextField {...at("every")} keep label="Every" description="How far apart windows start." />}
      {has("gap") && <TextField {...at("gap")} keep label="Gap" description="The silence that ends it." />}
      {has("reset") && (
        <ExpressionInput {...at("reset")} label="Start again when" placeholder="Never" fields={fields} />
      )}
      <Entries {...at("aggregate")} label="Aggregates">
        {names.map((name, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: the name changes as it is typed.
          <Aggregate key={index} {...{ draft, fields }} path={[...aggregates, name]} place={index + 1} />
        ))}
        {!draft.readOnly && (
          <AddButton
            disabled={names.includes("")}
            onClick={() => draft.edit((w) => w.set([...aggregates, ""], "count()"))}
          >
            Add aggregate
          </AddButton>
        )}
      </Entries>
      <More shape={shape} keys={["by", "excludeCurrent", "zone", "offset", "align"]}>
        <FieldPicker {...at("by")} multiple label="By" description="Divides each key further." fields={fields} />
        {has("align") && (
          <SelectField
            {...at("align")}
            label="Starts"
            fallback="clock"
            options={[
              { value: "clock", label: "By the clock" },
              { value: "first", label: "At the key's first row" },
            ]}
          />
        )}
        {has("zone") && (
          <Stack gap="sm">
            <SelectField
              {...at("zone")}
              label="Time zone"
              placeholder="UTC"
              options={Intl.supportedValuesOf("timeZone")}
            />
            <TextField
              {...at("offset")}
              label="Offset"
              placeholder="None"
              description="With 6h, days start at 06:00."
            />
          </Stack>
        )}
        {has("excludeCurrent") && (
          <FlagField
            {...at("excludeCurrent")}
            label="Leave out the current row"
            description="Gives the totals just before it."
          />
        )}
      </More>
    </>
  );
}
