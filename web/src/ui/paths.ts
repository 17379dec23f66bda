import type { Input } from "@/api";

function withQuery(path: string, query: object) {
  const given = Object.entries(query).filter(([, value]) => value);
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

/** Where pages link to each other. */
export const paths = {
  definition(kind: string, name: string) {
    const last = encodeURIComponent(name).replaceAll("%3A", ":");
    const folder = kind === "strategy" ? "/strategies" : `/registry/${kind}`;
    return `${folder}/${last}${name === "new" ? "?saved=true" : ""}`;
  },
  /** A part of the project, selected in the graph. */
  flow: (kind: string, name: string) => withQuery("/", { node: `${kind}/${name}` }),
  event: (id: string) => `/events/${encodeURIComponent(id)}`,
  events: (filter: Input<"searchEvents">["query"] & { live?: boolean }) => withQuery("/events", filter),
  deliveries: (agent: string, show?: "failed" | "retrying" | "all" | "bundles") =>
    withQuery("/deliveries", { agent, show }),
};
