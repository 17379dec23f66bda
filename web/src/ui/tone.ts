import type { CSSProperties } from "react";

/** A colour of the theme, by its meaning. Each is a CSS variable of the same name. */
export type Tone =
  | "accent"
  | "good"
  | "warn"
  | "bad"
  | "info"
  | "neutral"
  | "source"
  | "event"
  | "strategy"
  | "agent"
  | "table"
  | "topic";

export const colorOf = (tone: Tone) => `var(--${tone})`;

export const toneStyle = (tone: Tone) => ({ "--tone": colorOf(tone) }) as CSSProperties;
