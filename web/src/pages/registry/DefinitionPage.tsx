import { Button, Stack, Tabs, Text } from "@mantine/core";
import { Activity, Lock, SearchX } from "lucide-react";
import type { ComponentType } from "react";
import { Link, useNavigate, useSearchParams } from "react-router";
import { useApi, useToken } from "@/api";
import {
  CheckIn,
  Deleted,
  type Draft,
  DraftBadges,
  History,
  Mistakes,
  MoreActions,
  PendingChanges,
  StaleNotice,
  UndoButtons,
  Usages,
  useDraft,
  type Written,
  write,
  YamlTab,
} from "@/editing";
import { Empty, Facts, KindName, Notice, Page, Panel, paths, Query, Tag, Time, useFilters } from "@/ui";
import { AgentForm } from "./forms/AgentForm";
import { EventDefinitionForm, PayloadForm } from "./forms/EventForms";
import { NamespaceForm, TableForm, TestForm, TopicForm } from "./forms/OtherForms";
import { type Edited, listed } from "./kinds";
import { Rows } from "./Rows";
import classes from "./registry.module.css";
import { Send } from "./Send";

const forms: Record<Edited, ComponentType<{ draft: Draft }>> = {
  event: EventDefinitionForm,
  payload: PayloadForm,
  table: TableForm,
  agent: AgentForm,
  namespace: NamespaceForm,
  topic: TopicForm,
  test: TestForm,
};

function templateOf(kind: Edited, params: URLSearchParams) {
  const prefix = params.get("namespace");
  const start: Record<string, Written | undefined> = {
    name: prefix ? `${prefix}:` : "",
    trigger: (kind === "agent" && params.get("trigger")) || undefined,
  };
  return write(`kind: ${kind}\n`, (w) => {
    for (const [key, value] of Object.entries(start)) w.set([key], value);
  });
}

function Aside({ draft }: { draft: Draft }) {
  const { live } = draft;
  const others = draft.sheets.slice(1);
  return (
    <aside className={classes.aside} aria-label="About this definition">
      {draft.checkError && <Notice tone="warn">The draft could not be checked. {draft.checkError.message}</Notice>}
      {draft.dirty && <Mistakes of={draft.allMistakes} own={draft} tone={draft.isNew ? "info" : "bad"} />}
      {draft.dirty && !draft.unnamed && !draft.checkError && draft.allMistakes.length === 0 && (
        <Notice tone="good">The server finds no mistakes.</Notice>
      )}
      {draft.isNew && (
        <Panel title={`A new ${draft.kind}`}>
          <Text c="dimmed">
            {listed[draft.kind as Edited].about} Your draft stays in this browser until you check it in.
          </Text>
        </Panel>
      )}
      {others.length > 0 && (
        <Panel title="Checked in with it">
          <Stack gap={8}>
            {others.map(({ kind, name }) => (
              <KindName key={`${kind} ${name}`} kind={kind}>
                {name}
              </KindName>
            ))}
          </Stack>
        </Panel>
      )}
      {live && (
        <Panel title="Usages">
          {live.usages.length > 0 ? (
            <Usages of={live.usages} />
          ) : (
            <Text c="dimmed">Nothing uses this {draft.kind}.</Text>
          )}
        </Panel>
      )}
      {live?.time && !live.readOnly && (
        <Panel title="Live version">
          <Facts of={{ Version: live.version, Author: live.author, "Time (UTC)": <Time value={live.time} /> }} />
        </Panel>
      )}
    </aside>
  );
}

/** A name that has no definition: it may have been deleted, or be an event that a strategy infers. */
function Missing({ draft }: { draft: Draft }) {
  const { kind, name } = draft;
  const stream = useApi("getStream", { path: { event: name } }, { enabled: kind === "event" }).data;
  if (stream) {
    return (
      <Panel title="Fields">
        <Stack>
          <Text c="dimmed">
            This event has no definition of its own. Its fields are inferred from the strategy that emits it.
          </Text>
          <Facts
            of={Object.fromEntries(
              stream.fields.map((field) => [
                field.name,
                <span key="type" className="mono">
                  {field.type}
                </span>,
              ]),
            )}
          />
        </Stack>
      </Panel>
    );
  }
  return (
    <Deleted draft={draft}>
      <Empty icon={SearchX} title={`There is no ${kind} named ${name}`}>
        The link may be mistyped.
      </Empty>
    </Deleted>
  );
}

