import "@xyflow/react/style.css";
import { VisuallyHidden } from "@mantine/core";
import { useElementSize } from "@mantine/hooks";
import {
  Background,
  Controls,
  type Edge,
  type EdgeProps,
  Handle,
  type Node,
  type NodeProps,
  Position,
  ReactFlow,
  type ReactFlowInstance,
} from "@xyflow/react";
import { memo, useEffect, useEffectEvent, useMemo, useState } from "react";
import { formatCompact, formatRate, KindIcon, kinds, Sparkline, type Tone, toneStyle } from "@/ui";
import classes from "./flows.module.css";
import { chartOf, flagsOf, type Graph, type Part, rateOf, type Tie, titleOf, totalOf } from "./graph";
import { card, idOf, layOut } from "./layout";

type CardNode = Node<{ part: Part; rate: number; chosen: boolean }>;
type WireEdge = Edge<{ path?: string; how: Tie["how"]; tone: Tone; look: "idle" | "busy" | "lit" | "faint" }>;

const maxFlags = 2;

const Card = memo(({ data: { part, rate, chosen } }: NodeProps<CardNode>) => {
  const { tone, label } = kinds[part.kind];
  const [total, flags] = [totalOf(part), flagsOf(part)];
  return (
    <>
      <Handle type="target" position={Position.Left} isConnectable={false} className={classes.handle} />
      <button
        type="button"
        className={classes.card}
        style={toneStyle(tone)}
        title={`${label} ${part.name}`}
        aria-pressed={chosen}
      >
        <VisuallyHidden>{`${label} ${part.name}, `}</VisuallyHidden>
        <span className={classes.title}>
          <KindIcon kind={part.kind} size={13} />
          <span>{titleOf(part)}</span>
        </span>
        <span className={classes.numbers}>
          {total === undefined ? label : <b>{formatCompact(total)}</b>}
          {part.source && "in 7 days"}
          {rate > 0 && formatRate(rate)}
          {part.activity && (
            <Sparkline values={chartOf(part)} label="The last 5 minutes" tone={tone} width={56} height={15} />
          )}
        </span>
        <span className={classes.flags}>
          {flags.slice(0, maxFlags).map(({ text, tone }) => (
            <span key={text} style={toneStyle(tone)}>
              {text}
            </span>
          ))}
        </span>
        <VisuallyHidden>{flags.slice(maxFlags).map(({ text }) => `, ${text}`)}</VisuallyHidden>
      </button>
      <Handle type="source" position={Position.Right} isConnectable={false} className={classes.handle} />
    </>
  );
});

const Wire = ({ data }: EdgeProps<WireEdge>) =>
  data && (
    <path
      d={data.path}
      className={classes.wire}
      style={toneStyle(data.tone)}
      data-how={data.how}
      data-look={data.look}
    />
  );

const nodeTypes = { card: Card };
const edgeTypes = { wire: Wire };
const handles = [
  { type: "target" as const, position: Position.Left, x: 0, y: card.height / 2 },
  { type: "source" as const, position: Position.Right, x: card.width, y: card.height / 2 },
];

const margin = 20;
/** Smaller cards cannot be read, so a graph that would need them is scrolled instead. */
const minFitZoom = 0.7;
export const panelWidth = 360;

interface Props {
  graph: Graph;
  stepSeconds: number;
  selected: string;
  onSelect: (id: string) => void;
}

