// What a change is made of, for the check-in and for the change's own page.
import { Group, Progress, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { Problem, type Schemas } from "@/api";
import { CodeBlock, formatCount, type Kind, KindIcon, Notice, paths, Tag, type Tone } from "@/ui";
import { Diff } from "@/ui/Diff";
import type { Change } from "./definitions";
import classes from "./editing.module.css";
import { describe } from "./useCheck";
import type { Path } from "./yaml";

export function Box({ head, children }: { head: ReactNode; children: ReactNode }) {
  return (
    <div className={classes.box}>
      <header>{head}</header>
      {children}
    </div>
  );
}

const actions: Record<string, [string, Tone]> = {
  add: ["New", "good"],
  change: ["Changed", "info"],
  delete: ["Deleted", "bad"],
};

interface EditProps {
  edit: {
    kind: string;
    name: string;
    action: string;
    before?: string;
    after?: string;
    version?: number;
    diff?: string;
  };
  linked?: boolean;
}

export function EditDiff({
  edit: { kind, name, action, before = "", after = "", version, diff = "" },
  linked,
}: EditProps) {
  // That of a table's rows follows that of its text.
  const rows = diff.split(/^--- .*\n\+\+\+ .*\n/m)[before === after ? 1 : 2];
  const [word, tone] = actions[action] ?? [action, "neutral"];
  return (
    <Box
      head={
        <>
          <KindIcon kind={kind as Kind} size={14} />
          {linked ? <Link to={paths.definition(kind, name)}>{name}</Link> : name}
          <Text span c="dimmed" size="xs" mr="auto">
            {kind}
            {version ? `, version ${version}` : ""}
          </Text>
          <Tag tone={tone}>{word}</Tag>
        </>
      }
    >
      {before === after ? (
        <Text c="dimmed" p="sm">
          Its text is the same.
        </Text>
      ) : (
        <Diff before={before} after={after} />
      )}
      {rows && (
        <details className={classes.rows} open={action === "change"}>
          <summary>What differs in its rows</summary>
          <CodeBlock text={rows} />
        </details>
      )}
    </Box>
  );
}

const fates: Record<string, [string, Tone]> = {
  kept: ["State kept", "good"],
  warmed: ["Warmed", "info"],
  dropped: ["State dropped", "warn"],
};

/** What a change does to the state of strategies. */
export function Effects({ change: { effects, notes } }: { change: Change }) {
  return (
    <Stack gap={8}>
      {effects.length === 0 && <Text c="dimmed">No strategy's state is affected.</Text>}
      {effects.map(({ strategy, fate, message, partialFrom }) => {
        const [word, tone] = fates[fate] ?? [fate, "neutral"];
        return (
          <Group key={strategy} gap={8} wrap="nowrap" align="baseline">
            <Tag tone={partialFrom ? "warn" : tone}>{partialFrom ? "Partly warmed" : word}</Tag>
            <Text>{message}</Text>
          </Group>
        );
      })}
      {notes?.map((note) => (
        <Notice key={note} tone="warn">
          {note}
        </Notice>
      ))}
    </Stack>
  );
}

export function Warming({ change: { progress } }: { change: Change }) {
  const { done = 0, total = 0 } = progress ?? {};
  return (
    <Stack gap={6}>
      <Progress aria-label="Warming" value={total > 0 ? (100 * done) / total : 0} animated />
      <Text c="dimmed">
        Warming from the journal: {formatCount(done)} of {formatCount(total)}. The old version runs until the new one
        has caught up.
      </Text>
    </Stack>
  );
}

const maxListed = 20;

interface MistakesProps {
  of: readonly (Schemas["Mistake"] & { path?: Path })[];
  own?: { kind: string; name: string };
  tone?: Tone;
}

/** Mistakes, each with its place. Those of another definition than `own` name it. */
export function Mistakes({ of, own, tone = "bad" }: MistakesProps) {
  if (of.length === 0) return null;
  return (
    <Notice tone={tone}>
      <ul aria-label="Mistakes" className={classes.mistakes}>
        {of.slice(0, maxListed).map((m) => (
          <li key={`${m.kind} ${m.name} ${m.line} ${m.column} ${m.message}`}>
            <b>
              {[
                (m.kind !== own?.kind || m.name !== own.name) && `${m.kind} ${m.name}`,
                ...(m.path?.length && m.path[0] !== "kind"
                  ? m.path.map((part) => (typeof part === "number" ? part + 1 : part))
                  : [m.line > 1 && `line ${m.line}`]),
              ]
                .filter(Boolean)
                .join(" › ")}
            </b>{" "}
            {describe(m)}
          </li>
        ))}
        {of.length > maxListed && <li>And {of.length - maxListed} more.</li>}
      </ul>
    </Notice>
  );
}

/** Why a call that takes definitions failed. */
export function Refusal({ error }: { error: Error | null }) {
  if (!error) return null;
  const mistakes = error instanceof Problem ? error.body.mistakes : undefined;
  return mistakes?.length ? <Mistakes of={mistakes} /> : <Notice tone="bad">{error.message}</Notice>;
}
