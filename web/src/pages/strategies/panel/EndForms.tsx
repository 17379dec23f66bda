// The forms of the two shapes that every strategy has.
import { Autocomplete } from "@mantine/core";
import { useState } from "react";
import { useApi } from "@/api";
import { ExpressionMap, errorAt, FieldPicker, FlagField, SelectField, TextField, useDefinitions } from "@/editing";
import { Choices, type FormProps, fieldsAt, More } from "./form";

export function SourceForm({ draft, shape, at }: FormProps) {
  const streams = useApi("listStreams").data?.events ?? [];
  const isSystem = draft.text(["time"]) === "arrival";
  return (
    <>
      {draft.isNew && <TextField {...at("name")} label="Name" placeholder="LargePayment" keep />}
      <SelectField
        {...at("from")}
        label="Events"
        placeholder="What it reads"
        multiple
        options={streams.map(({ name }) => name).filter((name) => name !== draft.name)}
      />
      <FieldPicker
        {...at("key")}
        label="Key"
        placeholder="One key for all"
        description="Each key has its own windows and patterns."
        multiple
        fields={fieldsAt(draft, "source", "after")}
      />
      <Choices
        label="Time"
        readOnly={draft.readOnly}
        options={{ event: "Event time", arrival: "System time" }}
        description={isSystem ? "When each event arrives." : "When each event says that it happened."}
        value={isSystem ? "arrival" : "event"}
        onChange={(time) => draft.set(["time"], time === "arrival" ? time : undefined)}
      />
      <TextField {...at("label")} label="Label" placeholder="The name that people see" />
      <TextField {...at("description")} label="Description" multiline />
      <More shape={shape} keys={["lateness", "forget", "ordered", "shadow", "shortLabel"]}>
        <TextField
          {...at("lateness")}
          label="Lateness"
          placeholder="10s"
          description="How long time windows and patterns wait for stragglers."
        />
        <TextField
          {...at("forget")}
          label="Forget"
          placeholder="Never"
          description="Drops the state of a key that has been idle this long."
        />
        <TextField {...at("shortLabel")} label="Short label" />
        <FlagField {...at("ordered")} label="Ordered" description="Holds events, and takes them in time order." />
        <FlagField {...at("shadow")} label="Shadow" description="Only records what it would emit." />
      </More>
    </>
  );
}

export function EmitForm({ draft, fields, at }: FormProps) {
  const events = useDefinitions().names("event");
  const [event, once] = [at("event").path, at("once").path];
  // The choice stays while its duration is being retyped.
  const [retyping, setRetyping] = useState(false);
  const isOnce = retyping || draft.get(once) !== undefined;
  const clear = (path: typeof once) => draft.remove(path, { prune: true });
  return (
    <>
      <Autocomplete
        size="xs"
        label="Event"
        placeholder={draft.name}
        data={events}
        readOnly={draft.readOnly}
        error={errorAt(draft, event)}
        value={draft.text(event)}
        onChange={(name) => (name ? draft.set(event, name) : clear(event))}
      />
      <Choices
        label="Emit event"
        readOnly={draft.readOnly}
        options={{ always: "As it happens", once: "Only once" }}
        value={isOnce ? "once" : "always"}
        onChange={(when) => (when === "once" ? draft.set(once, "1h") : clear(once))}
      />
      {isOnce && (
        <div onFocusCapture={() => setRetyping(true)} onBlurCapture={() => setRetyping(false)}>
          <TextField {...at("once")} prune label="In" description="A key's repeats within this time are suppressed." />
        </div>
      )}
      <ExpressionMap {...at("fields")} label="Fields" description="With none, it has the whole row." fields={fields} />
    </>
  );
}
