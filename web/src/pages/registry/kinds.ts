/** The kinds that the registry lists, in the order of its tabs. */
export const listed = {
  event: { plural: "Events", about: "An event is something that happens, and the data that comes with it." },
  payload: {
    plural: "Payloads",
    about: "A payload is a data model that events share, with its checks and enrichment.",
  },
  table: { plural: "Tables", about: "A table holds rows that events, strategies and agents look up by key." },
  agent: {
    plural: "Agents",
    about: "An agent runs actions when an event comes: it publishes, writes rows or calls out.",
  },
  namespace: { plural: "Namespaces", about: "A namespace is a domain's prefix. Its agents have workers of their own." },
  topic: {
    plural: "Topics",
    about: "A topic binds a name to a Kafka topic, for events to be published to or consumed from.",
  },
  connection: {
    plural: "Connections",
    about:
      "A connection may hold secrets, so it is read only from the server's own disk. Change it there, and restart.",
  },
  test: {
    plural: "Tests",
    about: "A test sends events and says what must come of them. Save one from a strategy's run window.",
  },
};

export type Listed = keyof typeof listed;
export type Edited = Exclude<Listed, "connection">;

export const isListed = (kind: string): kind is Listed => Object.hasOwn(listed, kind);

export const prefixOf = (name: string) => /^([^:]*):/.exec(name)?.[1] ?? "";
