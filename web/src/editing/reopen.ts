import { paths } from "@/ui";
import type { Change, Definition, EditableKind } from "./definitions";
import { draftKey, loadDraft, mainSlot, type Parts, saveDraft } from "./store";

/** Makes a draft of a change that did not go live, and returns its page. It throws rather than replace a draft. */
export function reopen(change: Change, token: string, find: (kind: string, name: string) => Definition | undefined) {
  const parts: Parts = {};
  for (const { kind, name, base, before, after } of change.edits) {
    if (!after) continue;
    const live = find(kind, name);
    const slot = parts[mainSlot] ? (live || kind !== "payload" ? `${kind} ${name}` : kind) : mainSlot;

    const isNamed = live || kind === "strategy";
    parts[slot] = {
      kind: kind as EditableKind,
      name: isNamed ? name : undefined,
      base,
      original: before,
      source: after,
    };
  }
  const main = parts[mainSlot];
  if (!main) throw new Error("This change only deletes, so there is nothing to edit");
  const key = draftKey(token, main.kind, main.name);
  const existing = loadDraft(key)[mainSlot];
  if (existing && existing.source !== main.source) {
    throw new Error(`You have another draft of ${main.name ?? `a new ${main.kind}`}: check it in or discard it first`);
  }
  saveDraft(key, parts);
  return main.name ? paths.definition(main.kind, main.name) : paths.newDefinition(main.kind);
}
