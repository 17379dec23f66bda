import { Button, Group, Modal, Stack, Text, TextInput } from "@mantine/core";
import { useState } from "react";
import { notify } from "@/api";
import { type Draft, useDefinitions, write } from "@/editing";
import { CodeBlock } from "@/ui";

/** Adds a run to the draft as a test, so that it is checked in with the strategy that passes it. */
export function SaveAsTest({ draft, test, onClose }: { draft: Draft; test: string; onClose: () => void }) {
  const [typed, setName] = useState("");
  const name = typed.trim();
  const slot = `new test ${name}`;
  const isTaken = Boolean(useDefinitions().find("test", name) ?? draft.attached(slot));
  const source = name ? write(test, (w) => w.set(["name"], name)) : test;
  return (
    <Modal opened onClose={onClose} title="Save the run as a test" size={680}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          draft.attach(slot, "test", source);
          notify("The test is in the draft: check it in to keep it");
          onClose();
        }}
      >
        <Stack>
          <TextInput
            label="Name of the test"
            placeholder="What it shows"
            data-autofocus
            autoComplete="off"
            error={isTaken && "A test has this name"}
            value={typed}
            onChange={(event) => setName(event.currentTarget.value)}
          />
          <CodeBlock text={source} />
          <Group justify="flex-end" gap="xs">
            <Text size="xs" c="dimmed" mr="auto">
              It is checked in with the draft.
            </Text>
            <Button variant="default" onClick={onClose}>
              Cancel
            </Button>
            <Button type="submit" disabled={!name || isTaken}>
              Add to the draft
            </Button>
          </Group>
        </Stack>
      </form>
    </Modal>
  );
}
