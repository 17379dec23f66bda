import { Button } from "@mantine/core";
import { SearchX, X } from "lucide-react";
import { useDeferredValue, useMemo } from "react";
import { useApi } from "@/api";
import { useOpenChanges } from "@/editing/definitions";
import { countOf, Empty, formatRate, Page, PickFilter, Query, SearchFilter, useFilters } from "@/ui";
import { Attention } from "./Attention";
import { Begin } from "./Begin";
import { Details } from "./Details";
import { Diagram } from "./Diagram";
import classes from "./flows.module.css";
import { type Flows, namespaceOf, narrow, rateOf } from "./graph";

const unfiltered = { q: "", namespace: "", focus: "" };

function summaryOf({ nodes, stepSeconds }: Flows) {
  const of = (kind: string) => nodes.filter((part) => part.kind === kind);
  const rate = of("event").reduce((sum, part) => sum + rateOf(part, stepSeconds), 0);
  return [
    countOf(of("event").length, "event type"),
    countOf(of("strategy").length, "strategy", "strategies"),
    countOf(of("agent").length, "agent"),
    formatRate(rate).replace("/", " events/"),
  ].join(" · ");
}

export default function FlowsPage() {
  const flows = useApi("getFlows", {}, { refetchInterval: 2000 });
  const changes = useOpenChanges();
  const [filters, setFilters] = useFilters({ ...unfiltered, node: "" });
  const { namespace, focus, node } = filters;
  const q = useDeferredValue(filters.q);
  const whole = flows.data?.nodes.length ? flows.data : undefined;
  const graph = useMemo(() => whole && narrow(whole, { q, namespace, focus }), [whole, q, namespace, focus]);
  const namespaces = whole?.nodes.map(namespaceOf).filter(Boolean).sort() ?? [];
  const selected = whole?.nodes.find(({ id }) => id === node);
  const select = (id: string) => id !== node && setFilters({ node: id }, { push: true });
  return (
    <Page
      fill
      title="Flows"
      description={whole && summaryOf(whole)}
      actions={
        whole && (
          <>
            {focus && (
              <Button
                size="xs"
                variant="default"
                rightSection={<X size={13} />}
                onClick={() => setFilters({ focus: "" })}
              >
                Only the flow of {focus.slice(focus.indexOf("/") + 1)}
              </Button>
            )}
            <SearchFilter label="Find by name" w={200} value={filters.q} onChange={(q) => setFilters({ q })} />
            {(namespace || namespaces.length > 0) && (
              <PickFilter
                label="Namespace"
                placeholder="All namespaces"
                options={namespaces}
                value={namespace}
                onChange={(namespace) => setFilters({ namespace })}
              />
            )}
          </>
        )
      }
    >
      <Query of={flows}>
        {(data) =>
          !graph ? (
            <>
              {changes.length > 0 && <Attention parts={[]} changes={changes} />}
              <Begin />
            </>
          ) : (
            <>
              <Attention parts={data.nodes} changes={changes} />
              <div className={classes.stage}>
                {graph.nodes.length > 0 ? (
                  <Diagram graph={graph} stepSeconds={data.stepSeconds} selected={node} onSelect={select} />
                ) : (
                  <Empty
                    icon={SearchX}
                    title="Nothing matches"
                    action={
                      <Button size="xs" variant="default" onClick={() => setFilters(unfiltered)}>
                        Show everything
                      </Button>
                    }
                  />
                )}
                {selected && (
                  <Details
                    key={node}
                    part={selected}
                    flows={data}
                    onSelect={select}
                    onFocus={() => setFilters({ ...unfiltered, focus: node }, { push: true })}
                  />
                )}
              </div>
            </>
          )
        }
      </Query>
    </Page>
  );
}
