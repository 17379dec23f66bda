import { Link } from "react-router";
import classes from "./Figures.module.css";
import { formatCount } from "./format";
import { colorOf, type Tone } from "./tone";

export interface Figure {
  label: string;
  value: number;
  /** Both apply only above zero. */
  tone?: Tone;
  to?: string;
}

/** Counts side by side. */
export function Figures({ of, large }: { of: Figure[]; large?: boolean }) {
  return (
    <dl className={classes.figures} data-large={large || undefined}>
      {of.map(({ label, value, tone, to }) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd className="figures" style={{ color: value === 0 ? "var(--muted)" : tone && colorOf(tone) }}>
            {to && value > 0 ? (
              <Link to={to} aria-label={`${label}: ${formatCount(value)}`}>
                {formatCount(value)}
              </Link>
            ) : (
              formatCount(value)
            )}
          </dd>
        </div>
      ))}
    </dl>
  );
}
