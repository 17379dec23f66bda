import "uplot/dist/uPlot.min.css";
import { useComputedColorScheme } from "@mantine/core";
import { useEffect, useEffectEvent, useRef } from "react";
import uPlot from "uplot";
import { formatCompact, formatCount, formatTime } from "./format";
import type { Tone } from "./tone";

export interface Series {
  label: string;
  /** One for each x. Null is a gap. */
  values: (number | null)[];
  tone?: Tone;
  /** Bars stand side by side. The default is a line. */
  draw?: "line" | "area" | "bars" | "points" | "dashed";
}

interface Props {
  /** What it shows, for screen readers. */
  label: string;
  /** Milliseconds since 1970, ascending. */
  times: number[];
  series: Series[];
  height?: number;
}

const barShare = 0.7;
/** So that a lone bar does not fill the chart. */
const minBarPlaces = 5;

/** The series at `place` among `count` that are bars. */
function bars(place: number, count: number) {
  const width = (u: uPlot) => (smallestStep(u.data[0]) * barShare) / count;
  return uPlot.paths.bars?.({
    disp: {
      x0: { unit: 1, values: (u) => Array.from(u.data[0], (x) => x + (place - count / 2) * width(u)) },
      size: { unit: 1, values: (u) => [width(u)] },
    },
  });
}

/** The least gap between times, or a day if there is none. */
function smallestStep(times: ArrayLike<number>) {
  const gaps = Array.from(times, (time, i) => time - (times[i - 1] ?? time)).filter((gap) => gap > 0);
  return gaps.length > 0 ? gaps.reduce((a, b) => Math.min(a, b)) : 86_400_000;
}

const day = 86_400_000;

function optionsOf(element: HTMLElement, series: Series[], height: number): uPlot.Options {
  const color = (name: string) => getComputedStyle(element).getPropertyValue(`--${name}`);
  const axis = { stroke: color("muted"), font: "11px Inter", ticks: { show: false } };
  const barred = series.filter(({ draw }) => draw === "bars");
  return {
    width: element.clientWidth,
    height,
    ms: 1,
    tzDate: (ms) => uPlot.tzDate(new Date(ms), "Etc/UTC"),
    cursor: { y: false, drag: { x: false } },
    scales: {
      x: {
        range: (u, min, max) => {
          const step = smallestStep(u.data[0]);
          const aroundBars = Math.max(step, minBarPlaces * step - (max - min)) / 2;
          const margin = barred.length > 0 ? aroundBars : min === max ? step / 2 : 0;
          return [min - margin, max + margin];
        },
      },
      y: { range: (_, min, max) => [Math.min(0, min * 1.1), Math.max(0, max * 1.1) || 1] },
    },
    axes: [
      {
        ...axis,
        size: 28,
        // Bars get a tick each at most.
        space: (u, _axis, min, max, width) =>
          Math.max(80, barred.length > 0 ? (0.9 * width * smallestStep(u.data[0])) / (max - min) : 0),
        grid: { show: false },
        values: (_u, ticks, _axis, _space, step) =>
          ticks.map((tick) => {
            const text = formatTime(tick, true);
            if (tick % day === 0) return text.slice(0, 10);
            return step < 1000 ? text.slice(14) : text.slice(11, step < 60_000 ? 19 : 16);
          }),
      },
      {
        ...axis,
        size: 48,
        grid: { stroke: color("line"), width: 1 },
        filter: (_, ticks) => ticks.map((tick) => (barred.length > 0 && !Number.isInteger(tick) ? null : tick)),
        values: (_, ticks) => ticks.map((tick) => (tick === null ? "" : formatCompact(tick))),
      },
    ],
    series: [
      { label: "UTC", value: (_, time) => (time === null ? "–" : formatTime(time)) },
      ...series.map((one): uPlot.Series => {
        const stroke = color(one.tone ?? "accent");
        const looks: Record<NonNullable<Series["draw"]>, uPlot.Series> = {
          line: {},
          dashed: { dash: [5, 4] },
          area: { fill: `color-mix(in srgb, ${stroke} 12%, transparent)` },
          bars: {
            fill: one.tone === "neutral" ? color("line-strong") : stroke,
            width: 0,
            paths: bars(barred.indexOf(one), barred.length),
          },
          points: { paths: () => null, points: { show: true, size: 7, fill: stroke } },
        };
        return {
          label: one.label,
          stroke,
          width: 1.5,
          points: { show: false },
          value: (_, value) => (value === null ? "–" : formatCount(value)),
          ...looks[one.draw ?? "line"],
        };
      }),
    ],
  };
}

/** Series over time, as wide as its parent. */
export function Chart({ label, times, series, height = 200 }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const scheme = useComputedColorScheme();
  const look = JSON.stringify([scheme, height, series.map(({ label, tone, draw }) => [label, tone, draw])]);
  const data: uPlot.AlignedData = [times, ...series.map(({ values }) => values)];
  const create = useEffectEvent((element: HTMLElement) => new uPlot(optionsOf(element, series, height), data, element));

  // biome-ignore lint/correctness/useExhaustiveDependencies: a plot's options are fixed, so a new look needs a new plot.
  useEffect(() => {
    const element = host.current as HTMLElement;
    // The observer's first call comes once the theme's colours have changed.
    const observer = new ResizeObserver(() =>
      requestAnimationFrame(() => {
        if (!live) return;
        plot.current ??= create(element);
        plot.current.setSize({ width: element.clientWidth, height: plot.current.height });
      }),
    );
    let live = true;
    observer.observe(element);
    return () => {
      live = false;
      observer.disconnect();
      plot.current?.destroy();
      plot.current = null;
    };
  }, [look]);
  useEffect(() => plot.current?.setData(data));

  return <div ref={host} role="img" aria-label={label} className="chart" style={{ minHeight: height + 28 }} />;
}
