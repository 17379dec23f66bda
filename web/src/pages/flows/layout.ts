import { Graph as Dagre, layout as runDagre } from "@dagrejs/dagre";
import type { Tie } from "./graph";

export const card = { width: 176, height: 50 };
const gap = { x: 46, y: 16 };
/** Parts that only lookups reach stand in rows of their own, at least this many abreast. */
const minAbreast = 4;

interface Point {
  x: number;
  y: number;
}

export interface Layout {
  /** Each card's top left corner, by its id. */
  places: Map<string, Point>;
  /** An SVG path for each link. */
  routes: Map<string, string>;
  width: number;
  height: number;
}

export const idOf = ({ from, how, to }: Tie) => `${from} ${how} ${to}`;

/** Leaves one card on its right and enters the other on its left, running level through each column between. */
function route(from: Point, to: Point, between: Point[]) {
  let at = { x: from.x + card.width, y: from.y + card.height / 2 };
  let path = `M${at.x},${at.y}`;
  const curve = (x: number, y: number) => {
    const reach = x > at.x ? (x - at.x) / 2 : gap.x * 3;
    path += `C${at.x + reach},${at.y} ${x - reach},${y} ${x},${y}`;
  };
  for (const { x, y } of to.x > from.x ? between : []) {
    curve(x - card.width / 2, y);
    at = { x: x + card.width / 2, y };
    path += `H${at.x}`;
  }
  curve(to.x, to.y + card.height / 2);
  return path;
}

/** Lays parts out from left to right. Lookups have no say in it: a table that all read would tangle everything. */
export function layOut(ids: string[], links: Tie[]): Layout {
  const flowing = links.filter(({ how }) => how !== "lookup");
  const joined = new Set(flowing.flatMap(({ from, to }) => [from, to]));
  const dagre = new Dagre().setGraph({ rankdir: "LR", ranksep: gap.x, nodesep: gap.y, edgesep: gap.y / 2 });
  // Dagre keeps its own tables by name, and a source may be called anything.
  const keys = new Map(ids.map((id, index) => [id, `n${index}`]));
  const key = (id: string) => keys.get(id) ?? "";
  for (const id of ids) if (joined.has(id)) dagre.setNode(key(id), { ...card });
  for (const { from, to } of flowing) dagre.setEdge(key(from), key(to), {});
  if (joined.size > 0) runDagre(dagre);

  const places = new Map<string, Point>();
  for (const id of joined) {
    const { x, y }: Point = dagre.node(key(id));
    places.set(id, { x: x - card.width / 2, y: y - card.height / 2 });
  }
  const extent = (axis: "x" | "y", size: number) => Math.max(0, ...[...places.values()].map((at) => at[axis] + size));
  const step = card.width + gap.x;
  const abreast = Math.max(minAbreast, Math.round(extent("x", step) / step));
  const top = extent("y", card.height + gap.y * 1.5);
  for (const [i, id] of ids.filter((id) => !joined.has(id)).entries()) {
    places.set(id, { x: (i % abreast) * step, y: top + Math.floor(i / abreast) * (card.height + gap.y) });
  }

  const routes = new Map<string, string>();
  for (const link of links) {
    const [from, to] = [places.get(link.from), places.get(link.to)];
    const points: Point[] = link.how === "lookup" ? [] : dagre.edge(key(link.from), key(link.to)).points;
    // Its points are the two ends and then, in turn, one in each gap and one in each column.
    const between = points.slice(1, -1).filter((_, i) => i % 2 === 1);
    if (from && to) routes.set(idOf(link), route(from, to, between));
  }
  return { places, routes, width: extent("x", card.width), height: extent("y", card.height) };
}
