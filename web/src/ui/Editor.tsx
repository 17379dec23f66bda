import {
  acceptCompletion,
  autocompletion,
  type CompletionSource,
  closeBrackets,
  insertBracket,
  startCompletion,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { json } from "@codemirror/lang-json";
import { yaml } from "@codemirror/lang-yaml";
import { bracketMatching, indentOnInput } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { Annotation, Compartment, EditorState, type Extension, type Text, Transaction } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { type CSSProperties, useEffect, useEffectEvent, useRef, useState } from "react";
import { editorTheme } from "./editorTheme";

/** A mistake, at offsets into the text or at a line and column from 1. Without an end, it covers a word. */
export type Mark = { message: string; severity?: "error" | "warning" | "info" } & (
  | { from: number; to?: number }
  | { line: number; column?: number }
);

interface Props {
  label: string;
  value: string;
  /** Without it the text is read-only. */
  onChange?: (value: string) => void;
  /** A `line` takes no line breaks, as for an expression. */
  language: "yaml" | "json" | "text" | "line";
  marks?: readonly Mark[];
  complete?: CompletionSource;
  /** Names that `complete` offers, a line each. If they come after one has been begun, it is offered then. */
  names?: string;
  placeholder?: string;
  /** More of CodeMirror. It must keep its identity between renders. */
  extensions?: Extension;
  /** Its `height`, `minHeight` or `maxHeight`. Without one it grows with the text. */
  style?: CSSProperties;
}

const oneLine = EditorState.transactionFilter.of((change) => {
  if (change.newDoc.lines === 1 || change.annotation(fromProps)) return change;
  const text = change.newDoc.toString();
  const breaks = [...text.matchAll(/\n/g)].map(({ index }) => ({ from: index, to: index + 1, insert: " " }));
  return change.isUserEvent("input.paste") || change.startState.doc.lines > 1
    ? [change, { changes: breaks, sequential: true }]
    : [];
});

// Left to replace coloured text itself, Chromium writes a style attribute, which the content security policy forbids.
const typeOver = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    const selection = getSelection();
    const range = selection?.rangeCount ? selection.getRangeAt(0) : undefined;
    if (inputType !== "insertText" || !data || view.state.readOnly || !range || range.collapsed) return false;
    // A selection that was only just made has yet to reach the editor.
    if (view.state.selection.main.empty) {
      const anchor = view.posAtDOM(range.startContainer, range.startOffset);
      view.dispatch({ selection: { anchor, head: view.posAtDOM(range.endContainer, range.endOffset) } });
    }
    const { state } = view;
    view.dispatch(
      insertBracket(state, data) ?? state.update(state.replaceSelection(data), { userEvent: "input.type" }),
    );
    return true;
  },
});

const languages = {
  yaml: () => [yaml(), lineNumbers()],
  json: () => [json(), lineNumbers()],
  text: () => [lineNumbers()],
  line: () => [oneLine],
};

const fromProps = Annotation.define<boolean>();
const settings = new Compartment();

function rangeOf(mark: Mark, doc: Text) {
  let from: number;
  if ("line" in mark) {
    const line = doc.line(Math.max(1, Math.min(mark.line, doc.lines)));
    from = Math.min(line.from + Math.max(0, mark.column ? mark.column - 1 : line.text.search(/\S/)), line.to);
  } else {
    from = Math.min(mark.from, doc.length);
    if (mark.to !== undefined) return { from, to: Math.max(from, Math.min(mark.to, doc.length)) };
  }
  const word = /^([\p{L}\p{N}_.]+|.?)/u.exec(doc.sliceString(from, doc.lineAt(from).to));
  return { from, to: from + (word?.[0].length ?? 0) };
}

/** A controlled code editor. Tab takes a completion, and otherwise moves on, so the keyboard is never trapped. */
export function Editor({
  label,
  value,
  onChange,
  language,
  marks,
  complete,
  names = "",
  placeholder: hint,
  extensions,
  style,
}: Props) {
  const host = useRef<HTMLDivElement>(null);
  const [view, setView] = useState<EditorView>();
  const changed = useEffectEvent((text: string) => onChange?.(text));
  const completions = useEffectEvent<CompletionSource>((context) => complete?.(context) ?? null);
  const readOnly = !onChange;

  useEffect(() => {
    const created = new EditorView({
      parent: host.current as HTMLElement,
      extensions: [
        settings.of([]),
        editorTheme,
        history(),
        bracketMatching(),
        closeBrackets(),
        typeOver,
        indentOnInput(),
        EditorView.lineWrapping,
        autocompletion({ override: [(context) => completions(context)], icons: false }),
        keymap.of([{ key: "Tab", run: acceptCompletion }, ...defaultKeymap, ...historyKeymap]),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (docChanged && !transactions.some((t) => t.annotation(fromProps))) changed(state.doc.toString());
        }),
      ],
    });
    setView(created);
    return () => created.destroy();
  }, []);

  useEffect(() => {
    view?.dispatch({
      effects: settings.reconfigure([
        extensions ?? [],
        languages[language](),
        hint ? placeholder(hint) : [],
        EditorState.readOnly.of(readOnly),
        EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
      ]),
    });
  }, [view, language, label, hint, readOnly, extensions]);

  useEffect(() => {
    if (!view || view.state.doc.toString() === value) return;
    view.dispatch({
      changes: { from: 0, to: view.state.doc.length, insert: value },
      annotations: [fromProps.of(true), Transaction.addToHistory.of(false)],
    });
  }, [view, value]);

  useEffect(() => {
    const found = marks ?? [];
    view?.dispatch(
      setDiagnostics(
        view.state,
        found.map((mark) => ({
          ...rangeOf(mark, view.state.doc),
          message: mark.message,
          severity: mark.severity ?? "error",
        })),
      ),
    );
  }, [view, marks]);

  useEffect(() => {
    const begun = view?.hasFocus && view.state.wordAt(view.state.selection.main.head);
    if (!view || !begun) return;
    const word = view.state.sliceDoc(begun.from, begun.to);
    const known = names.split("\n");
    if (!known.includes(word) && known.some((name) => name.startsWith(word))) startCompletion(view);
  }, [view, names]);

  return <div ref={host} style={style} />;
}
