import { colorOf, type Tone } from "./tone";

interface Props {
  values: readonly number[];
  /** What it shows, for screen readers. */
  label: string;
  tone?: Tone;
  width?: number;
  height?: number;
}

/** A small line whose scale includes zero. */
export function Sparkline({ values, label, tone = "accent", width = 96, height = 24 }: Props) {
  const series = values.length > 1 ? values : [values[0] ?? 0, values[0] ?? 0];
  const low = Math.min(0, ...series);
  const range = Math.max(...series) - low || 1;
  const points = series
    .map(
      (value, i) =>
        `${((i * width) / (series.length - 1)).toFixed(1)},${(height - 1 - ((value - low) / range) * (height - 2)).toFixed(1)}`,
    )
    .join(" ");
  return (
    <svg role="img" aria-label={label} width={width} height={height} style={{ color: colorOf(tone), display: "block" }}>
      <polygon points={`0,${height} ${points} ${width},${height}`} fill="currentColor" opacity={0.12} />
      <polyline points={points} fill="none" stroke="currentColor" strokeWidth={1.5} strokeLinejoin="round" />
    </svg>
  );
}
