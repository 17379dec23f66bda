import { Button, Group, MultiSelect, Stack, Text } from "@mantine/core";
import { Plus } from "lucide-react";
import { Link } from "react-router";
import { Box, type Draft, FieldPicker, SelectField, type Sheet, TextField, write } from "@/editing";
import { KindIcon } from "@/ui";
import { prefixOf } from "../kinds";
import { Fields } from "./Fields";
import { Identity, NameFields } from "./Identity";
import { InputFields, Intake } from "./Intake";
import { Grid, half, Section, third, whole } from "./layout";
import { type Editing, type Model, payloadSlot, useModel } from "./model";

interface EventProps {
  draft: Draft;
  model: Model;
}

function Extends({ draft, model }: Editing) {
  const others = model.names("payload").filter((name) => name !== draft.name);
  return (
    <SelectField
      draft={draft}
      path={["extends"]}
      label="Extends"
      placeholder="Nothing"
      description="That payload's fields, checks, enrichment and view come first."
      options={others}
      style={whole}
    />
  );
}

/** The event's own fields, a live payload's, or those of a new payload that is checked in with it. */
function Data({ draft, model }: EventProps) {
  const attached = draft.attached(payloadSlot);
  const payload = draft.text(["payload"]);
  if (attached) {
    const giveUp = () => {
      draft.edit((w) => {
        w.remove(["payload"]);
        w.set(["fields"], attached.get(["fields"]));
      });
      draft.detach(payloadSlot);
    };
    return (
      <Box
        head={
          <>
            <KindIcon kind="payload" size={15} />
            <Text fw={600} mr="auto">
              A new payload, checked in with the event
            </Text>
            <Button variant="default" size="compact-sm" fz="xs" onClick={giveUp}>
              Use own fields instead
            </Button>
          </>
        }
      >
        <Stack p={12}>
          <Grid>
            <NameFields
              draft={attached}
              label="Name of the payload"
              onRename={(name) => draft.set(["payload"], name)}
            />
            <Extends draft={attached} model={model} />
          </Grid>
          <Fields draft={attached} model={model} inherited={model.lineage(attached.text(["extends"]))} />
        </Stack>
      </Box>
    );
  }
  const create = () => {
    const name = `${draft.name}_Payload`;
    const source = write("kind: payload\n", (w) => {
      w.set(["name"], name);
      w.set(["extends"], payload || undefined);
      w.set(["fields"], draft.get(["fields"]));
    });
    draft.attach(payloadSlot, "payload", source);
    draft.edit((w) => {
      w.remove(["fields"]);
      w.set(["payload"], name);
    });
  };
  return (
    <>
      <Group align="flex-start" gap={8} wrap="nowrap">
        <SelectField
          draft={draft}
          path={["payload"]}
          label="Payload"
          placeholder="None: the event has its own fields"
          options={model.names("payload")}
          also={(w) => w.remove(["fields"])}
          style={{ flex: 1 }}
        />
        {!draft.readOnly && (
          <Button mt={24} variant="default" leftSection={<Plus size={14} />} onClick={create}>
            {payload ? "Extend it" : "New payload"}
          </Button>
        )}
      </Group>
      <Fields draft={draft} model={model} inherited={model.lineage(payload)} closed={!!payload} />
    </>
  );
}

const triggersOf = (agent: Sheet) => agent.texts(["trigger"]);

