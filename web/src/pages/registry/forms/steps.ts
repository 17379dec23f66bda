import { Code, Database, Funnel, Search, Table2, Trash2, Variable, Webhook, Zap } from "lucide-react";
import type { Path, Reader } from "@/editing";

/** What enrichment and agents do, by each step's first key, with the step as it starts. */
export const actions = {
  lookup: { title: "Look up", about: "Add a table's row", icon: Search, blank: { lookup: "", key: "" } },
  let: { title: "Compute", about: "Add fields from expressions", icon: Variable, blank: { let: { "": "" } } },
  filter: { title: "Filter", about: "Go on only if a condition holds", icon: Funnel, blank: { filter: "" } },
  publish: { title: "Publish", about: "Publish an event", icon: Zap, blank: { publish: "" } },
  upsert: { title: "Write row", about: "Add or replace a table's row", icon: Table2, blank: { upsert: "" } },
  delete: { title: "Delete row", about: "Remove a table's row", icon: Trash2, blank: { delete: "", key: "" } },
  webhook: { title: "Webhook", about: "Call a web service", icon: Webhook, blank: { webhook: "" } },
  sql: { title: "SQL", about: "Run a statement", icon: Database, blank: { sql: "", query: "" } },
  handler: { title: "Handler", about: "Call a Go function", icon: Code, blank: { handler: "" } },
};

export type Action = keyof typeof actions;

export const kindOfStep = (yaml: Reader, path: Path) =>
  yaml.keys(path).find((key): key is Action => Object.hasOwn(actions, key));
