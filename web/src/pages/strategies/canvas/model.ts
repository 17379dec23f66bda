// A strategy's YAML as shapes. It judges nothing: what it cannot read is empty here, and a mistake from the server.
import { isRecord } from "@/api";
import { type Path, readCached, startsWith } from "@/editing";

export type Keys = Record<string, unknown>;

export const stepKinds = ["filter", "let", "lookup", "window", "split", "join", "pattern"] as const;
export type StepKind = (typeof stepKinds)[number];
export type ShapeKind = StepKind | "source" | "emit" | "unknown";

export interface Shape {
  /** As the API names it: `source`, `steps.1.join.primary.0` or `emit`. */
  id: string;
  /** Where its keys are in the YAML. */
  path: Path;
  kind: ShapeKind;
  keys: Keys;
  branches: Sequence[];
}

/** The strategy's own steps, or those of one path of a split or a join. */
export interface Sequence {
  name: string;
  path: Path;
  steps: Shape[];
}

export interface Model {
  source: Shape;
  main: Sequence;
  emit: Shape;
  /** Every shape, in the order in which a row meets them. */
  shapes: Shape[];
}

export const textOf = (value: unknown) => (typeof value === "string" ? value : "");
export const keysOf = (value: unknown): Keys => (isRecord(value) ? value : {});
export const isOn = (value: unknown) => textOf(value).toLowerCase() === "true";
export const itemsOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** A key that takes one name or a list of them. */
export const namesOf = (value: unknown) => [value].flat().map(textOf).filter(Boolean);

export const pairsOf = (value: unknown) =>
  Object.entries(keysOf(value)).map(([name, text]) => [name, textOf(text)] as const);

function sequenceOf(name: string, path: Path, steps: unknown): Sequence {
  return { name, path, steps: itemsOf(steps).map((step, index) => shapeOf([...path, index], keysOf(step))) };
}

function shapeOf(path: Path, keys: Keys): Shape {
  const kind = stepKinds.find((one) => one in keys) ?? "unknown";
  const paths = keysOf(keys[kind]);
  const names = kind === "join" ? ["primary", "secondary"] : kind === "split" ? Object.keys(paths) : [];
  const branches = names.map((name) => sequenceOf(name, [...path, kind, name], paths[name]));
  return { id: path.join("."), path, kind, keys, branches };
}

function flatten({ steps }: Sequence): Shape[] {
  return steps.flatMap((step) => [
    step,
    ...(step.kind === "join" ? step.branches.toReversed() : step.branches).flatMap(flatten),
  ]);
}

/** Reads a strategy, with every scalar as its text. It is undefined if the text is no YAML map. */
export function modelOf(text: string): Model | undefined {
  const keys = readCached(text).get([]);
  if (!isRecord(keys)) return undefined;
  const source: Shape = { id: "source", path: [], kind: "source", keys, branches: [] };
  const emit: Shape = { id: "emit", path: ["emit"], kind: "emit", keys: keysOf(keys.emit), branches: [] };
  const main = sequenceOf("", ["steps"], keys.steps);
  return { source, main, emit, shapes: [source, ...flatten(main), emit] };
}

/** The innermost shape that a place in the YAML belongs to. */
export function shapeAt(model: Model, path: Path) {
  return model.shapes.findLast((shape) => startsWith(path, shape.path)) ?? model.source;
}

/** The name of the event that a strategy emits. */
export const emittedBy = ({ source, emit }: Model) => textOf(emit.keys.event) || textOf(source.keys.name);
