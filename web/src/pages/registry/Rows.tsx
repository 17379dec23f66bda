import { ActionIcon, Button, FileButton, Group, Modal, Stack, Text } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { Pencil, Plug, Plus, Search, Table2, Trash2, Upload } from "lucide-react";
import { useRef, useState } from "react";
import { Problem, type Schemas, stringifyJson, useAction, useApi, useCan, usePages } from "@/api";
import { EventForm } from "@/editing";
import {
  type Column,
  Confirm,
  DataTable,
  Empty,
  formatBytes,
  formatCount,
  LoadMore,
  Notice,
  Panel,
  Query,
  SearchFilter,
  useFilters,
  Value,
} from "@/ui";

type Table = Schemas["Table"];
type Row = Record<string, unknown>;

const pageSize = 100;
const pauseMs = 200;

const keyOf = ({ key }: Table, row: Row) => key.map((name) => String(row[name] ?? ""));
const rows = (count: number) => `${formatCount(count)} ${count === 1 ? "row" : "rows"}`;
const describeWrite = ({ rows: all, existed }: Schemas["Written"]) =>
  `Wrote ${rows(all)}: ${formatCount(all - existed)} new, ${formatCount(existed)} replaced`;

/** What is wrong with one row, without the words about files and lines. */
const problemsOf = (error: Error) =>
  (error instanceof Problem && error.body.errors?.map(({ message }) => message)) || [error.message];

function RowDialog({ table, row, onClose }: { table: Table; row?: Row; onClose: () => void }) {
  const [value, setValue] = useState(row ?? {});
  const save = useAction("upsertRows", { inline: true, done: row ? "The row is saved" : "The row is added" });
  return (
    <Modal
      opened
      onClose={onClose}
      title={row ? `Edit the row ${keyOf(table, row).join(", ")}` : `Add a row to ${table.name}`}
      size="lg"
      centered
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          const input = { path: { name: table.name }, query: { onlyNew: !row }, body: stringifyJson(value) };
          save.mutate(input, { onSuccess: onClose });
        }}
      >
        <Stack>
          <EventForm fields={table.fields} value={value} onChange={setValue} locked={row && table.key} />
          {save.error &&
            problemsOf(save.error).map((text) => (
              <Notice key={text} tone="bad">
                {text}
              </Notice>
            ))}
          <Group justify="flex-end" gap="xs">
            <Button variant="default" onClick={onClose}>
              Cancel
            </Button>
            <Button type="submit" loading={save.isPending}>
              Save row
            </Button>
          </Group>
        </Stack>
      </form>
    </Modal>
  );
}

function UploadButton({ table }: { table: Table }) {
  const [file, setFile] = useState<File | null>(null);
  const reset = useRef<() => void>(null);
  const upsert = useAction("upsertRows", { inline: true, done: describeWrite });
  const close = () => {
    setFile(null);
    reset.current?.();
  };
  return (
    <>
      <FileButton onChange={setFile} resetRef={reset}>
        {(props) => (
          <Button {...props} variant="default" size="xs" leftSection={<Upload size={14} />}>
            Upload a file
          </Button>
        )}
      </FileButton>
      {file && (
        <Confirm
          opened
          onClose={close}
          title={`Upload ${file.name}?`}
          verb="Upload"
          onConfirm={() => upsert.mutateAsync({ path: { name: table.name }, body: file })}
        >
          Its {formatBytes(file.size)} are read as CSV, JSON or JSON Lines. Its rows replace those with the same key,
          and other rows stay. If any row is wrong, none is written.
        </Confirm>
      )}
    </>
  );
}

