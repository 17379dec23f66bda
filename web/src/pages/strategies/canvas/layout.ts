// Steps nest, so their layout needs no search: a sequence runs downwards, and its paths stand side by side.

import type { Path } from "@/editing";
import { capital } from "./describe";
import type { Model, Sequence, Shape } from "./model";

export const shapeWidth = 264;
const forkSize = { width: 120, height: 26 };
const columnGap = 20;
/** The length of a connector, of the bend by which paths part and meet, and of a path's name. */
const [run, bend, nameRoom] = [36, 22, 14];

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** A place for a step: before the one at `index` in the list at `list`. */
export interface Slot {
  list: Path;
  index: number;
}

export type Piece = Box & { id: string } & (
    | { type: "shape" | "fork"; shape: Shape }
    | { type: "name"; text: string }
    | { type: "slot"; slot: Slot; where: Where }
  );

/** The shapes at the ends of a connector. Where paths part, `from` is their split or join; where they meet, there is no `to`. */
export interface Where {
  from: Shape;
  to?: Shape;
  /** The path's name, if this is its first connector. */
  starts?: string;
}

export interface Wire extends Where {
  id: string;
  d: string;
}

export interface Layout {
  /** In the order of reading, which is that of the Tab key. */
  pieces: Piece[];
  wires: Wire[];
  /** It is centred on x = 0, and starts at y = 0. */
  width: number;
  height: number;
}

const widthOf = ({ steps }: Sequence): number => Math.max(shapeWidth, ...steps.map(spreadOf));
const spreadOf = ({ branches }: Shape) => branches.reduce((sum, path) => sum + widthOf(path) + columnGap, -columnGap);

/** Goes on from one point to another that is a bend lower, with round corners. */
function elbow(x1: number, y: number, x2: number) {
  const r = Math.min(bend / 2, Math.abs(x2 - x1) / 2) * Math.sign(x2 - x1);
  const middle = y + bend / 2;
  return `Q${x1},${middle} ${x1 + r},${middle} H${x2 - r} Q${x2},${middle} ${x2},${y + bend}`;
}

export function layOut(model: Model, heightOf: (shape: Shape) => number): Layout {
  const pieces: Piece[] = [];
  const wires: Wire[] = [];
  const centred = (x: number, y: number, width: number, height: number) => ({ x: x - width / 2, y, width, height });

  function box(shape: Shape, x: number, y: number) {
    pieces.push({ type: "shape", id: shape.id, shape, ...centred(x, y, shapeWidth, heightOf(shape)) });
    return y + heightOf(shape);
  }

  /** Lays out steps and the connectors around them. The last wire is returned, to be drawn on to where it ends. */
  function sequence(path: Sequence, x: number, top: number, start: string, ends: Where) {
    let [y, d] = [top, start];
    for (let index = 0; ; index++) {
      const step = path.steps[index];
      const where = {
        from: path.steps[index - 1] ?? ends.from,
        to: step ?? ends.to,
        starts: index === 0 ? ends.starts : undefined,
      };
      const id = `before ${[...path.path, index].join(".")}`;
      pieces.push({
        type: "slot",
        id,
        slot: { list: path.path, index },
        where,
        ...centred(x, y + run / 2 - 12, 24, 24),
      });
      y += run;
      const wire = { id, d: `${d} V${y}`, ...where };
      wires.push(wire);
      if (!step) return { wire, x, y };
      y = step.branches.length > 0 ? branch(step, x, y) : box(step, x, y);
      d = `M${x},${y}`;
    }
  }

  function branch(shape: Shape, x: number, top: number) {
    const joins = shape.kind === "join";
    if (joins) {
      pieces.push({ type: "fork", id: `fork ${shape.id}`, shape, ...centred(x, top, forkSize.width, forkSize.height) });
    }
    const y = joins ? top + forkSize.height : box(shape, x, top);
    let left = x - spreadOf(shape) / 2;
    const ends = shape.branches.map((path) => {
      const middle = left + widthOf(path) / 2;
      left += widthOf(path) + columnGap;
      const text = joins ? capital(path.name) : path.name;
      pieces.push({ type: "name", id: `name ${path.path.join(".")}`, text, ...centred(middle, y + bend - 1, 240, 18) });
      const start = `M${x},${y} ${elbow(x, y, middle)}`;
      return sequence(path, middle, y + bend + nameRoom, start, { from: shape, starts: text });
    });
    const bottom = Math.max(...ends.map((end) => end.y)) - 4;
    for (const end of ends) end.wire.d = `${end.wire.d.replace(/V[\d.]+$/, `V${bottom}`)} ${elbow(end.x, bottom, x)}`;
    return joins ? box(shape, x, bottom + bend) : bottom + bend;
  }

  const top = box(model.source, 0, 0);
  const end = sequence(model.main, 0, top, `M0,${top}`, { from: model.source, to: model.emit });
  const height = box(model.emit, 0, end.y);
  return { pieces, wires, width: widthOf(model.main), height };
}
