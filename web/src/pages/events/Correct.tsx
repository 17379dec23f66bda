import { Button, Group, SimpleGrid, Stack, Text, TextInput } from "@mantine/core";
import { Redo2 } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import { useNavigate } from "react-router";
import { notify, notifyFailure, useAction, useApi } from "@/api";
import { Loading, Notice, Panel, paths, Switcher } from "@/ui";
import { inputsOf, type Tracked, textOf } from "./draft";

// It is large, and most corrections need only the form.
const Editor = lazy(async () => ({ default: (await import("@/ui/Editor")).Editor }));

const words = (text: string) => text.toLowerCase().split(/[^\p{L}\p{N}_]+/u);

/** Corrects a rejected or errored event, sends it again, and opens the event that comes of it. */
export function Correct({ event }: { event: Tracked }) {
  const navigate = useNavigate();
  const [original] = useState(() => textOf(event));
  const [text, setText] = useState(original);
  const [mode, setMode] = useState("form");
  const stream = useApi("getStream", { path: { event: event.event ?? "" } }, { enabled: !!event.event });
  const resend = useAction("resendEvent", { inline: true });
  const inputs = stream.data && inputsOf(text, stream.data.fields);
  const asForm = mode === "form" && inputs?.length;
  const changed = text !== original;

  async function send() {
    const { results } = await resend.mutateAsync({
      path: { eventId: event.eventId },
      body: changed ? text : undefined,
    });
    for (const { eventId, status } of results) {
      const said = `Sent again as event ${eventId}, which is ${{ accepted: "accepted", duplicate: "a duplicate", rejected: "rejected too", error: "in error" }[status]}.`;
      if (status === "accepted" || status === "duplicate") notify(said);
      else notifyFailure(new Error(said));
      await navigate(paths.event(eventId));
    }
  }

  if (stream.isLoading) return <Loading />;
  return (
    <Panel
      title="Correct and resend"
      actions={
        !!inputs?.length && (
          <Switcher label="Edit as" views={{ form: "Form", text: "Text" }} value={mode} onChange={setMode} />
        )
      }
    >
      <form
        onSubmit={(submit) => {
          submit.preventDefault();
          send().catch(() => {}); // The form shows it.
        }}
      >
        <Stack gap="sm">
          {asForm ? (
            <SimpleGrid cols={2} spacing="sm" verticalSpacing={8}>
              {inputs.map((input) => (
                <TextInput
                  key={input.name}
                  size="xs"
                  label={input.name}
                  placeholder={input.type}
                  description={input.nested && "Edit this one as text."}
                  readOnly={input.nested}
                  value={input.text}
                  error={event.messages?.find((message) => words(message).includes(input.name.toLowerCase()))}
                  onChange={({ currentTarget }) => setText(input.with(currentTarget.value))}
                />
              ))}
            </SimpleGrid>
          ) : (
            <Suspense fallback={<Loading />}>
              <Editor
                label="The corrected event"
                language={original.startsWith("{") ? "json" : "text"}
                value={text}
                onChange={(typed) => {
                  setMode("text");
                  setText(typed);
                }}
                style={{ minHeight: 120, maxHeight: 420 }}
              />
            </Suspense>
          )}
          {resend.error && <Notice tone="bad">{resend.error.message}</Notice>}
          <Group gap="xs">
            <Button
              type="submit"
              size="xs"
              leftSection={<Redo2 size={14} />}
              loading={resend.isPending}
              disabled={changed && !text.trim()}
            >
              {changed ? "Resend corrected" : "Resend unchanged"}
            </Button>
            {changed && (
              <Button size="xs" variant="default" onClick={() => setText(original)}>
                Undo changes
              </Button>
            )}
            <Text size="xs" c="dimmed">
              It becomes a new event. This one is kept as it was sent.
            </Text>
          </Group>
        </Stack>
      </form>
    </Panel>
  );
}
