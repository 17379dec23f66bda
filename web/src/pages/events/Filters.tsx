import { Button } from "@mantine/core";
import { type Input, useApi } from "@/api";
import { PickFilter, TextFilter, TimeFilters } from "@/ui";
import classes from "./events.module.css";

/** The page's parameters are the API's own, and the server judges them. */
export const unfiltered = {
  event: "",
  status: "",
  source: "",
  reference: "",
  externalId: "",
  from: "",
  to: "",
  outcome: "",
  strategy: "",
  shadow: "",
  unresolved: "",
};
export type Values = typeof unfiltered;
export type Filter = Omit<NonNullable<Input<"tailEvents">["query"]>, "after">;

const statuses = ["Accepted", "Duplicate", "Rejected", "Error"].map((label) => ({ label, value: label.toLowerCase() }));

/** The API takes at most one of these. */
const selections = [
  { value: "unresolved", label: "Unresolved" },
  { value: "late", label: "Late" },
  { value: "noKey", label: "Without a key" },
  { value: "suppressed", label: "Suppressed" },
  { value: "failed", label: "Failed in a strategy" },
  { value: "shadow", label: "From shadow strategies" },
];

export function Filters({ values, onChange }: { values: Values; onChange: (change: Partial<Values>) => void }) {
  const parts = useApi("getFlows").data?.nodes ?? [];
  const names = (...kinds: string[]) =>
    parts
      .filter(({ kind }) => kinds.includes(kind))
      .map(({ name }) => name)
      .sort();
  const bind = (key: keyof Values) => ({ value: values[key], onChange: (value: string) => onChange({ [key]: value }) });
  function select(value: string) {
    const none = { outcome: "", strategy: "", shadow: "", unresolved: "" };
    if (value === "unresolved" || value === "shadow") onChange({ ...none, status: "", [value]: "true" });
    else onChange({ ...none, outcome: value, strategy: value && values.strategy });
  }
  return (
    <search className={classes.filters}>
      <PickFilter
        label="Event"
        placeholder="Any event"
        w={190}
        free
        options={[...names("event"), "(unknown)"]}
        {...bind("event")}
      />
      <PickFilter label="Status" placeholder="Any status" w={116} options={statuses} {...bind("status")} />
      <PickFilter
        label="Only"
        placeholder="Only…"
        w={132}
        options={selections}
        value={
          values.outcome || (values.unresolved === "true" ? "unresolved" : values.shadow === "true" ? "shadow" : "")
        }
        onChange={select}
      />
      {values.outcome && (
        <PickFilter label="Strategy" placeholder="Any strategy" options={names("strategy")} {...bind("strategy")} />
      )}
      <PickFilter
        label="Source"
        placeholder="Any source"
        w={132}
        free
        options={names("source", "strategy", "agent")}
        {...bind("source")}
      />
      <TextFilter label="Reference" placeholder="Reference" w={104} {...bind("reference")} />
      <TextFilter label="External id" placeholder="External id" w={104} {...bind("externalId")} />
      <TimeFilters from={values.from} to={values.to} onChange={onChange} />
      {Object.values(values).some(Boolean) && (
        <Button size="xs" variant="default" px={10} onClick={() => onChange(unfiltered)}>
          Clear
        </Button>
      )}
    </search>
  );
}
