import { type CSSProperties, useMemo } from "react";
import { Editor } from "@/ui/Editor";
import { describe } from "./useCheck";
import type { Sheet } from "./useDraft";

/** The draft's text, with its mistakes underlined. */
export function YamlTab({ draft, style = { minHeight: 320 } }: { draft: Sheet; style?: CSSProperties }) {
  const marks = useMemo(
    () => draft.mistakes.map((mistake) => ({ from: mistake.from, to: mistake.to, message: describe(mistake) })),
    [draft.mistakes],
  );
  return (
    <Editor
      label={`YAML of ${draft.name}`}
      language="yaml"
      value={draft.source}
      onChange={draft.readOnly ? undefined : draft.setSource}
      marks={marks}
      style={style}
    />
  );
}
