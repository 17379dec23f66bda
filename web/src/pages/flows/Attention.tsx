import {
  CircleCheck,
  Clock,
  GitPullRequest,
  Hourglass,
  type LucideIcon,
  Pause,
  Radio,
  Send,
  TriangleAlert,
} from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import type { ChangeSummary } from "@/editing";
import { countOf, paths, type Tone, toneStyle } from "@/ui";
import classes from "./flows.module.css";
import type { Part } from "./graph";

interface Item {
  icon: LucideIcon;
  tone: Tone;
  title: string;
  detail: string;
  /** Where it is fixed. */
  to: string;
}

function unresolvedIn(parts: Part[]): Item[] {
  const events = parts.filter(({ event }) => event?.outstanding);
  const count = events.reduce((sum, { event }) => sum + (event?.outstanding ?? 0), 0);
  if (count === 0) return [];
  const detail = `Rejected or in error: ${events.map(({ name }) => name).join(", ")}`;
  const to = paths.events({ unresolved: true });
  return [{ icon: TriangleAlert, tone: "bad", title: countOf(count, "unresolved event"), detail, to }];
}

function troublesOf({ kind, name, strategy, agent, topic }: Part) {
  const items: Item[] = [];
  const add = (icon: LucideIcon, tone: Tone, title: string, detail: string, to = paths.flow(kind, name)) =>
    items.push({ icon, tone, title, detail, to });
  const waiting = `${countOf(strategy?.counts.lag ?? 0, "event")} to take`;
  if (topic?.state === "failing") add(Radio, "bad", `Topic ${name} is failing`, topic.error ?? "");
  if (agent?.failed) {
    add(
      Send,
      "bad",
      `${countOf(agent.failed, "event")} not delivered`,
      `${name} has failed`,
      paths.deliveries(name, "failed"),
    );
  }
  if (agent?.removed && agent.pending > 0) {
    add(Send, "warn", `${name} was removed`, `${countOf(agent.pending, "event")} left`, paths.deliveries(name, "all"));
  }
  if (strategy?.state === "stopped") add(Pause, "warn", `${name} is stopped`, `${waiting}; ${strategy.message}`);
  if (strategy?.state === "behind") add(Clock, "warn", `${name} is catching up`, waiting);
  if (strategy?.needsAdvance) add(Hourglass, "info", `${name} waits for an advance`, "Its input is a batch");
  return items;
}

function changeItem({ id, state, author, comment, progress }: ChangeSummary): Item {
  const share = progress?.total ? ` (${Math.floor((100 * progress.done) / progress.total)}%)` : "";
  const title = `Change ${id} ${state === "waiting" ? "waits for approval" : `is warming${share}`}`;
  return { icon: GitPullRequest, tone: "info", title, detail: `${author}: ${comment}`, to: `/changes/${id}` };
}

const gravity: Tone[] = ["bad", "warn", "info"];
const shownAtFirst = 4;

/** What an operator should do something about, the gravest first. */
export function Attention({ parts, changes }: { parts: Part[]; changes: ChangeSummary[] }) {
  const [all, setAll] = useState(false);
  const items = [...unresolvedIn(parts), ...parts.flatMap(troublesOf), ...changes.map(changeItem)].sort(
    (a, b) => gravity.indexOf(a.tone) - gravity.indexOf(b.tone),
  );
  return (
    <section aria-label="Needs attention" className={classes.attention}>
      <div>
        {items.length === 0 && (
          <p className={classes.calm}>
            <CircleCheck size={16} color="var(--good)" aria-hidden /> Nothing needs attention.
          </p>
        )}
        {(all ? items : items.slice(0, shownAtFirst)).map(({ icon: Icon, tone, title, detail, to }) => (
          <Link
            key={`${to} ${tone} ${Icon.displayName}`}
            to={to}
            className={classes.item}
            style={toneStyle(tone)}
            title={`${title}\n${detail}`}
          >
            <Icon size={16} aria-hidden />
            <b>{title}</b>
            <span>{detail}</span>
          </Link>
        ))}
      </div>
      {items.length > shownAtFirst && (
        <button type="button" className={classes.more} aria-expanded={all} onClick={() => setAll(!all)}>
          {all ? "Fewer" : `${items.length - shownAtFirst} more`}
        </button>
      )}
    </section>
  );
}
