import { Button, Group, Stack, Text, UnstyledButton } from "@mantine/core";
import { HistoryIcon } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "react-router";
import { call, queryClient, useApi } from "@/api";
import { Confirm, Empty, Loading, Notice, Query, Tag, Time, useFilters } from "@/ui";
import { Diff } from "@/ui/Diff";
import { Box } from "./ChangeParts";
import classes from "./editing.module.css";
import { announce } from "./outcome";
import type { Sheet } from "./useDraft";

/** A definition's versions, each with what it changed, and a way back to it. The URL's `version` is the one shown. */
export function History({ draft: { kind, name, live, readOnly } }: { draft: Sheet }) {
  const query = useApi("listVersions", { path: { kind, name } });
  const [filters, setFilters] = useFilters({ version: "" });
  const [asking, setAsking] = useState(false);
  return (
    <Query of={query}>
      {({ versions }) => {
        const index = Math.max(
          0,
          versions.findIndex(({ version }) => String(version) === filters.version),
        );
        const [shown, before] = [versions[index], versions[index + 1]];
        if (!shown) return <Empty icon={HistoryIcon} title="There are no versions yet" />;
        const rollBack = async () => {
          const body = {
            version: shown.version,
            base: versions[0]?.version ?? 0,
            comment: `Roll back to version ${shown.version}`,
          };
          await announce(await call("rollbackDefinition", { path: { kind, name }, body }));
          setFilters({ version: "" });
          void queryClient.invalidateQueries();
        };
        return (
          <div className={classes.history}>
            <nav aria-label="Versions" className={classes.box}>
              {versions.map((v) => (
                <UnstyledButton
                  key={v.version}
                  className={classes.version}
                  aria-current={v === shown}
                  onClick={() => setFilters({ version: String(v.version) })}
                >
                  <Group gap={8} component="span">
                    <Text span fw={600}>
                      Version {v.version}
                    </Text>
                    {v.version === live?.version && <Tag tone="good">Live</Tag>}
                    {v.deleted && <Tag tone="bad">Deleted</Tag>}
                  </Group>
                  <Text span display="block">
                    {v.comment}
                  </Text>
                  <Text span display="block" size="xs" c="dimmed">
                    {v.author}
                    {v.approver && `, approved by ${v.approver}`} · <Time value={v.time} />
                  </Text>
                </UnstyledButton>
              ))}
            </nav>
            <Box
              head={
                <>
                  <Text fw={500} mr="auto" lh="26px">
                    {before ? `From version ${before.version} to ${shown.version}` : "The first version"}
                  </Text>
                  {shown.change && <Link to={`/changes/${shown.change}`}>Change {shown.change}</Link>}
                  {!readOnly && !shown.deleted && shown.version !== live?.version && (
                    <Button variant="default" size="compact-sm" fz="xs" onClick={() => setAsking(true)}>
                      Roll back to this version
                    </Button>
                  )}
                </>
              }
            >
              <Diff before={before?.source ?? ""} after={shown.source ?? ""} context={8} />
            </Box>
            <Confirm
              opened={asking}
              onClose={() => setAsking(false)}
              title={`Roll back to version ${shown.version}?`}
              verb="Roll back"
              size={720}
              onConfirm={rollBack}
            >
              <Stack gap="sm">
                <Text>This makes a new version. The history stays as it is.</Text>
                <Box head="From the live version">
                  <Diff before={live?.source ?? ""} after={shown.source ?? ""} />
                </Box>
              </Stack>
            </Confirm>
          </div>
        );
      }}
    </Query>
  );
}

/** For a name that is not live: the way to restore it if it was deleted, or else the children. */
export function Deleted({ draft, children }: { draft: Sheet; children: ReactNode }) {
  const { data, isLoading } = useApi("listVersions", { path: { kind: draft.kind, name: draft.name } });
  if (isLoading) return <Loading />;
  if (!data?.versions.length) return children;
  return (
    <>
      <Notice tone="warn">This {draft.kind} was deleted. Rolling back to one of its versions restores it.</Notice>
      <History draft={draft} />
    </>
  );
}
