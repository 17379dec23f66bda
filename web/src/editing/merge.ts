import { diffArrays } from "diff";

/** Lines that take the place of those of the base from `from` up to `to`. */
interface Hunk {
  from: number;
  to: number;
  lines: string[];
}

function hunksOf(base: string[], changed: string[]) {
  const hunks: Hunk[] = [];
  let at = 0;
  for (const { added, removed, value } of diffArrays(base, changed)) {
    if (added || removed) {
      let hunk = hunks.at(-1);
      if (hunk?.to !== at) {
        hunk = { from: at, to: at, lines: [] };
        hunks.push(hunk);
      }
      if (added) hunk.lines.push(...value);
      else hunk.to += value.length;
    }
    if (!added) at += value.length;
  }
  // Lines that were changed one for one stand alone, so that neighbours do not clash.
  return hunks.flatMap((hunk) =>
    hunk.lines.length === hunk.to - hunk.from
      ? hunk.lines.map((line, i) => ({ from: hunk.from + i, to: hunk.from + i + 1, lines: [line] }))
      : hunk,
  );
}

const same = (a: Hunk, b: Hunk) => a.from === b.from && a.to === b.to && a.lines.join("\n") === b.lines.join("\n");

/** Makes two sets of changes to one text. Where they touch the same lines, `ours` wins and `clashed` is true. */
export function merge(base: string, ours: string, theirs: string) {
  const lines = base.split("\n");
  const first = hunksOf(lines, ours.split("\n"));
  const second = hunksOf(lines, theirs.split("\n")).filter((b) => !first.some((a) => same(a, b)));
  const kept = second.filter((b) => !first.some((a) => a.from < b.to && b.from < a.to));
  for (const hunk of [...first, ...kept].sort((a, b) => b.from - a.from || b.to - a.to)) {
    lines.splice(hunk.from, hunk.to - hunk.from, ...hunk.lines);
  }
  return { text: lines.join("\n"), clashed: kept.length < second.length };
}
