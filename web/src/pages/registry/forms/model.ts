// What the forms offer is read from the definitions' text. Whether it is right is for the server to say.
import { useApi } from "@/api";
import { type Draft, type Field, type Path, type Reader, readCached, type Sheet, useDefinitions } from "@/editing";

export const payloadSlot = "payload";

/** Payloads may extend or hold each other in a circle while they are edited. */
const maxDepth = 16;

/** A field's type, in its short or its long form. */
export function typeAt(yaml: Reader, path: Path) {
  const isShort = typeof yaml.get(path) !== "object";
  const written = yaml.text(isShort ? path : [...path, "type"]);
  return {
    isShort,
    type: written.replace(/\?$/, ""),
    optional: written.endsWith("?") || yaml.flag([...path, "optional"]),
  };
}

export interface Ancestor {
  name: string;
  yaml: Reader;
}

export function useModel(draft: Draft) {
  const { find, names } = useDefinitions();
  const streams = useApi("listStreams").data?.events ?? [];
  const yamlOf = (kind: string, name: string): Reader =>
    draft.sheets.find((sheet) => sheet.kind === kind && sheet.name === name) ??
    readCached(find(kind, name)?.source ?? "");

  /** A payload and those that it extends, from the root down. */
  function lineage(name: string, depth = 0): Ancestor[] {
    if (!name || depth > maxDepth) return [];
    const yaml = yamlOf("payload", name);
    return [...lineage(yaml.text(["extends"]), depth + 1), { name, yaml }];
  }

  /** The fields of an event, payload, table or object, with those that it inherits. */
  function fieldsOf(yaml: Reader, at: Path = [], depth = 0): Field[] {
    if (depth > 3) return [];
    const own = (from: Reader, at: Path) =>
      from.keys([...at, "fields"]).map((name) => {
        const path = [...at, "fields", name];
        return { name, ...typeAt(from, path), fields: fieldsOf(from, path, depth + 1) };
      });
    const ancestors = lineage(yaml.text([...at, "payload"]) || yaml.text([...at, "extends"]));
    return [...ancestors.flatMap((ancestor) => own(ancestor.yaml, [])), ...own(yaml, at)].filter(({ name }) => name);
  }

  /** What a list of steps adds to a row, before the step at an index. */
  function addedBy(yaml: Reader, list: string, before = Infinity): Field[] {
    return yaml
      .list([list])
      .slice(0, before)
      .flatMap((_, i): Field[] => {
        const table = yaml.text([list, i, "lookup"]);
        if (!table)
          return yaml
            .keys([list, i, "let"])
            .filter(Boolean)
            .map((name) => ({ name, type: "" }));
        return [
          {
            name: yaml.text([list, i, "as"]) || table.replace(/^.*:/, ""),
            type: "object",
            fields: fieldsOf(yamlOf("table", table)),
          },
        ];
      });
  }

  /** The fields of an event or payload, with what enrichment adds before a step of its own. */
  const enriched = (yaml: Reader, before?: number) => [
    ...fieldsOf(yaml),
    ...lineage(yaml.text(["payload"]) || yaml.text(["extends"])).flatMap((ancestor) =>
      addedBy(ancestor.yaml, "enrich"),
    ),
    ...addedBy(yaml, "enrich", before),
  ];

  return {
    names,
    find,
    connections: (type: string) => names("connection").filter((name) => find("connection", name)?.type === type),
    yamlOf,
    lineage,
    fieldsOf,
    addedBy,
    enriched,
    /** Also those that only a strategy defines. */
    events: [...new Set([...names("event"), ...streams.map(({ name }) => name)])].sort(),
    fieldsOfEvent: (name: string) =>
      find("event", name) ? enriched(yamlOf("event", name)) : (streams.find((s) => s.name === name)?.fields ?? []),
  };
}

export type Model = ReturnType<typeof useModel>;

/** What the parts of a form take. */
export interface Editing {
  draft: Sheet;
  model: Model;
}
