import {
  Bot,
  Braces,
  FlaskConical,
  Folder,
  LogIn,
  type LucideIcon,
  Plug,
  Radio,
  Table2,
  Workflow,
  Zap,
} from "lucide-react";
import type { ReactNode } from "react";
import classes from "./marks.module.css";
import { colorOf, type Tone, toneStyle } from "./tone";

export const kinds = {
  source: { label: "Source", icon: LogIn, tone: "source" },
  event: { label: "Event", icon: Zap, tone: "event" },
  strategy: { label: "Strategy", icon: Workflow, tone: "strategy" },
  agent: { label: "Agent", icon: Bot, tone: "agent" },
  table: { label: "Table", icon: Table2, tone: "table" },
  topic: { label: "Topic", icon: Radio, tone: "topic" },
  payload: { label: "Payload", icon: Braces, tone: "event" },
  namespace: { label: "Namespace", icon: Folder, tone: "neutral" },
  connection: { label: "Connection", icon: Plug, tone: "neutral" },
  test: { label: "Test", icon: FlaskConical, tone: "good" },
} satisfies Record<string, { label: string; icon: LucideIcon; tone: Tone }>;

export type Kind = keyof typeof kinds;

/** A kind's icon in its colour, bare or on a tinted tile. */
export function KindIcon({ kind, size = 16, tile }: { kind: Kind; size?: number; tile?: boolean }) {
  const { icon: Icon, tone } = kinds[kind];
  const icon = <Icon size={size} color={colorOf(tone)} aria-hidden />;
  return tile ? (
    <span className={classes.tile} style={toneStyle(tone)}>
      {icon}
    </span>
  ) : (
    icon
  );
}

export function KindName({ kind, children }: { kind: Kind; children: ReactNode }) {
  return (
    <span className={classes.name}>
      <KindIcon kind={kind} size={14} />
      {children}
    </span>
  );
}
