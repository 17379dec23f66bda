import type { ReactNode } from "react";
import classes from "./Switcher.module.css";

interface Props<View extends string> {
  label: string;
  views: Partial<Record<View, ReactNode>>;
  value: string;
  onChange: (view: View) => void;
}

/** A few views of one thing, of which one is shown. */
export function Switcher<View extends string>({ label, views, value, onChange }: Props<View>) {
  return (
    <fieldset aria-label={label} className={classes.switcher}>
      {(Object.keys(views) as View[]).map((view) => (
        <button key={view} type="button" aria-pressed={view === value} onClick={() => onChange(view)}>
          {views[view]}
        </button>
      ))}
    </fieldset>
  );
}
