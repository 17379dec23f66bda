// Unsaved work is kept in the browser, for each token, until it is checked in or discarded, or the token signs out.
import { notifyFailure } from "@/api";
import type { EditableKind } from "./definitions";

/** One definition of a draft. */
export interface Part {
  kind: EditableKind;
  /** A new definition has none: its text names it. */
  name?: string;
  /** The version that the edit started from, or 0, and that version's text. */
  base: number;
  original: string;
  source: string;
}

/** The definitions that are checked in together, by slot. */
export type Parts = Record<string, Part>;

export const mainSlot = "main";

const prefixOf = (token: string) => `eddy.draft.v1 ${token} `;

export const draftKey = (token: string, kind: string, name = "") => `${prefixOf(token)}${kind} ${name}`;

/** A token's stored drafts. One of a new definition has no name. */
export function draftsOf(token: string) {
  const prefix = prefixOf(token);
  return Object.keys(localStorage)
    .filter((key) => key.startsWith(prefix))
    .sort()
    .map((key) => {
      const [kind = "", ...name] = key.slice(prefix.length).split(" ");
      return { key, kind, name: name.join(" ") };
    });
}

export function loadDraft(key: string): Parts {
  try {
    return JSON.parse(localStorage.getItem(key) ?? "{}") as Parts;
  } catch {
    return {};
  }
}

let warned = false;

export function saveDraft(key: string, parts: Parts) {
  try {
    if (Object.keys(parts).length === 0) localStorage.removeItem(key);
    else localStorage.setItem(key, JSON.stringify(parts));
  } catch {
    if (!warned) notifyFailure(new Error("The browser cannot store this draft: check it in before you leave the page"));
    warned = true;
  }
}
