import { useVirtualizer } from "@tanstack/react-virtual";
import { memo, useEffect, useRef } from "react";
import { Link, useNavigate } from "react-router";
import { isRecord, type Schemas, stringifyJson } from "@/api";
import { paths, StatusBadge, Time } from "@/ui";
import classes from "./events.module.css";

export type Event = Schemas["Event"];

const rowHeight = 32;
const headers = ["Id", "Time (UTC)", "Event", "Status", "Source", "Reference", "Data"];
const summary = { fields: 6, characters: 100 };

export const nameOf = (event: Event) => event.event || event.eventType || "(unknown)";

/** The first fields that say something that the row's other cells do not. */
function Summary({ event }: { event: Event }) {
  if (event.messages) return <span className={classes.message}>{event.messages.join("; ")}</span>;
  const shown: unknown[] = [null, event.time, event.referenceValue, event.externalId];
  return Object.entries(event.data ?? {})
    .filter(([, value]) => !shown.includes(value) && !isRecord(value))
    .slice(0, summary.fields)
    .map(([name, value]) => {
      const text = typeof value === "string" ? value : stringifyJson(value);
      return (
        <span key={name} className={classes.pair}>
          {name} <bdi>{text.length > summary.characters ? `${text.slice(0, summary.characters)}…` : text}</bdi>
        </span>
      );
    });
}

const Cells = memo(({ event }: { event: Event }) => (
  <>
    <td className="figures">
      <Link to={paths.event(event.eventId)}>{event.eventId}</Link>
    </td>
    <td>
      <Time value={event.time ?? event.arrival} />
    </td>
    <td className={classes.name}>{nameOf(event)}</td>
    <td>
      {event.replacedBy ? <StatusBadge status="resolved">Resent</StatusBadge> : <StatusBadge status={event.status} />}
    </td>
    <td>{event.source}</td>
    <td>{event.referenceValue}</td>
    <td>
      <Summary event={event} />
    </td>
  </>
));

interface Props {
  count: number;
  /** It is asked only for the rows in sight. */
  eventAt: (index: number) => Event | undefined;
  onNearEnd?: () => unknown;
  /** The user has scrolled down, or is about to open a row. */
  onRead?: () => void;
}

/** Events as a table that draws only the rows in sight. */
export function Rows({ count, eventAt, onNearEnd, onRead }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const navigate = useNavigate();
  const virtual = useVirtualizer({
    count,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    overscan: 4,
  });
  const rows = virtual.getVirtualItems();
  const nearEnd = (rows.at(-1)?.index ?? 0) >= count - 20;
  // biome-ignore lint/correctness/useExhaustiveDependencies: a page may be short, and leave it still near the end.
  useEffect(() => {
    if (nearEnd) onNearEnd?.();
  }, [nearEnd, onNearEnd, count]);
  return (
    <div
      ref={scroller}
      className={classes.scroller}
      onScroll={({ currentTarget }) => currentTarget.scrollTop > 0 && onRead?.()}
    >
      <table aria-label="Events" aria-rowcount={count + 1} className={classes.table}>
        <thead>
          <tr aria-rowindex={1}>
            {headers.map((header) => (
              <th key={header} scope="col">
                {header}
              </th>
            ))}
          </tr>
        </thead>
        <tbody style={{ height: virtual.getTotalSize() }} onPointerDown={onRead} onFocus={onRead}>
          {rows.map(({ index, start }) => {
            const event = eventAt(index);
            return (
              event && (
                <tr
                  key={index}
                  aria-rowindex={index + 2}
                  style={{ top: start, height: rowHeight }}
                  onClick={({ target }) =>
                    !(target as Element).closest("a") &&
                    !getSelection()?.toString() &&
                    navigate(paths.event(event.eventId))
                  }
                >
                  <Cells event={event} />
                </tr>
              )
            );
          })}
        </tbody>
      </table>
    </div>
  );
}