function Actions({ draft }: { draft: Draft }) {
  const navigate = useNavigate();
  const { kind, name, live } = draft;
  return (
    <>
      {kind === "event" && live && (
        <Button
          component={Link}
          to={paths.events({ event: name })}
          variant="default"
          size="xs"
          leftSection={<Activity size={14} />}
        >
          Find events
        </Button>
      )}
      <UndoButtons draft={draft} />
      <MoreActions draft={draft} />
      <CheckIn
        draft={draft}
        onDone={(change) => {
          if (!live)
            void navigate(change.state === "applied" ? paths.definition(kind, name) : `/changes/${change.id}`, {
              replace: true,
            });
        }}
      />
    </>
  );
}

function Body({ draft, kind }: { draft: Draft; kind: Edited }) {
  const { live } = draft;
  const Form = forms[kind];
  const [filters, setFilters] = useFilters({ tab: "definition" });
  const tabs = Object.entries({
    definition: "Definition",
    send: kind === "event" && live && "Send",
    rows: kind === "table" && live && "Rows",
    yaml: kind !== "test" && "YAML",
    history: live && !live.readOnly && "History",
  }).filter(([, title]) => title);
  const tab = tabs.some(([value]) => value === filters.tab) ? filters.tab : "definition";
  return (
    <Tabs
      color="var(--accent)"
      value={tab}
      onChange={(value) => setFilters({ tab: value ?? undefined }, { push: true })}
      className={classes.frame}
    >
      <Tabs.List px={12} aria-label="Views">
        {tabs.map(([value, title]) => (
          <Tabs.Tab key={value} value={value}>
            {title}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      <Tabs.Panel key={tab} value={tab} className={classes.scroller} tabIndex={0}>
        {live && <PendingChanges kind={kind} name={draft.name} />}
        <StaleNotice draft={draft} />
        {tab === "send" && <Send name={draft.name} dirty={draft.dirty} />}
        {tab === "rows" && <Rows name={draft.name} />}
        {tab === "history" && <History draft={draft} />}
        {(tab === "definition" || tab === "yaml") && (
          <div className={classes.columns}>
            <Stack miw={0}>
              {live?.readOnly ? (
                <Notice>This {kind} is bound on the server's own disk, and can be changed only there.</Notice>
              ) : tab === "yaml" ? (
                draft.sheets.map((sheet, index) => (
                  // biome-ignore lint/suspicious/noArrayIndexKey: a new definition's name changes as it is typed.
                  <YamlTab key={index} draft={sheet} />
                ))
              ) : draft.broken ? (
                <Notice tone="bad">
                  The form cannot show text that is not YAML. Mend it in the YAML tab, or undo. {draft.broken}
                </Notice>
              ) : (
                <Form draft={draft} />
              )}
            </Stack>
            <Aside draft={draft} />
          </div>
        )}
      </Tabs.Panel>
    </Tabs>
  );
}

export function DefinitionPage({ kind, name }: { kind: Edited; name?: string }) {
  const [params] = useSearchParams();
  const { role } = useToken();
  const draft = useDraft(kind, name, name === undefined ? templateOf(kind, params) : undefined);
  const isMissing = name !== undefined && !draft.live && !draft.dirty;
  const isBarred = name === undefined && draft.readOnly;
  const isShown = !!draft.query.data && !isMissing && !isBarred;
  return (
    <Page
      fill={isShown}
      title={name ?? `New ${kind}`}
      crumbs={[
        { label: "Registry", to: "/registry" },
        { label: listed[kind].plural, to: `/registry/${kind}` },
      ]}
      badges={
        isShown && (
          <>
            <DraftBadges draft={draft} />
            {draft.readOnly && <Tag icon={Lock}>Read only</Tag>}
          </>
        )
      }
      actions={isShown && <Actions draft={draft} />}
    >
      <Query of={draft.query}>
        {() => {
          if (isBarred)
            return (
              <Empty icon={Lock} title={`The role ${role} may not create this`}>
                Ask an admin for a token with another role.
              </Empty>
            );
          return isMissing ? <Missing draft={draft} /> : <Body draft={draft} kind={kind} />;
        }}
      </Query>
    </Page>
  );
}
