import { Button, Tabs } from "@mantine/core";
import { FileWarning, Play, Workflow } from "lucide-react";
import { useMemo } from "react";
import { Link, useNavigate } from "react-router";
import { type Schemas, useApi, useCan } from "@/api";
import {
  CheckIn,
  Deleted,
  type Draft,
  DraftBadges,
  History,
  MoreActions,
  PendingChanges,
  StaleNotice,
  UndoButtons,
  useDraft,
  YamlTab,
} from "@/editing";
import { Empty, formatCount, Notice, Page, paths, Query, useFilters } from "@/ui";
import { Backtest, ShadowComparison } from "./Backtest";
import { modelOf } from "./canvas/model";
import { Designer } from "./Designer";
import { RunWindow } from "./run/RunWindow";
import { useRun } from "./run/useRun";
import { StrategyState } from "./StrategyState";
import classes from "./strategies.module.css";

const crumbs = [{ label: "Strategies", to: "/strategies" }];
const toAll = <Link to="/strategies">See all strategies</Link>;

/** The tests that were saved from the run window, which are checked in with the strategy. */
function Attached({ draft }: { draft: Draft }) {
  return draft.sheets.slice(1).map(({ slot, kind, name }) => (
    <Notice
      key={slot}
      action={
        <Button variant="default" size="compact-xs" aria-label={`Remove ${name}`} onClick={() => draft.detach(slot)}>
          Remove
        </Button>
      }
    >
      The {kind} <b>{name}</b> is checked in with this draft.
    </Notice>
  ));
}

function totalsOf({ counts, keys }: Schemas["Strategy"]) {
  const { late, suppressed, failed, noKey, lag } = counts;
  const rare = Object.entries({ suppressed, late, failed, "without a key": noKey, waiting: lag }).filter(
    ([, n]) => n > 0,
  );
  const all = [
    ...Object.entries({ in: counts.in, emitted: counts.emitted }),
    ...rare,
    [keys === 1 ? "key" : "keys", keys] as const,
  ];
  return `Live: ${all.map(([what, n]) => `${formatCount(n)} ${what}`).join(" · ")}`;
}

/** One strategy, or without a name a new one. */
export function StrategyPage({ name }: { name?: string }) {
  const draft = useDraft("strategy", name);
  const can = useCan();
  const navigate = useNavigate();
  const [view, setView] = useFilters({ tab: "canvas", shape: name ? "" : "source", run: "" });
  const model = useMemo(() => modelOf(draft.source), [draft.source]);
  const live = useApi(
    "getStrategy",
    { path: { name: draft.name } },
    { enabled: !!draft.live, refetchInterval: 2000 },
  ).data;
  const tabs = {
    canvas: "Canvas",
    yaml: "YAML",
    ...(can("startBacktest") && { backtest: "Backtest" }),
    ...(live?.shadow && { shadow: "Comparison" }),
    ...(draft.live && { history: "History" }),
  };
  const tab = view.tab in tabs ? view.tab : "canvas";
  const mayRun = can("runTrial") && (tab === "canvas" || tab === "yaml");
  const isRunning = mayRun && view.run !== "";
  const run = useRun(draft, isRunning);

  if (!draft.query.data || (!draft.live && (name ? !draft.dirty : draft.readOnly))) {
    return (
      <Page title={name ?? "New strategy"} crumbs={crumbs}>
        {name && <PendingChanges kind="strategy" name={name} />}
        <Query of={draft.query}>
          {() =>
            name ? (
              <Deleted draft={draft}>
                <Empty icon={Workflow} title="No live strategy has this name" action={toAll} />
              </Deleted>
            ) : (
              <Empty icon={Workflow} title="Your role may not make strategies" action={toAll} />
            )
          }
        </Query>
      </Page>
    );
  }
  return (
    <Page
      fill
      title={draft.text(["label"]) || name || draft.text(["name"]) || "New strategy"}
      crumbs={crumbs}
      badges={
        <>
          {live && <StrategyState of={live} />}
          <DraftBadges draft={draft} />
        </>
      }
      actions={
        <>
          <UndoButtons draft={draft} />
          <MoreActions draft={draft} />
          {mayRun && (
            <Button
              variant="default"
              size="xs"
              leftSection={<Play size={13} />}
              aria-expanded={isRunning}
              onClick={() => setView({ run: isRunning ? "" : "open" })}
            >
              Run
            </Button>
          )}
          <CheckIn
            draft={draft}
            onDone={() => name ?? navigate(paths.definition("strategy", draft.name), { replace: true })}
          />
        </>
      }
    >
      <Tabs
        value={tab}
        onChange={(next) => setView({ tab: next ?? "" }, { push: true })}
        keepMounted={false}
        className={classes.tabs}
      >
        <div className={classes.bar}>
          <Tabs.List>
            {Object.entries(tabs).map(([value, label]) => (
              <Tabs.Tab key={value} value={value}>
                {label}
              </Tabs.Tab>
            ))}
          </Tabs.List>
          <span className={classes.status}>{live && totalsOf(live)}</span>
        </div>
        <div className={classes.notices}>
          {name && <PendingChanges kind="strategy" name={name} />}
          <StaleNotice draft={draft} />
          <Attached draft={draft} />
          {live?.message && <Notice tone={live.state === "running" ? "info" : "warn"}>{live.message}</Notice>}
          {draft.checkError && <Notice tone="warn">The draft could not be checked. {draft.checkError.message}</Notice>}
        </div>
        <div className={classes.work}>
          <Tabs.Panel value={tab} className={classes.tab}>
            {tab === "canvas" && model && (
              <Designer
                {...{ draft, model, live }}
                trace={run.trace}
                selected={view.shape}
                onSelect={(shape) => setView({ shape })}
              />
            )}
            {tab === "canvas" && !model && (
              <div className={classes.sheet}>
                <Empty icon={FileWarning} tone="warn" title="The YAML cannot be drawn">
                  {draft.broken ?? "It is not a map of keys"}. Mend it in the YAML tab, or undo.
                </Empty>
              </div>
            )}
            {tab !== "canvas" && (
              <div className={classes.sheet}>
                {tab === "yaml" && <YamlTab draft={draft} style={{ height: "100%" }} />}
                {tab === "backtest" && <Backtest draft={draft} />}
                {tab === "shadow" && <ShadowComparison name={draft.name} />}
                {tab === "history" && <History draft={draft} />}
              </div>
            )}
          </Tabs.Panel>
          {isRunning && <RunWindow {...{ draft, model, run }} onClose={() => setView({ run: "" })} />}
        </div>
      </Tabs>
    </Page>
  );
}
