import { createContext, use } from "react";
import type { Slot } from "./layout";
import type { Model, Shape, StepKind } from "./model";
import type { Trace } from "./trace";

/** What a canvas shows, and what it offers. */
export interface Scene {
  model: Model;
  /** A shape's id. The empty one is none. */
  selected?: string;
  onSelect?: (id: string) => void;
  /** Messages, by shape. */
  mistakes?: Map<string, string[]>;
  /** The rows that have entered and left each shape. */
  counts?: Map<string, { in: number; out: number }>;
  trace?: Trace;
  /** Without it the canvas is read-only. */
  editing?: {
    add: (slot: Slot, kind: StepKind) => void;
    remove: (shape: Shape) => void;
    /** The shape for which a new place is being chosen. */
    moving?: Shape;
    moveTo: (slot: Slot) => void;
  };
  /** The wheel scrolls the page around it. */
  inPage?: boolean;
}

export const SceneContext = createContext<Scene | undefined>(undefined);

export const useScene = () => use(SceneContext) as Scene;
