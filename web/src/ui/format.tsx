// Times are in UTC, as in the API and the reconciliation, whatever the browser's zone.

const whole = new Intl.NumberFormat("en-US");
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

/** 1,234,567 */
export const formatCount = (n: number) => whole.format(n);

/** 1.23M */
export const formatCompact = (n: number) => compact.format(n);

/** 1 event, or 1,200 events */
export const countOf = (n: number, one: string, many = `${one}s`) => `${formatCount(n)} ${n === 1 ? one : many}`;

/** 1.2K/s, or 4/min when it is slow. It takes a number a second. */
export const formatRate = (n: number) =>
  n > 0 && n < 1
    ? `${Number((n * 60).toPrecision(2))}/min`
    : `${formatCompact(n < 100 ? Number(n.toPrecision(2)) : n)}/s`;

/** 1.5 MiB */
export function formatBytes(n: number) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(n, 1)) / 10));
  return `${Number((n / 1024 ** power).toFixed(1))} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

const units = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["m", 60_000],
  ["s", 1000],
] as const;

/** The two largest units of a number of milliseconds: 2h 5m */
export function formatDuration(ms: number): string {
  if (ms < 0) return `-${formatDuration(-ms)}`;
  const index = units.findIndex(([, size]) => ms >= size);
  const [unit, next] = [units[index], units[index + 1]];
  if (!unit) return `${Math.round(ms)}ms`;
  const rest = next ? Math.floor((ms % unit[1]) / next[1]) : 0;
  return `${Math.floor(ms / unit[1])}${unit[0]}${rest ? ` ${rest}${next?.[0]}` : ""}`;
}

/** 2026-03-01 09:30:00, with milliseconds if exact. It takes RFC 3339 or milliseconds since 1970. */
export function formatTime(time: string | number, exact = false) {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return String(time);
  return date
    .toISOString()
    .replace("T", " ")
    .slice(0, exact ? -1 : -5);
}

/** 5m ago, or in 2h */
export function formatAgo(time: string | number) {
  const ms = Date.now() - new Date(time).getTime();
  if (Math.abs(ms) < 1000) return "just now";
  const [span] = formatDuration(Math.abs(ms)).split(" ");
  return ms > 0 ? `${span} ago` : `in ${span}`;
}

export function Time({ value, exact, ago }: { value: string; exact?: boolean; ago?: boolean }) {
  return (
    <time dateTime={value} title={value} className="figures">
      {ago ? formatAgo(value) : formatTime(value, exact)}
    </time>
  );
}

/** A count, dimmed at zero. Above zero it takes the tone, if it has one. */
export function Count({ value, tone }: { value: number; tone?: "warn" | "bad" }) {
  const color = value === 0 ? "muted" : tone;
  return (
    <span className="figures" style={{ color: color && `var(--${color})` }}>
      {formatCount(value)}
    </span>
  );
}
