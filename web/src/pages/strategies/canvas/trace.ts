import type { Schemas } from "@/api";
import type { Tone } from "@/ui";
import { type Line, linesOf, lookedUpAs } from "./describe";
import type { Shape } from "./model";

export type Turn = Schemas["Turn"];
export type Visit = Schemas["TurnStep"];

/** What became of rows at each shape, by its id, oldest first. A shape that no row reached has no entry. */
export type Trace = Map<string, Visit[]>;

export function traceOf(turns: readonly Turn[]): Trace {
  const trace: Trace = new Map();
  for (const visit of turns.flatMap((turn) => turn.steps)) {
    trace.set(visit.path, [...(trace.get(visit.path) ?? []), visit]);
  }
  return trace;
}

const tones: Record<string, Tone> = {
  passed: "good",
  emitted: "good",
  held: "info",
  stopped: "warn",
  late: "warn",
  noKey: "warn",
  failed: "bad",
};

export const toneOf = (outcome: string): Tone => tones[outcome] ?? "neutral";

/** The visit that a shape shows: the last that went on, or else the last. */
export const shownOf = (visits: readonly Visit[] | undefined) =>
  visits?.findLast(({ outcome }) => toneOf(outcome) === "good") ?? visits?.at(-1);

/** Whether a row came to a shape. A split or join says nothing of a row that ended on one of its paths. */
export const reached = (trace: Trace, shape: Shape): boolean =>
  trace.has(shape.id) || shape.branches.some(({ steps }) => steps.some((step) => reached(trace, step)));

/** A field's value at a visit. It is undefined if the row has no such field. */
export const valueAt = (visit: Visit | undefined, field: string) =>
  visit?.values && field in visit.values ? visit.values[field] : visit?.row?.[field];

/** The fields that decide what a filter did, or that a lookup found. The other shapes' own lines name theirs. */
function fieldsShownBy({ kind, keys }: Shape, visit: Visit) {
  return kind === "lookup" ? [lookedUpAs(keys)] : Object.keys(visit.values ?? {});
}

const maxLines = 4;

/** A shape's lines, with those that a row adds. */
export function shownLinesOf(shape: Shape, visit: Visit | undefined): Line[] {
  const extra = visit ? fieldsShownBy(shape, visit) : [];
  const lines = [...linesOf(shape), ...extra.map((field) => ({ text: field, field, code: true }))];
  if (lines.length <= maxLines) return lines;
  return [...lines.slice(0, maxLines - 1), { text: `and ${lines.length - maxLines + 1} more` }];
}
