import { ActionIcon, Button, Select, Text } from "@mantine/core";
import { Plus, Search, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link, useNavigate } from "react-router";
import { type Definition, DeleteDefinition, useDefinitions, useMayEdit } from "@/editing";
import { type Column, DataTable, Empty, kinds, Panel, paths, Query, SearchFilter, useFilters } from "@/ui";
import { changedColumn, columnsOf, nameColumn } from "./columns";
import { type Listed, listed, prefixOf } from "./kinds";
import { RegistryPage } from "./RegistryPage";

export function KindList({ kind }: { kind: Listed }) {
  const { query, all } = useDefinitions();
  const mayEdit = useMayEdit()(kind);
  const navigate = useNavigate();
  const [filters, setFilters] = useFilters({ q: "", namespace: "" });
  const [doomed, setDoomed] = useState<Definition>();
  const { plural, about } = listed[kind];
  const ofKind = all.filter((d) => d.kind === kind).sort((a, b) => a.name.localeCompare(b.name));
  const prefixes =
    kind === "test" ? [] : [...new Set([filters.namespace, ...ofKind.map((d) => prefixOf(d.name))])].filter(Boolean);
  const shown = ofKind.filter(
    ({ name, source = "" }) =>
      (!filters.namespace || prefixOf(name) === filters.namespace) &&
      `${name} ${source}`.toLowerCase().includes(filters.q.trim().toLowerCase()),
  );
  const remove: Column<Definition> = {
    header: "Delete",
    hideHeader: true,
    width: 50,
    cell: (d) =>
      !d.readOnly && (
        <ActionIcon aria-label={`Delete ${d.name}`} c="dimmed" display="flex" onClick={() => setDoomed(d)}>
          <Trash2 size={14} />
        </ActionIcon>
      ),
  };
  const create = mayEdit && (
    <Button
      component={Link}
      to={`/registry/${kind}/new${filters.namespace && `?${new URLSearchParams({ namespace: filters.namespace })}`}`}
      size="xs"
      leftSection={<Plus size={14} />}
    >
      New {kind}
    </Button>
  );
  return (
    <RegistryPage about={about} actions={create}>
      <Panel
        flush
        toolbar={
          ofKind.length > 0 && (
            <>
              <SearchFilter
                label="Filter"
                placeholder="Filter by name, label or content"
                value={filters.q}
                onChange={(q) => setFilters({ q })}
              />
              {prefixes.length > 0 && (
                <Select
                  aria-label="Namespace"
                  placeholder="Any namespace"
                  size="xs"
                  clearable
                  data={prefixes}
                  value={filters.namespace || null}
                  onChange={(value) => setFilters({ namespace: value ?? "" })}
                />
              )}
              <Text size="xs" c="dimmed" role="status" ml="auto">
                {shown.length} of {ofKind.length}
              </Text>
            </>
          )
        }
      >
        <Query of={query}>
          {() => (
            <DataTable
              label={plural}
              columns={[nameColumn, ...columnsOf(kind, all), changedColumn, ...(mayEdit ? [remove] : [])]}
              rows={shown}
              rowKey={(d) => d.name}
              onRowClick={kind === "connection" ? undefined : (d) => navigate(paths.definition(kind, d.name))}
              empty={
                ofKind.length > 0 ? (
                  <Empty icon={Search} title={`No ${kind} matches`}>
                    Change the filters.
                  </Empty>
                ) : (
                  <Empty icon={kinds[kind].icon} title={`There are no ${plural.toLowerCase()} yet`}>
                    {mayEdit && `Begin with New ${kind}, above.`}
                  </Empty>
                )
              }
            />
          )}
        </Query>
      </Panel>
      {doomed && (
        <DeleteDefinition
          definition={doomed}
          opened
          onClose={() => setDoomed(undefined)}
          leaveTo={location.pathname + location.search}
        />
      )}
    </RegistryPage>
  );
}
