import {
  CircleHelp,
  Funnel,
  GalleryHorizontalEnd,
  ListOrdered,
  LogIn,
  type LucideIcon,
  Merge,
  Send,
  Split,
  Table2,
  Variable,
} from "lucide-react";
import type { Tone } from "@/ui";
import { isOn, itemsOf, type Keys, keysOf, namesOf, pairsOf, type Shape, type ShapeKind, textOf } from "./model";

export const looks: Record<ShapeKind, { name: string; icon: LucideIcon; tone: Tone; does: string }> = {
  source: { name: "Source", icon: LogIn, tone: "event", does: "The events that it reads, and what divides its state" },
  filter: { name: "Filter", icon: Funnel, tone: "agent", does: "Passes the rows that meet a condition" },
  let: { name: "Variables", icon: Variable, tone: "topic", does: "Works out new fields" },
  lookup: { name: "Lookup", icon: Table2, tone: "table", does: "Adds a row of a table" },
  window: { name: "Window", icon: GalleryHorizontalEnd, tone: "strategy", does: "Counts, sums and averages rows" },
  split: { name: "Split", icon: Split, tone: "neutral", does: "Gives every row to several paths" },
  join: { name: "Split and join", icon: Merge, tone: "neutral", does: "Pairs the rows of two paths" },
  pattern: { name: "Pattern", icon: ListOrdered, tone: "accent", does: "Finds a sequence of rows" },
  emit: { name: "Emit", icon: Send, tone: "good", does: "The event made of a row that passes every step" },
  unknown: { name: "Unknown step", icon: CircleHelp, tone: "bad", does: "Delete it, or mend it in the YAML tab" },
};

export const capital = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

export function titleOf({ kind, keys }: Shape) {
  if (kind === "source") return namesOf(keys.from).join(", ") || "Source";
  if (kind === "window") return textOf(keys.label) || capital(`${textOf(keys.window)} window`.trim());
  return textOf(keys.label) || (kind === "join" ? "Join" : looks[kind].name);
}

/** A line on a shape. */
export interface Line {
  text: string;
  code?: boolean;
  /** The field whose value stands at its end while a row is shown. */
  field?: string;
}

const prose = (...parts: unknown[]): Line => ({ text: capital(parts.filter(Boolean).join(" · ")) });
const sizeOf = (size: unknown) => (/^\d+$/.test(textOf(size)) ? `${size} events` : textOf(size) || "…");
const given = (before: string, value: unknown) => namesOf(value).length > 0 && `${before} ${namesOf(value).join(", ")}`;
const formulas = (pairs: unknown) =>
  pairsOf(pairs).map(([field, text]): Line => ({ text: `${field} = ${text || "…"}`, code: true, field }));

function spanOf(keys: Keys) {
  const spans: Record<string, string> = {
    sliding: `last ${sizeOf(keys.size)}`,
    tumbling: `every ${sizeOf(keys.size)}`,
    hopping: `${sizeOf(keys.size)}, every ${sizeOf(keys.every)}`,
    session: `until ${textOf(keys.gap) || "…"} of silence`,
    landmark: keys.reset ? `since ${textOf(keys.reset)}` : "everything so far",
  };
  return spans[textOf(keys.window)];
}

function stageOf(stage: Keys): Line {
  if ("not" in stage) return { text: `not ${textOf(stage.not) || "…"}`, code: true };
  const times = stage.times ? `${textOf(stage.times)} × ` : "";
  return { text: `${times}${stage.name ? `${textOf(stage.name)}: ` : ""}${textOf(stage.when) || "…"}`, code: true };
}

/** The name under which a lookup adds its row. */
export const lookedUpAs = (keys: Keys) => textOf(keys.as) || textOf(keys.lookup).replace(/.*:/, "");

/** What a shape does, in short. */
export function linesOf({ kind, keys, branches }: Shape): Line[] {
  switch (kind) {
    case "source": {
      const key = namesOf(keys.key);
      const time = keys.time === "arrival" ? "system time" : "event time";
      return [{ ...prose(given("per", key) || "one key for all", time), field: key.length === 1 ? key[0] : undefined }];
    }
    case "filter":
      return [textOf(keys.filter) ? { text: textOf(keys.filter), code: true } : prose("no condition yet")];
    case "let":
      return formulas(keys.let);
    case "lookup":
      return [prose(given("in", keys.lookup) || "no table yet", given("by", keys.key))];
    case "window":
      return [
        prose(spanOf(keys), given("by", keys.by), isOn(keys.excludeCurrent) && "before this row"),
        ...formulas(keys.aggregate),
      ];
    case "split":
      return [prose(branches.length === 1 ? "one path" : `every row takes ${branches.length} paths`)];
    case "join":
      return [
        prose(given("on", keys.match) || "with the newest row", keys.keep && `last ${sizeOf(keys.keep)}`),
        ...pairsOf(keys.take).map(([field]): Line => ({ text: `+ ${field}`, code: true, field })),
      ];
    case "pattern":
      return [prose(`within ${textOf(keys.within) || "…"}`), ...itemsOf(keys.pattern).map(keysOf).map(stageOf)];
    case "emit":
      return [
        ...namesOf(keys.event).map((text) => ({ text, code: true })),
        prose(
          keys.once ? `once in ${textOf(keys.once)}` : "as it happens",
          keys.fields ? countOf(pairsOf(keys.fields).length, "field") : "the whole row",
        ),
      ];
    case "unknown":
      return [];
  }
}

export const countOf = (n: number, noun: string) => `${n.toLocaleString("en-US")} ${noun}${n === 1 ? "" : "s"}`;
