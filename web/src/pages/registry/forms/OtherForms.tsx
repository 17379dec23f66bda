import { Button, Group, Text } from "@mantine/core";
import { Plus } from "lucide-react";
import { Link } from "react-router";
import { type Draft, FieldPicker, SelectField, TextField, useDefinitions, YamlTab } from "@/editing";
import { DataTable, Empty, kinds, Notice, Panel } from "@/ui";
import { changedColumn, nameColumn } from "../columns";
import { prefixOf } from "../kinds";
import { Fields } from "./Fields";
import { Identity } from "./Identity";
import { InputFields } from "./Intake";
import { Grid, half, Section, third, whole } from "./layout";
import { useModel } from "./model";

export function TableForm({ draft }: { draft: Draft }) {
  const model = useModel(draft);
  const at = (key: string) => ({ draft, path: [key], style: half });
  const type = model.find("connection", draft.text(["connection"]))?.type;
  const [file, inline] = [draft.text(["file"]), draft.list(["rows"]).length];
  return (
    <>
      <Identity draft={draft} />
      <Section title="Columns">
        <Fields draft={draft} model={model} />
        <FieldPicker
          draft={draft}
          path={["key"]}
          label="Key"
          description="What identifies a row."
          multiple
          shallow
          fields={model.fieldsOf(draft)}
        />
      </Section>
      <Section title="Where its rows live">
        {file || inline > 0 ? (
          <Text c="dimmed">
            In Eddy, beginning with {file ? `those of the file ${file}` : `the ${inline} in its YAML`}. The Rows tab
            shows and changes them.
          </Text>
        ) : (
          <Grid>
            <SelectField
              {...at("connection")}
              label="Connection"
              placeholder="None: they live in Eddy"
              description="Only enrichment and agents may look up a table that lives elsewhere."
              options={[...model.connections("postgres"), ...model.connections("http")]}
              also={(w, name) => {
                const next = model.find("connection", String(name))?.type;
                if (next !== type) for (const key of ["query", "path"]) w.remove([key]);
                if (!next) w.remove(["cache"]);
              }}
            />
            {type && <TextField {...at("cache")} label="Use an answer again for" placeholder="Not at all" />}
            {type === "postgres" && (
              <TextField
                {...at("query")}
                label="Query"
                description="$1, $2 and so on are the key's fields."
                mono
                multiline
                style={whole}
              />
            )}
            {type === "http" && (
              <TextField {...at("path")} label="Path" placeholder="/customers/{CustomerID}" mono style={whole} />
            )}
          </Grid>
        )}
      </Section>
      <Section title="Input">
        <Grid>
          <InputFields draft={draft} />
        </Grid>
      </Section>
    </>
  );
}

export function NamespaceForm({ draft }: { draft: Draft }) {
  const members = useDefinitions().all.filter((d) => d.kind !== "test" && prefixOf(d.name) === draft.name);
  const create = ["event", "payload", "table", "agent"].map((kind) => (
    <Button
      key={kind}
      component={Link}
      to={`/registry/${kind}/new?${new URLSearchParams({ namespace: draft.name })}`}
      variant="default"
      size="compact-sm"
      fz="xs"
      leftSection={<Plus size={13} />}
    >
      New {kind}
    </Button>
  ));
  return (
    <>
      <Identity draft={draft}>
        <TextField
          draft={draft}
          path={["workers"]}
          label="Workers"
          placeholder="8"
          description="How many of its agents' deliveries run at once."
          style={half}
        />
      </Identity>
      {draft.live && (
        <Panel title="Definitions" flush actions={!draft.readOnly && <Group gap={6}>{create}</Group>}>
          <DataTable
            label="Definitions in this namespace"
            columns={[nameColumn, { header: "Kind", cell: ({ kind }) => kinds[kind].label }, changedColumn]}
            rows={members}
            rowKey={({ kind, name }) => `${kind} ${name}`}
            empty={<Empty title="Nothing has this prefix yet" />}
          />
        </Panel>
      )}
    </>
  );
}

export function TopicForm({ draft }: { draft: Draft }) {
  const connections = useModel(draft).connections("kafka");
  const at = (key: string) => ({ draft, path: [key], style: third });
  const stages = draft.keys(["stages"]);
  return (
    <>
      <Identity draft={draft} />
      <Section title="Kafka" about="The topic is created if it is missing.">
        {connections.length === 0 && (
          <Notice>
            A topic needs a Kafka connection. Add one to the project or the bindings on the server's disk, and restart.
          </Notice>
        )}
        <Grid>
          <SelectField {...at("connection")} label="Connection" options={connections} />
          <TextField
            {...at("topic")}
            label="Name in Kafka"
            placeholder={draft.unnamed ? undefined : draft.name.replace(":", ".")}
            mono
          />
          <SelectField
            {...at("format")}
            label="Format"
            fallback="envelope"
            options={["envelope", "json", "cloudevents", "workbench"]}
          />
          <TextField {...at("partitions")} label="Partitions" description="Used if it has to be created." />
          <TextField {...at("retention")} label="Retention" description="Used if it has to be created." />
          <SelectField
            {...at("start")}
            label="A new consumer starts at"
            fallback="earliest"
            options={["earliest", "latest"]}
          />
        </Grid>
        {stages.length > 0 && <Text c="dimmed">The YAML tab has what differs in the stages {stages.join(", ")}.</Text>}
      </Section>
    </>
  );
}

export function TestForm({ draft }: { draft: Draft }) {
  return <YamlTab draft={draft} />;
}
