import { VisuallyHidden } from "@mantine/core";
import { CircleAlert, Split } from "lucide-react";
import type { KeyboardEvent } from "react";
import { isNumber, isRecord, stringifyJson } from "@/api";
import { Tag } from "@/ui";
import { toneStyle } from "@/ui/tone";
import classes from "./Canvas.module.css";
import { capital, countOf, looks, titleOf } from "./describe";
import type { Shape } from "./model";
import { type Scene, useScene } from "./scene";
import { reached, shownLinesOf, shownOf, toneOf, valueAt } from "./trace";

// As in the style sheet. Every line is cut to fit, so that a layout needs no measuring.
const [frameHeight, lineHeight] = [42, 18];

export function heightOf(shape: Shape, { trace, mistakes }: Scene) {
  const lines = shownLinesOf(shape, shownOf(trace?.get(shape.id))).length;
  return frameHeight + lineHeight * (lines + (mistakes?.has(shape.id) ? 2 : 0));
}

export function ShapeIcon({ kind }: { kind: Shape["kind"] }) {
  const { icon: Icon, tone } = looks[kind];
  return (
    <span className={classes.icon} style={toneStyle(tone)}>
      <Icon size={14} aria-hidden />
    </span>
  );
}

export function Outcome({ of, times = 1 }: { of: string; times?: number }) {
  return (
    <Tag tone={toneOf(of)}>
      {of === "noKey" ? "No key" : capital(of)}
      {times > 1 && ` × ${times}`}
    </Tag>
  );
}

/** A long fraction is cut, visibly. The panel has every digit. */
function brief(value: unknown) {
  if (isRecord(value)) return countOf(Object.keys(value).length, "field");
  const text = typeof value === "string" ? value : stringifyJson(value);
  return isNumber(value) ? text.replace(/(\.\d{4})\d+$/, "$1…") : text;
}

export function ShapeView({ shape }: { shape: Shape }) {
  const { selected, onSelect, mistakes, trace, editing } = useScene();
  const visits = trace?.get(shape.id);
  const visit = shownOf(visits);
  const wrong = mistakes?.get(shape.id);
  const [title, { name, tone }] = [titleOf(shape), looks[shape.kind]];

  function onKeyDown({ key }: KeyboardEvent) {
    if ((key === "Delete" || key === "Backspace") && shape.path[0] === "steps") editing?.remove(shape);
  }
  return (
    <button
      type="button"
      className={`nopan ${classes.shape}`}
      style={toneStyle(tone)}
      aria-pressed={selected === shape.id}
      data-shape={shape.id}
      data-wrong={wrong && true}
      data-idle={
        (trace && !(shape.kind === "join" ? visit : reached(trace, shape))) ||
        editing?.moving?.id === shape.id ||
        undefined
      }
      onClick={() => onSelect?.(shape.id)}
      onKeyDown={onKeyDown}
    >
      {title !== name && <VisuallyHidden>{name}: </VisuallyHidden>}
      <span className={classes.head}>
        <ShapeIcon kind={shape.kind} />
        <span className={classes.title} title={title}>
          {title}
        </span>
        <span className={classes.kind}>
          {visit ? (
            <Outcome of={visit.outcome} times={visits?.filter(({ outcome }) => outcome === visit.outcome).length} />
          ) : (
            !title.toLowerCase().includes(shape.kind === "join" ? "join" : name.toLowerCase()) &&
            (shape.kind === "join" ? "Join" : name)
          )}
        </span>
      </span>
      <span>
        {shownLinesOf(shape, visit).map(({ text, code, field }, index) => {
          const value = field === undefined ? undefined : valueAt(visit, field);
          return (
            // biome-ignore lint/suspicious/noArrayIndexKey: a line is known only by its place.
            <span key={index} className={classes.line}>
              <span className={code ? classes.code : undefined} title={text}>
                {text}
              </span>{" "}
              {value !== undefined && (
                <bdi className={classes.value} title={stringifyJson(value)}>
                  {brief(value)}
                </bdi>
              )}{" "}
            </span>
          );
        })}
        {wrong && (
          <span className={classes.mistake} title={wrong.join("\n")}>
            <CircleAlert size={13} aria-hidden />
            <span>
              {wrong.length > 1 && `${wrong.length} mistakes: `}
              {wrong[0]}
            </span>
          </span>
        )}
      </span>
    </button>
  );
}

/** Where the paths of a join part. It is the join's other end, so the keyboard passes over it. */
export function ForkView({ shape }: { shape: Shape }) {
  const { selected, onSelect } = useScene();
  return (
    <button
      type="button"
      tabIndex={-1}
      className={`nopan ${classes.fork}`}
      aria-pressed={selected === shape.id}
      onClick={() => onSelect?.(shape.id)}
    >
      <Split size={13} aria-hidden /> Both paths
    </button>
  );
}
