import { Link } from "react-router";
import { type Kind, KindIcon, paths } from "@/ui";
import type { Definition } from "./definitions";
import classes from "./editing.module.css";

/** By the key under which the user writes the name. */
const headings: Record<string, string> = {
  from: "Read by",
  trigger: "Triggers",
  until: "Ends the bundles of",
  event: "Emitted by",
  emit: "Emitted by",
  publish: "Published by",
  consume: "Consumed by",
  payload: "The payload of",
  extends: "Extended by",
  lookup: "Looked up by",
  upsert: "Written by",
  delete: "Rows deleted by",
  prefix: "The namespace of",
};

/** Who uses a definition, grouped by how. */
export function Usages({ of }: { of: Definition["usages"] }) {
  const groups = Map.groupBy(of, ({ kind, how }) => (kind === "test" ? "Tested by" : (headings[how] ?? "Used by")));
  return (
    <ul aria-label="Usages" className={classes.usages}>
      {[...groups].map(([heading, usages]) => (
        <li key={heading}>
          <small>{heading}</small>
          {[...new Map(usages.map((usage) => [paths.definition(usage.kind, usage.name), usage]))].map(
            ([to, { kind, name }]) => (
              <div key={to}>
                <KindIcon kind={kind as Kind} size={14} />
                <Link to={to} title={name}>
                  {name}
                </Link>
              </div>
            ),
          )}
        </li>
      ))}
    </ul>
  );
}
