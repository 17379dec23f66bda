import { Button, Group, Text, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { ChevronRight, Compass } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { Link } from "react-router";
import classes from "./Page.module.css";
import { Empty } from "./Query";

interface PageProps {
  title: string;
  /** The pages above this one. */
  crumbs?: { label: string; to: string }[];
  /** Beside the title, such as a status. */
  badges?: ReactNode;
  description?: ReactNode;
  actions?: ReactNode;
  /** The body is a flex column without padding that takes the rest of the window, as for a canvas. */
  fill?: boolean;
  children?: ReactNode;
}

/** A page's header and body. It sets the document's title. */
export function Page({ title, crumbs = [], badges, description, actions, fill, children }: PageProps) {
  useDocumentTitle([title, ...crumbs.map(({ label }) => label).reverse(), "Eddy"].join(" · "));
  return (
    <div className={classes.page} data-fill={fill || undefined}>
      <header className={classes.header}>
        <div className={classes.heading}>
          <Group gap={8} wrap="nowrap">
            {crumbs.length > 0 && (
              <nav aria-label="Breadcrumbs" className={classes.crumbs}>
                {crumbs.map(({ label, to }) => (
                  <Fragment key={to}>
                    <Link to={to}>{label}</Link>
                    <ChevronRight size={15} aria-hidden />
                  </Fragment>
                ))}
              </nav>
            )}
            <Title order={1} lts="-0.015em" title={title}>
              {title}
            </Title>
            {badges}
          </Group>
          {description && (
            <Text component="div" c="dimmed" mt={2}>
              {description}
            </Text>
          )}
        </div>
        {actions && <Group gap="xs">{actions}</Group>}
      </header>
      <div className={classes.body}>{children}</div>
    </div>
  );
}

interface PanelProps {
  title?: ReactNode;
  /** At the left of its head, such as filters. */
  toolbar?: ReactNode;
  actions?: ReactNode;
  /** No padding, as for a table. */
  flush?: boolean;
  children?: ReactNode;
}

export function Panel({ title, toolbar, actions, flush, children }: PanelProps) {
  return (
    <section className={classes.panel}>
      {(title || toolbar || actions) && (
        <div className={classes.head}>
          {title && <Title order={2}>{title}</Title>}
          {toolbar}
          {actions && (
            <Group gap="xs" ml="auto">
              {actions}
            </Group>
          )}
        </div>
      )}
      {flush ? children : <div className={classes.inside}>{children}</div>}
    </section>
  );
}

/** Labelled values. Those that are undefined or empty are left out. */
export function Facts({ of }: { of: Record<string, ReactNode> }) {
  return (
    <dl className={classes.facts}>
      {Object.entries(of)
        .filter(([, value]) => value || value === 0)
        .map(([label, value]) => (
          <Fragment key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}

export function NotFound() {
  return (
    <Page title="Not found">
      <Empty
        icon={Compass}
        title="There is no page at this address"
        action={
          <Button component={Link} to="/" variant="default">
            Go to Flows
          </Button>
        }
      >
        The link may be mistyped, or what it named may have been deleted.
      </Empty>
    </Page>
  );
}
