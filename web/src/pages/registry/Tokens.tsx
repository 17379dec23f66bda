import { Button, Group, Modal, Radio, Stack, Text, TextInput } from "@mantine/core";
import { Lock, Plus } from "lucide-react";
import { useState } from "react";
import { type Schemas, useAction, useApi, useCan, useToken } from "@/api";
import { CodeBlock, type Column, Confirm, DataTable, Empty, Notice, Panel, Query, StatusBadge, Tag, Time } from "@/ui";
import { RegistryPage } from "./RegistryPage";

type Token = Schemas["Token"];

const roles: Record<Token["role"], string> = {
  sender: "Sends events, and nothing else.",
  viewer: "Reads, with sensitive values masked.",
  operator: "Also sends, corrects, stops and starts, and writes rows.",
  author: "Also changes definitions, and approves others' changes.",
  admin: "Also manages topics, tokens and backups.",
};

function NewToken({ onClose }: { onClose: () => void }) {
  const [asked, setAsked] = useState<Required<Schemas["TokenRequest"]>>({ name: "", role: "viewer", source: "" });
  const create = useAction("createToken", { inline: true });
  const made = create.data;
  return (
    <Modal
      opened
      onClose={onClose}
      closeOnClickOutside={!made}
      title={made ? `The secret of ${made.name}` : "New token"}
      size={520}
      centered
    >
      {made ? (
        <Stack>
          <Notice tone="warn">Copy it now. It is shown only this once.</Notice>
          <CodeBlock text={made.secret} />
          <Group justify="flex-end">
            <Button onClick={onClose}>Done</Button>
          </Group>
        </Stack>
      ) : (
        <form
          onSubmit={(event) => {
            event.preventDefault();
            create.mutate({
              body: {
                name: asked.name.trim(),
                role: asked.role,
                source: (asked.role === "sender" && asked.source) || undefined,
              },
            });
          }}
        >
          <Stack>
            <TextInput
              label="Name"
              description="Who or what holds it. The audit log shows this name."
              data-autofocus
              autoComplete="off"
              value={asked.name}
              onChange={(event) => setAsked({ ...asked, name: event.currentTarget.value })}
            />
            <Radio.Group
              label="Role"
              value={asked.role}
              onChange={(role) => setAsked({ ...asked, role: role as Token["role"] })}
            >
              <Stack gap={8} mt={4}>
                {Object.entries(roles).map(([role, about]) => (
                  <Radio key={role} value={role} label={role} description={about} />
                ))}
              </Stack>
            </Radio.Group>
            {asked.role === "sender" && (
              <TextInput
                label="Source"
                description="The only source that it may send as."
                placeholder="Any"
                value={asked.source}
                onChange={(event) => setAsked({ ...asked, source: event.currentTarget.value })}
              />
            )}
            {create.error && <Notice tone="bad">{create.error.message}</Notice>}
            <Group justify="flex-end" gap="xs">
              <Button variant="default" onClick={onClose}>
                Cancel
              </Button>
              <Button type="submit" disabled={!asked.name.trim()} loading={create.isPending}>
                Create token
              </Button>
            </Group>
          </Stack>
        </form>
      )}
    </Modal>
  );
}

export function Tokens() {
  const me = useToken();
  const may = useCan()("listTokens");
  const query = useApi("listTokens", {}, { enabled: may });
  const revoke = useAction("revokeToken", { inline: true, done: "The token is revoked" });
  const [creating, setCreating] = useState(false);
  const [doomed, setDoomed] = useState<string>();
  const columns: Column<Token>[] = [
    {
      header: "Name",
      cell: ({ name }) => (
        <Text span inherit fw={500}>
          {name} {name === me.name && <Tag tone="accent">You</Tag>}
        </Text>
      ),
    },
    { header: "Role", cell: ({ role }) => <Tag>{role}</Tag> },
    { header: "Source", cell: ({ source }) => source },
    { header: "Created (UTC)", width: 180, cell: ({ created }) => <Time value={created} /> },
    { header: "State", width: 110, cell: ({ revoked }) => <StatusBadge status={revoked ? "revoked" : "active"} /> },
    {
      header: "Revoke",
      hideHeader: true,
      width: 90,
      cell: ({ name, revoked }) =>
        !revoked && (
          <Button variant="default" size="compact-xs" aria-label={`Revoke ${name}`} onClick={() => setDoomed(name)}>
            Revoke
          </Button>
        ),
    },
  ];
  return (
    <RegistryPage
      about="A token lets a person sign in, or a system send events. Its role says what it may do."
      actions={
        may && (
          <Button size="xs" leftSection={<Plus size={14} />} onClick={() => setCreating(true)}>
            New token
          </Button>
        )
      }
    >
      <Panel flush>
        {may ? (
          <Query of={query}>
            {({ tokens }) => <DataTable label="Tokens" columns={columns} rows={tokens} rowKey={({ name }) => name} />}
          </Query>
        ) : (
          <Empty icon={Lock} title={`The role ${me.role} may not see tokens`} />
        )}
      </Panel>
      {creating && <NewToken onClose={() => setCreating(false)} />}
      {doomed && (
        <Confirm
          opened
          onClose={() => setDoomed(undefined)}
          title={`Revoke ${doomed}?`}
          verb="Revoke"
          danger
          onConfirm={() => revoke.mutateAsync({ path: { name: doomed } })}
        >
          Its secret stops working at once, and its name cannot be used again.{" "}
          {doomed === me.name && "You are signed in with it, and will be signed out."}
        </Confirm>
      )}
    </RegistryPage>
  );
}
