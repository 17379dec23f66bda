import { Text } from "@mantine/core";
import { structuredPatch } from "diff";
import { useMemo } from "react";
import classes from "./code.module.css";
import { Notice } from "./Status";

/** The work grows with the square of this many changed lines. */
const maxEdits = 4000;

interface Line {
  sign: string;
  text: string;
  before?: number;
  after?: number;
}

function compare(before: string, after: string, context: number) {
  const patch = structuredPatch("", "", before, after, "", "", { context, maxEditLength: maxEdits });
  return patch?.hunks.map(({ oldStart, newStart, lines }) => {
    let [old, fresh] = [oldStart, newStart];
    return lines
      .filter((line) => !line.startsWith("\\"))
      .map((line): Line => {
        const sign = line.charAt(0);
        return {
          sign,
          text: line.slice(1),
          before: sign === "+" ? undefined : old++,
          after: sign === "-" ? undefined : fresh++,
        };
      });
  });
}

const keyOf = (line?: Line) => `${line?.before} ${line?.after}`;

/** Two texts as a unified diff. */
export function Diff({ before, after, context = 3 }: { before: string; after: string; context?: number }) {
  const hunks = useMemo(() => compare(before, after, context), [before, after, context]);
  if (!hunks) return <Notice tone="warn">More than {maxEdits} lines differ, which is too many to compare here.</Notice>;
  if (hunks.length === 0) return <Text c="dimmed">Nothing differs.</Text>;
  return (
    <table aria-label="Differences" className={`mono ${classes.diff}`}>
      {hunks.map((lines) => (
        <tbody key={keyOf(lines[0])}>
          {lines.map((line) => (
            <tr key={keyOf(line)} data-sign={line.sign}>
              <td>{line.before}</td>
              <td>{line.after}</td>
              <td>{line.sign}</td>
              <td>{line.text}</td>
            </tr>
          ))}
        </tbody>
      ))}
    </table>
  );
}
