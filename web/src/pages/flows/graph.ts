import type { Schemas } from "@/api";
import { formatCompact, type Tone } from "@/ui";

export type Flows = Schemas["Flows"];
export type Part = Schemas["FlowNode"];
export type Tie = Schemas["FlowLink"];
export type Graph = Pick<Flows, "nodes" | "links">;

export const namespaceOf = ({ kind, name }: Part) =>
  kind === "source" ? "" : name.slice(0, Math.max(0, name.indexOf(":")));

export const titleOf = (part: Part) => part.label ?? part.name;

/** How many events it has taken, if it counts them. */
export const totalOf = (part: Part) =>
  (part.event ?? part.source)?.received ?? part.strategy?.counts.in ?? part.agent?.in;

/** A rate is the mean of this many of the newest steps. */
const rateSteps = 3;

/** Events a second. */
export function rateOf({ activity = [] }: Part, stepSeconds: number) {
  const recent = activity.slice(-rateSteps);
  return recent.reduce((sum, count) => sum + count, 0) / (recent.length * stepSeconds || 1);
}

/** How many times the usual step a chart has room for. */
const headroom = 5;

/** Its activity with bursts cut off, so that one batch does not flatten the rest of the chart. */
export function chartOf({ activity = [] }: Part) {
  const busy = activity.filter(Boolean).sort((a, b) => a - b);
  const usual = busy[Math.floor((busy.length - 1) / 2)] ?? 0;
  return activity.map((count) => Math.min(count, usual * headroom));
}

/** What is unusual about it, the gravest first. */
export function flagsOf({ event, strategy, agent, topic }: Part) {
  const flags: { text: string; tone: Tone }[] = [];
  const flag = (when: number | boolean | undefined, word: string, tone: Tone) =>
    when && flags.push({ text: when === true ? word : `${formatCompact(when)} ${word}`, tone });
  flag(strategy?.state === "stopped", "stopped", "warn");
  flag(strategy?.state === "behind", "behind", "warn");
  flag(topic?.state === "failing", "failing", "bad");
  flag(topic?.state === "connecting", "connecting", "info");
  flag(!!strategy?.warming, "warming", "info");
  flag(agent?.removed, "removed", "warn");
  flag(event?.outstanding, "unresolved", "bad");
  flag(strategy?.counts.failed ?? agent?.failed, "failed", "bad");
  flag(strategy?.counts.late, "late", "warn");
  flag(strategy?.counts.lag ?? (topic && topic.lagIn + topic.lagOut), "lag", "info");
  flag(agent && agent.pending - agent.bundled, "pending", "info");
  flag(agent?.bundled, "bundled", "info");
  flag(strategy?.shadow, "shadow", "neutral");
  return flags;
}

/** All that leads to a part and all that comes of it, with the tables that it looks up or its readers. */
function lineOf({ links }: Graph, id: string) {
  const reach = (near: "from" | "to", far: "from" | "to") => {
    const found = new Set([id]);
    for (const at of found) {
      for (const link of links) if (link[near] === at && (link.how !== "lookup" || at === id)) found.add(link[far]);
    }
    return found;
  };
  return new Set([...reach("from", "to"), ...reach("to", "from")]);
}

function only({ nodes, links }: Graph, ids: Set<string>): Graph {
  return {
    nodes: nodes.filter(({ id }) => ids.has(id)),
    links: links.filter(({ from, to }) => ids.has(from) && ids.has(to)),
  };
}

/** The line of the part in focus, and of that the parts that match, with their neighbours. */
export function narrow(whole: Graph, { q, namespace, focus }: Record<"q" | "namespace" | "focus", string>): Graph {
  const graph = focus ? only(whole, lineOf(whole, focus)) : whole;
  const text = q.trim().toLowerCase();
  const matches = (part: Part) =>
    (!namespace || namespaceOf(part) === namespace) && `${part.name} ${part.label ?? ""}`.toLowerCase().includes(text);
  const ids = new Set(graph.nodes.filter(matches).map(({ id }) => id));
  const touching = graph.links.filter(({ from, to, how }) => ids.has(to) || (ids.has(from) && how !== "lookup"));
  return only(graph, new Set([...ids, ...touching.flatMap(({ from, to }) => [from, to])]));
}
