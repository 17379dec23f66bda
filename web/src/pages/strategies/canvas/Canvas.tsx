import "@xyflow/react/dist/style.css";
import { useElementSize } from "@mantine/hooks";
import {
  Background,
  Controls,
  type Node,
  type NodeProps,
  ReactFlow,
  ReactFlowProvider,
  type Viewport,
  ViewportPortal,
} from "@xyflow/react";
import { type ReactNode, useEffectEvent, useLayoutEffect, useState } from "react";
import classes from "./Canvas.module.css";
import { type Box, type Layout, layOut, type Piece, type Where } from "./layout";
import { ForkView, heightOf, ShapeView } from "./ShapeView";
import { SlotView } from "./SlotView";
import { type Scene, SceneContext } from "./scene";
import { reached, shownOf, type Trace, toneOf } from "./trace";

function PieceView({ data: { piece } }: NodeProps<Node<{ piece: Piece }>>) {
  switch (piece.type) {
    case "shape":
      return <ShapeView shape={piece.shape} />;
    case "fork":
      return <ForkView shape={piece.shape} />;
    case "slot":
      return <SlotView slot={piece.slot} where={piece.where} />;
    case "name":
      return <span className={classes.pathName}>{piece.text}</span>;
  }
}

const nodeTypes = { piece: PieceView };
const margin = 20;
/** Below this, text is hard to read, so a large strategy is scrolled instead. */
const legibleZoom = 0.7;

interface Size {
  width: number;
  height: number;
}

function fit(layout: Layout, { width, height }: Size, least: number): Viewport {
  const [across, down] = [(width - 2 * margin) / layout.width, (height - 2 * margin) / layout.height];
  const zoom = Math.min(1, Math.max(least, Math.min(across, down)));
  return { x: width / 2, y: Math.max(margin, Math.min(56, (height - layout.height * zoom) / 2)), zoom };
}

/** Moves the view as little as it takes to show a box. */
function reveal({ x, y, zoom }: Viewport, box: Box, size: Size): Viewport {
  const within = (offset: number, start: number, length: number, room: number) =>
    Math.max(margin - start * zoom, Math.min(offset, room - margin - (start + length) * zoom));
  return { x: within(x, box.x, box.width, size.width), y: within(y, box.y, box.height, size.height), zoom };
}

function carried(trace: Trace, { from, to, starts }: Where) {
  if (to) return reached(trace, from) && reached(trace, to);
  return starts ? reached(trace, from) : toneOf(shownOf(trace.get(from.id))?.outcome ?? "") === "good";
}

/** A strategy as shapes and connectors, as large as its parent. Children lie over it. */
export function Canvas({ children, ...scene }: Scene & { children?: ReactNode }) {
  const { model, trace, selected } = scene;
  const layout = layOut(model, (shape) => heightOf(shape, scene));
  const { ref, ...size } = useElementSize<HTMLElement>();
  const [viewport, setViewport] = useState<Viewport>({ x: 0, y: 0, zoom: 1 });
  const pieceOf = (id: string | null | undefined) => layout.pieces.find((piece) => piece.id === id);

  const refit = useEffectEvent(() => {
    const [fitted, box] = [fit(layout, size, legibleZoom), pieceOf(selected)];
    setViewport(box ? reveal(fitted, box, size) : fitted);
  });
  // biome-ignore lint/correctness/useExhaustiveDependencies: the view is the user's until the drawing or its room changes.
  useLayoutEffect(() => refit(), [size.width, size.height, layout.width, layout.height]);

  const nodes = layout.pieces.map((piece) => ({
    id: piece.id,
    type: "piece",
    position: { x: piece.x, y: piece.y },
    width: piece.width,
    height: piece.height,
    measured: { width: piece.width, height: piece.height },
    data: { piece },
    domAttributes: { "aria-roledescription": undefined, "aria-describedby": undefined },
  }));
  const lit = (where: Where) => trace !== undefined && carried(trace, where);

  return (
    <section
      ref={ref}
      aria-label="Canvas"
      className={classes.canvas}
      data-ready={size.width > 0 || undefined}
      onFocus={({ target }) => {
        const box = target.matches(":focus-visible") && pieceOf(target.closest("[data-id]")?.getAttribute("data-id"));
        if (box) setViewport(reveal(viewport, box, size));
      }}
    >
      <SceneContext value={scene}>
        <ReactFlowProvider>
          <ReactFlow
            nodes={nodes}
            nodeTypes={nodeTypes}
            viewport={viewport}
            onViewportChange={setViewport}
            onPaneClick={() => scene.onSelect?.("")}
            minZoom={0.2}
            maxZoom={1.5}
            panOnScroll={!scene.inPage}
            zoomOnScroll={false}
            preventScrolling={!scene.inPage}
            zoomOnDoubleClick={false}
            nodesDraggable={false}
            nodesConnectable={false}
            nodesFocusable={false}
            elementsSelectable={false}
            deleteKeyCode={null}
            panActivationKeyCode={null}
            disableKeyboardA11y
          >
            <Background gap={20} />
            <ViewportPortal>
              <svg className={classes.wires} aria-hidden="true">
                {layout.wires
                  .toSorted((a, b) => Number(lit(a)) - Number(lit(b)))
                  .map((wire) => (
                    <path key={wire.id} d={wire.d} data-lit={lit(wire) || undefined} />
                  ))}
              </svg>
            </ViewportPortal>
            <Controls showInteractive={false} onFitView={() => setViewport(fit(layout, size, 0.2))} />
          </ReactFlow>
        </ReactFlowProvider>
      </SceneContext>
      {children}
    </section>
  );
}