/** An agent names its triggers, so this edits the agents. */
function Agents({ draft, agents }: { draft: Draft; agents: Sheet[] }) {
  const running = agents.filter((agent) => triggersOf(agent).includes(draft.name));
  const choose = (names: string[]) => {
    for (const agent of agents) {
      const [index, count] = [triggersOf(agent).indexOf(draft.name), triggersOf(agent).length];
      if (index < 0 && names.includes(agent.name)) agent.insert(["trigger"], draft.name);
      if (index >= 0 && !names.includes(agent.name)) agent.remove(count > 1 ? ["trigger", index] : ["trigger"]);
    }
  };
  return (
    <Section title="Agents" about="Every one runs, in no promised order.">
      <MultiSelect
        aria-label="Agents that run on it"
        placeholder={running.length > 0 ? undefined : "None"}
        searchable
        hidePickedOptions
        nothingFoundMessage="No other agent"
        readOnly={draft.readOnly}
        data={agents.map(({ name }) => name)}
        value={running.map(({ name }) => name)}
        onChange={choose}
      />
      {draft.live && !draft.readOnly && (
        <Button
          component={Link}
          to={`/registry/agent/new?${new URLSearchParams({ trigger: draft.name, namespace: prefixOf(draft.name) })}`}
          variant="default"
          size="compact-sm"
          fz="xs"
          w="fit-content"
          leftSection={<Plus size={13} />}
        >
          New agent for this event
        </Button>
      )}
    </Section>
  );
}

export function EventDefinitionForm({ draft }: { draft: Draft }) {
  const model = useModel(draft);
  const agents = model.names("agent").map((name) => draft.other("agent", name));
  const ofType = (...types: string[]) => model.fieldsOf(draft).filter(({ type }) => types.includes(type));
  const at = (key: string) => ({ draft, path: [key], style: third });
  const follow = (name: string) => {
    for (const agent of agents) {
      // Only a trigger that this draft added: the name may pass through a live event's as it is typed.
      const added = triggersOf(agent).length - 1;
      if (agent.source !== agent.original && agent.text(["trigger", added]) === draft.name) {
        agent.set(["trigger", added], /^(\w*:)?$/.test(name) ? `${name}Untitled` : name);
      }
    }
  };
  return (
    <>
      <Identity draft={draft} onRename={follow}>
        <TextField
          {...at("type")}
          label="Type"
          placeholder={draft.unnamed ? "The name" : draft.name}
          description="The code that senders use."
          mono
        />
        <TextField {...at("subtype")} label="Subtype" description="A second code, under the type." mono />
        <SelectField
          {...at("classification")}
          label="Classification"
          fallback="event"
          description="A bundle event ends an agent's bundle."
          options={[
            { value: "event", label: "Event" },
            { value: "bundle", label: "Bundle" },
          ]}
        />
      </Identity>
      <Section title="Data" about="Its own fields, or a payload that events share.">
        <Data draft={draft} model={model} />
        <Grid>
          <FieldPicker
            {...at("id")}
            label="Id field"
            placeholder="None"
            description="A repeated id is a duplicate."
            shallow
            fields={ofType("string", "int", "decimal")}
          />
          <FieldPicker
            {...at("time")}
            label="Time field"
            placeholder="Its arrival"
            description="When it happened."
            shallow
            fields={ofType("time")}
          />
          <FieldPicker
            {...at("reference")}
            label="Reference field"
            placeholder="None"
            description="Whom or what it is about."
            shallow
            fields={ofType("string", "int", "decimal")}
          />
        </Grid>
      </Section>
      <Intake draft={draft} model={model} />
      <Agents draft={draft} agents={agents} />
      <Section title="Topics" about="An admin binds them to Kafka.">
        <Grid>
          <SelectField
            {...at("publish")}
            label="Publish to"
            placeholder="No topic"
            options={model.names("topic")}
            style={half}
          />
          <SelectField
            {...at("consume")}
            label="Consume from"
            placeholder="No topic"
            options={model.names("topic")}
            style={half}
          />
        </Grid>
      </Section>
      <Section title="Input and storage">
        <Grid>
          <TextField {...at("remember")} label="Remember ids for" placeholder="7d" style={half} />
          <TextField {...at("retention")} label="Keep events for" placeholder="Ever" style={half} />
          <InputFields draft={draft} />
        </Grid>
      </Section>
    </>
  );
}

export function PayloadForm({ draft }: { draft: Draft }) {
  const model = useModel(draft);
  return (
    <>
      <Identity draft={draft} />
      <Section title="Data">
        <Extends draft={draft} model={model} />
        <Fields draft={draft} model={model} inherited={model.lineage(draft.text(["extends"]))} />
      </Section>
      <Intake draft={draft} model={model} />
    </>
  );
}
