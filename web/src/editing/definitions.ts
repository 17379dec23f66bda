import { type Answer, type Schemas, useApi, useCan } from "@/api";

export type Definition = Answer<"getDefinition">;
export type Change = Answer<"getChange">;
export type ChangeSummary = Schemas["ChangeSummary"];
export type Edit = Schemas["Edit"];
export type EditableKind = Edit["kind"];
export type Outline = Answer<"checkDraft">["outlines"][number];

/** A field in scope, or of an event or a table. */
export interface Field {
  name?: string;
  type: string;
  label?: string;
  optional?: boolean;
  format?: string;
  values?: string[];
  default?: string;
  items?: Field;
  fields?: Field[];
}

/** Every live definition, with its source. All pages share this one query. */
export function useDefinitions() {
  const query = useApi("listDefinitions", {}, { staleTime: 2000 });
  const all = query.data?.definitions ?? [];
  return {
    query,
    all,
    requireApproval: query.data?.requireApproval ?? false,
    find: (kind: string, name: string | undefined) => all.find((d) => d.kind === kind && d.name === name),
    names: (kind: string) => all.filter((d) => d.kind === kind).map((d) => d.name),
  };
}

/** Returns a test of whether the session's role may change a kind. Topics are for admins, who alone make tokens. */
export function useMayEdit() {
  const can = useCan();
  return (kind: string) => kind !== "connection" && can("createChange") && (kind !== "topic" || can("createToken"));
}

/** The changes that wait for approval or are warming. */
export function useOpenChanges() {
  return useApi("listChanges", { query: { state: "open" } }, { refetchInterval: 10_000 }).data?.changes ?? [];
}

/** Every field with those inside it, named as `Customer.Risk`. */
export function flatten(fields: readonly Field[], prefix = ""): (Field & { name: string })[] {
  return fields.flatMap((field) => {
    const name = prefix + field.name;
    return [{ ...field, name }, ...(field.type.startsWith("list") ? [] : flatten(field.fields ?? [], `${name}.`))];
  });
}
