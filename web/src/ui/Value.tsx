import { isNumber, stringifyJson } from "@/api";
import { CodeBlock } from "./Copy";
import classes from "./code.module.css";

/** One value of an event or a row, in a line: text as text, and a number with every digit. */
export function Value({ of }: { of: unknown }) {
  if (of === null || of === undefined) return <span className={classes.nothing}>null</span>;
  if (of === "") return <span className={classes.nothing}>empty</span>;
  if (typeof of === "string") return <bdi className={classes.text}>{of}</bdi>;
  return <span className={isNumber(of) ? "figures" : "mono"}>{stringifyJson(of)}</span>;
}

/** Past this many characters JSON is not coloured, which takes an element for each token. */
const maxColoured = 50_000;
const token = /("(?:[^"\\]|\\.)*":?|[-\d][-+.\deE]*|true|false|null)/;

function classOf(part: string) {
  if (!part.startsWith('"')) return classes.literal;
  return part.endsWith(":") ? classes.key : classes.string;
}

/** A value as indented JSON, with every digit. */
export function JsonView({ of }: { of: unknown }) {
  const text = stringifyJson(of, 2);
  const parts = text.length > maxColoured ? [text] : text.split(token);
  return (
    <CodeBlock text={text}>
      {parts.map((part, index) =>
        index % 2 === 0 ? (
          part
        ) : (
          // biome-ignore lint/suspicious/noArrayIndexKey: a token is known only by its place.
          <span key={index} className={classOf(part)}>
            {part}
          </span>
        ),
      )}
    </CodeBlock>
  );
}
