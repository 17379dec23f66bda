import type { Input } from "@/api";

function withQuery(path: string, query: object) {
  const given = Object.entries(query).filter(([, value]) => value);
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

const folderOf = (kind: string) => (kind === "strategy" ? "/strategies" : `/registry/${kind}`);

/** Where pages link to each other. */
export const paths = {
  definition(kind: string, name: string) {
    const last = encodeURIComponent(name).replaceAll("%3A", ":");
    return `${folderOf(kind)}/${last}${name === "new" ? "?saved=true" : ""}`;
  },
  definitions: folderOf,
  newDefinition: (kind: string) => `${folderOf(kind)}/new`,
  /** A part of the project, selected in the graph. */
  flow: (kind: string, name: string) => withQuery("/", { node: `${kind}/${name}` }),
  event: (id: string) => `/events/${encodeURIComponent(id)}`,
  events: (filter: Input<"searchEvents">["query"] & { live?: boolean }) => withQuery("/events", filter),
  deliveries: (agent: string, show?: "failed" | "retrying" | "all" | "bundles") =>
    withQuery("/deliveries", { agent, show }),
};