function Browser({ table }: { table: Table }) {
  const mayWrite = useCan()("upsertRows");
  const path = { name: table.name };
  const [filters, setFilters] = useFilters(Object.fromEntries(table.key.map((name) => [`key.${name}`, ""])));
  const [sought] = useDebouncedValue(JSON.stringify(Object.values(filters)), pauseMs);
  const key = JSON.parse(sought) as string[];
  const isSearch = key.every(Boolean);
  const pages = usePages("listRows", { path, query: isSearch ? { key } : { limit: pageSize } });
  const remove = useAction("deleteRows", { inline: true, done: "The row is deleted" });
  const [dialog, setDialog] = useState<{ edit?: Row; remove?: Row }>();
  const close = () => setDialog(undefined);
  const shown = (pages.data?.pages.flatMap((page) => page.rows) ?? []) as Row[];
  const columns = table.fields.map(
    ({ name = "", type }): Column<Row> => ({
      header: table.key.includes(name) ? `${name} (key)` : name,
      align: ["int", "decimal", "float"].includes(type) && !table.key.includes(name) ? "right" : undefined,
      cell: (row) => <Value of={row[name]} />,
    }),
  );
  if (mayWrite) {
    columns.push({
      header: "Row actions",
      hideHeader: true,
      width: 90,
      cell: (row) => (
        <Group gap={2} wrap="nowrap" justify="flex-end">
          <ActionIcon
            size={24}
            c="dimmed"
            aria-label={`Edit ${keyOf(table, row)}`}
            onClick={() => setDialog({ edit: row })}
          >
            <Pencil size={14} />
          </ActionIcon>
          <ActionIcon
            size={24}
            c="dimmed"
            aria-label={`Delete ${keyOf(table, row)}`}
            onClick={() => setDialog({ remove: row })}
          >
            <Trash2 size={14} />
          </ActionIcon>
        </Group>
      ),
    });
  }
  const doomed = dialog?.remove && keyOf(table, dialog.remove);
  return (
    <Panel
      flush
      toolbar={table.key.map((name) => (
        <SearchFilter
          key={name}
          label={`Find by ${name}`}
          placeholder={`Find by exact ${name}`}
          w={240}
          value={filters[`key.${name}`] ?? ""}
          onChange={(q) => setFilters({ [`key.${name}`]: q })}
        />
      ))}
      actions={
        <>
          <Text size="xs" c="dimmed" role="status">
            {pages.data && `${pages.hasNextPage ? "The first " : ""}${rows(shown.length)}`}
          </Text>
          {mayWrite && <UploadButton table={table} />}
          {mayWrite && (
            <Button size="xs" leftSection={<Plus size={14} />} onClick={() => setDialog({})}>
              Add row
            </Button>
          )}
        </>
      }
    >
      <Query of={pages}>
        {() => (
          <DataTable
            label="Rows"
            columns={columns}
            rows={shown}
            rowKey={(_, index) => String(index)}
            empty={
              <Empty
                icon={isSearch ? Search : Table2}
                title={isSearch ? "No row has this key" : "This table has no rows yet"}
              >
                {!isSearch && "Rows come from here, from a file, from the API and from agents."}
              </Empty>
            }
          />
        )}
      </Query>
      <LoadMore of={pages} />
      {dialog && !doomed && <RowDialog table={table} row={dialog.edit} onClose={close} />}
      {doomed && (
        <Confirm
          opened
          onClose={close}
          title={`Delete the row ${doomed.join(", ")}?`}
          verb="Delete"
          danger
          onConfirm={() => remove.mutateAsync({ path, body: stringifyJson(dialog.remove) })}
        >
          From now on, a lookup of this key finds nothing.
        </Confirm>
      )}
    </Panel>
  );
}

/** The rows of a live table. They are written at once, with no check-in. */
export function Rows({ name }: { name: string }) {
  return (
    <Query of={useApi("listTables")}>
      {({ tables }) => {
        const table = tables.find((t) => t.name === name);
        if (table && !table.remote) return <Browser table={table} />;
        return (
          <Empty icon={Plug} title="This table's rows live elsewhere">
            They are looked up through its connection, one at a time.
          </Empty>
        );
      }}
    </Query>
  );
}
