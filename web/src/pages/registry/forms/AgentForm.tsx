import { Switch } from "@mantine/core";
import { type Draft, ExpressionInput, type Field, FieldPicker, ListField, SelectField, TextField } from "@/editing";
import { Identity } from "./Identity";
import { Grid, half, Section, third, twoThirds, whole } from "./layout";
import { useModel } from "./model";
import { StepList } from "./StepList";
import { type Action, actions } from "./steps";

export function AgentForm({ draft }: { draft: Draft }) {
  const model = useModel(draft);
  const all = draft.texts(["trigger"]).flatMap(model.fieldsOfEvent);
  const fields = all.filter(({ name }, i) => all.findIndex((field) => field.name === name) === i);
  const isBundled = draft.get(["bundle"]) !== undefined;
  const gathered: Field[] = isBundled ? [{ name: "bundle", type: "list" }] : [];
  const closers = model
    .names("event")
    .filter((name) => model.yamlOf("event", name).text(["classification"]) === "bundle");
  const bundle = (key: string) => ({ draft, path: ["bundle", key], style: half });
  return (
    <>
      <Identity draft={draft} />
      <Section title="Triggers">
        <Grid>
          <SelectField
            draft={draft}
            path={["trigger"]}
            label="Trigger events"
            placeholder="Choose one or more"
            multiple
            options={model.events}
            style={whole}
          />
          <ExpressionInput
            draft={draft}
            path={["when"]}
            label="Only when"
            placeholder="Always"
            fields={fields}
            style={whole}
          />
        </Grid>
        <Switch
          label="Gather events into a bundle, and run once for all of them"
          disabled={draft.readOnly}
          checked={isBundled}
          onChange={() => draft.set(["bundle"], isBundled ? undefined : { after: "24h" })}
        />
        {isBundled && (
          <Grid>
            <FieldPicker
              {...bundle("by")}
              label="Bundle by"
              description="What the events of one bundle share."
              multiple
              fields={fields}
            />
            <SelectField
              {...bundle("until")}
              label="Ends on"
              description="Events whose classification is Bundle."
              multiple
              options={closers}
            />
            <TextField {...bundle("after")} label="Ends after" description="Counted from its first event." />
            <TextField {...bundle("max")} label="Ends at" description="This many events." />
          </Grid>
        )}
      </Section>
      <Section title="Actions" about="They run in order. A retry resumes at the one that failed.">
        <StepList
          {...{ draft, model }}
          list="do"
          noun="action"
          offered={Object.keys(actions) as Action[]}
          scope={(index) => [...fields, ...gathered, ...model.addedBy(draft, "do", index)]}
        />
      </Section>
      <Section title="Delivery">
        <Grid>
          <SelectField
            draft={draft}
            path={["mode"]}
            label="Mode"
            fallback="dispatched"
            description={
              draft.text(["mode"]) === "inline"
                ? "The sender waits for it, for up to 5 s."
                : "It runs on its namespace's workers."
            }
            options={[
              { value: "dispatched", label: "Dispatched" },
              { value: "inline", label: "Inline" },
            ]}
            style={third}
          />
          <ListField
            draft={draft}
            path={["retry"]}
            label="Retry after"
            placeholder={draft.get(["retry"]) ? "Never" : "5s, 5m, 30m, 2h, 5h, 10h"}
            description="The wait before each retry. Press Enter after each."
            repeats
            style={twoThirds}
          />
        </Grid>
      </Section>
    </>
  );
}
