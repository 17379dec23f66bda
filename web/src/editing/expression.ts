import { type Completion, type CompletionSource, snippetCompletion } from "@codemirror/autocomplete";
import { StreamLanguage } from "@codemirror/language";
import { tags } from "@lezer/highlight";
import type { Answer } from "@/api";
import type { Field } from "./definitions";

type Language = Answer<"getLanguage">;

const word = /^[\p{L}_][\p{L}\p{N}_]*/u;

/** Colours only: the server reads expressions. */
export const highlighting = (keywords: readonly string[]) =>
  StreamLanguage.define({
    tokenTable: { call: tags.function(tags.variableName), field: tags.propertyName },
    token(stream) {
      if (stream.match(/^("(\\.|[^"\\])*"?|'(\\.|[^'\\])*'?)/)) return "string";
      if (stream.match(/^\d+(\.\d+)?(e[-+]?\d+)?/i)) return "number";
      if (stream.match(/^`[^`]*`?/)) return "field";
      if (stream.match(word))
        return keywords.includes(stream.current()) ? "keyword" : stream.peek() === "(" ? "call" : "field";
      stream.next();
      return null;
    },
  });

/** A field's name as an expression. */
export const quoteName = (name: string, keywords: readonly string[] = []) =>
  word.exec(name)?.[0] === name && !keywords.includes(name) ? name : `\`${name}\``;

/** Offers the fields in scope, those inside an object after its dot, and the language's own words. */
export function completions(
  fields: readonly Field[],
  language: Language | undefined,
  aggregates: boolean,
): CompletionSource {
  const keywords = language?.keywords ?? [];
  const envelope = (language?.envelope ?? []).map((name) => ({ name, type: "" }));
  const calls = (list: Language["functions"] = [], boost = 0) =>
    list.map(({ name, signature, description }) =>
      snippetCompletion(`${name}(#{})`, { label: name, detail: signature, info: description, boost }),
    );
  return (context) => {
    const before = context.state.sliceDoc(0, context.pos).replace(/"(\\.|[^"\\])*"|'(\\.|[^'\\])*'/g, " ");
    const typed = /[\p{L}\p{N}_.]*$/u.exec(before)?.[0] ?? "";
    if (/["']/.test(before) || /^\d/.test(typed) || (typed === "" && !context.explicit)) return null;
    const parts = typed.split(".");
    const last = parts.pop() ?? "";
    const scope = parts.reduce<readonly Field[]>(
      (outer, part) => outer.find(({ name }) => name === part)?.fields ?? [],
      [...fields, { name: "event", type: "envelope", fields: envelope }],
    );
    const options: Completion[] = scope.map(({ name = "", type }) => ({
      label: name,
      apply: quoteName(name, keywords),
      detail: type,
      boost: 2,
    }));
    if (parts.length === 0) {
      options.push(
        ...calls(aggregates ? language?.aggregates : [], 3),
        ...calls(language?.functions),
        ...keywords.map((label) => ({ label, boost: -1 })),
      );
    }
    return { from: context.pos - last.length, options, validFor: /^[\p{L}\p{N}_]*$/u };
  };
}