export function Diagram({ graph, stepSeconds, selected, onSelect }: Props) {
  const shape = JSON.stringify([graph.nodes.map(({ id }) => id), graph.links]);
  const layout = useMemo(() => layOut(...(JSON.parse(shape) as [string[], Tie[]])), [shape]);
  const { ref, width, height } = useElementSize();
  const [flow, setFlow] = useState<ReactFlowInstance<CardNode, WireEdge>>();
  const [hovered, setHovered] = useState("");
  const [movedIn, setMovedIn] = useState<object>();

  // It fits the graph until the user moves it, and keeps the selected card clear of the side panel.
  const place = useEffectEvent(() => {
    if (!flow) return;
    const fit = (room: number) => {
      const across = (room - 2 * margin) / layout.width;
      const whole = Math.min(1.1, across, (height - 2 * margin) / layout.height);
      const zoom = whole >= minFitZoom ? whole : Math.max(minFitZoom, Math.min(1, across));
      return {
        zoom,
        x: Math.max(margin, (room - layout.width * zoom) / 2),
        y: Math.max(margin, (height - layout.height * zoom) / 2),
      };
    };
    let { x, y, zoom } = movedIn === layout ? flow.getViewport() : fit(width);
    const at = layout.places.get(selected);
    if (at) {
      x = Math.max(margin - at.x * zoom, Math.min(x, width - panelWidth - 2 * margin - (at.x + card.width) * zoom));
      y = Math.max(margin - at.y * zoom, Math.min(y, height - margin - (at.y + card.height) * zoom));
    }
    void flow.setViewport({ x, y, zoom });
  });
  // biome-ignore lint/correctness/useExhaustiveDependencies: these are the occasions for placing it.
  useEffect(() => place(), [flow, layout, width, height, selected]);

  const parts = new Map(graph.nodes.map((part) => [part.id, part]));
  const nodes = useMemo(
    () =>
      graph.nodes
        .map(
          (part): CardNode => ({
            id: part.id,
            type: "card",
            position: layout.places.get(part.id) ?? { x: 0, y: 0 },
            ...card,
            handles,
            data: { part, rate: rateOf(part, stepSeconds), chosen: part.id === selected },
          }),
        )
        // The Tab key goes down each column in turn.
        .sort((a, b) => a.position.x - b.position.x || a.position.y - b.position.y),
    [graph.nodes, layout, stepSeconds, selected],
  );
  const lit = [hovered, selected].find((id) => parts.has(id));
  const edges = graph.links.flatMap((link): WireEdge[] => {
    const [from, to] = [parts.get(link.from), parts.get(link.to)];
    const touches = link.from === lit || link.to === lit;
    if (!from || !to || (link.how === "lookup" && !touches)) return [];
    const carrier = from.kind === "event" ? from : to;
    const look = lit ? (touches ? "lit" : "faint") : rateOf(carrier, stepSeconds) > 0 ? "busy" : "idle";
    const data = { path: layout.routes.get(idOf(link)), how: link.how, tone: kinds[from.kind].tone, look } as const;
    return [{ id: idOf(link), type: "wire", source: link.from, target: link.to, data, ariaLabel: idOf(link) }];
  });
  const moved = () => setMovedIn(layout);

  return (
    <div ref={ref} className={classes.diagram}>
      <ReactFlow
        aria-label="The project as a graph"
        nodes={nodes}
        edges={edges}
        nodeTypes={nodeTypes}
        edgeTypes={edgeTypes}
        onInit={setFlow}
        onNodeClick={(_, { id }) => onSelect(id)}
        onNodeMouseEnter={(_, { id }) => setHovered(id)}
        onNodeMouseLeave={() => setHovered("")}
        onPaneClick={() => onSelect("")}
        onMove={(event) => event && moved()}
        nodesDraggable={false}
        nodesConnectable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        elementsSelectable={false}
        deleteKeyCode={null}
        panActivationKeyCode={null}
        zoomOnDoubleClick={false}
        panOnScroll
        minZoom={0.1}
        maxZoom={1.5}
        style={{ opacity: flow && width > 0 ? 1 : 0 }}
      >
        <Background gap={20} />
        <Controls
          showInteractive={false}
          orientation="horizontal"
          position="top-right"
          onZoomIn={moved}
          onZoomOut={moved}
          onFitView={moved}
        />
      </ReactFlow>
    </div>
  );
}
