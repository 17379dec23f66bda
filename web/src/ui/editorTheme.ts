import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { styleNonce } from "@/theme/theme";

const tint = (tone: string, percent: number) => `color-mix(in srgb, var(--${tone}) ${percent}%, transparent)`;

// CodeMirror's own underline is a data: URL, which the content security policy forbids.
const underline = (tone: string) => ({
  backgroundImage: "none",
  textDecoration: `underline wavy var(--${tone})`,
  textDecorationSkipInk: "none",
  textUnderlineOffset: "3px",
});

const look = EditorView.theme({
  "&": {
    height: "100%",
    maxHeight: "inherit",
    minHeight: "inherit",
    color: "var(--text)",
    background: "var(--surface)",
    border: "1px solid var(--line-strong)",
    borderRadius: "6px",
    fontSize: "0.78rem",
  },
  "&.cm-focused": { outline: "1px solid var(--accent)", borderColor: "var(--accent)" },
  ".cm-scroller": {
    flex: "1",
    fontFamily: "var(--mantine-font-family-monospace)",
    fontVariantLigatures: "none",
    lineHeight: "1.65",
    borderRadius: "inherit",
  },
  ".cm-content": { padding: "6px 0", caretColor: "var(--text)" },
  ".cm-line": { padding: "0 10px" },
  ".cm-gutters": { background: "var(--surface)", color: "var(--muted)", border: "none", paddingLeft: "6px" },
  ".cm-placeholder": { color: "var(--muted)" },
  "&.cm-focused .cm-matchingBracket": { background: tint("accent", 20) },
  // A list that was still being made when the focus left would otherwise stay, over other controls.
  "&:not(:focus-within) .cm-tooltip-autocomplete": { display: "none" },
  ".cm-tooltip": {
    color: "var(--text)",
    background: "var(--surface)",
    border: "1px solid var(--line-strong)",
    borderRadius: "6px",
    boxShadow: "var(--mantine-shadow-md)",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": { fontFamily: "var(--mantine-font-family-monospace)", padding: "3px" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "3px 8px", borderRadius: "4px" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { color: "var(--text)", background: tint("accent", 14) },
  ".cm-completionDetail": { color: "var(--muted)", fontStyle: "normal", marginLeft: "1em" },
  ".cm-lintRange-error": underline("bad"),
  ".cm-lintRange-warning": underline("warn"),
  ".cm-lintRange-info, .cm-lintRange-hint": underline("info"),
});

const colours = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--info)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--agent)" },
  { tag: [tags.keyword, tags.labelName, tags.function(tags.variableName)], color: "var(--strategy)" },
  { tag: [tags.comment, tags.meta, tags.punctuation], color: "var(--muted)" },
]);

export const editorTheme = [EditorView.cspNonce.of(styleNonce), look, syntaxHighlighting(colours)];
