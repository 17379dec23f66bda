import type { ReactNode } from "react";
import { NavLink } from "react-router";
import { useCan } from "@/api";
import { useDefinitions } from "@/editing";
import { Page } from "@/ui";
import { listed } from "./kinds";
import classes from "./registry.module.css";

/** What the lists share: the title, and a tab for each kind. */
export function RegistryPage({
  about,
  actions,
  children,
}: {
  about: string;
  actions?: ReactNode;
  children: ReactNode;
}) {
  const { query, names } = useDefinitions();
  const can = useCan();
  return (
    <Page title="Registry" description={about} actions={actions}>
      <nav aria-label="Kinds" className={classes.tabs}>
        {Object.entries(listed).map(([kind, { plural }]) => (
          <NavLink key={kind} to={`/registry/${kind}`}>
            {plural} {query.data && <span>{names(kind).length}</span>}
          </NavLink>
        ))}
        {can("listTokens") && <NavLink to="/registry/token">Tokens</NavLink>}
      </nav>
      {children}
    </Page>
  );
}
