import { useEffect, useMemo, useRef, useState } from "react";
import { queryClient, useCan, useToken } from "@/api";
import { type Definition, type Edit, type EditableKind, type Outline, useDefinitions, useMayEdit } from "./definitions";
import { draftKey, loadDraft, mainSlot, type Part, type Parts, saveDraft } from "./store";
import { type Mistake, useCheck } from "./useCheck";
import { type Writer, write } from "./write";
import { type Path, type Reader, read, startsWith } from "./yaml";

/** One definition being edited. Its text is the only truth: every read parses it, and every write changes it. */
export interface Sheet extends Reader, Writer, Part {
  /** For a new definition, what its text says, or a stand-in until it says anything. */
  name: string;
  /** Its place in the draft. */
  slot: string;
  isNew: boolean;
  unnamed: boolean;
  /** The live version, which is newer than `base` if somebody else has changed it since. */
  live?: Definition;
  readOnly: boolean;
  setSource: (source: string) => void;
  /** Several writes as one step of undo. Steps of one `group` that follow each other closely are one too. */
  edit: (change: (writer: Writer) => void, group?: string) => void;
  /** Carries on from the live version, with this text. */
  rebase: (source: string) => void;
  mistakes: Mistake[];
  /** Those at a path or below it. */
  mistakesAt: (path: Path) => Mistake[];
  outline?: Outline;
}

export interface Draft extends Sheet {
  /** For `<Query of>`: until it has data, the draft is empty. */
  query: ReturnType<typeof useDefinitions>["query"];
  dirty: boolean;
  /** This definition and those changed with it. */
  sheets: Sheet[];
  /** The same, for a check, a trial or a backtest. */
  edits: Edit[];
  /** Also those that the edits cause in other definitions. */
  allMistakes: Mistake[];
  checking: boolean;
  checkError: Error | null;
  canUndo: boolean;
  canRedo: boolean;
  undo: () => void;
  redo: () => void;
  /** Goes back to the live version. It can be undone. */
  discard: () => void;
  /** Forgets the draft and its undo, once a change holds it. */
  clear: () => void;
  /** Another live definition, whose edits are checked in with this one's. */
  other: (kind: EditableKind, name: string) => Sheet;
  /** The new definition that is checked in with this one, in a slot that the caller names. */
  attached: (slot: string) => Sheet | undefined;
  attach: (slot: string, kind: EditableKind, source: string) => void;
  detach: (slot: string) => void;
}

interface History {
  key: string;
  parts: Parts;
  past: Parts[];
  future: Parts[];
  group?: string;
  time: number;
}

const maxUndo = 200;
const groupMs = 1000;
const standIn = "Untitled";

const start = (key: string, parts = loadDraft(key)): History => ({ key, parts, past: [], future: [], time: 0 });

function useHistory(key: string) {
  const [shown, show] = useState(() => start(key));
  // Several writes may come before the next render.
  const latest = useRef(shown);
  if (latest.current.key !== key) latest.current = start(key);
  const become = (next: History) => {
    latest.current = next;
    saveDraft(key, next.parts);
    show(next);
  };
  // All tabs show one draft, so that none writes over what another has typed.
  useEffect(() => {
    const follow = (event: StorageEvent) => {
      if (event.key !== key) return;
      latest.current = start(key);
      show(latest.current);
      // It may have been checked in.
      if (event.newValue === null) void queryClient.invalidateQueries({ queryKey: ["listDefinitions"] });
    };
    addEventListener("storage", follow);
    return () => removeEventListener("storage", follow);
  }, [key]);
  return {
    ...latest.current,
    change(next: (parts: Parts) => Parts, group?: string) {
      const { parts, past, ...last } = latest.current;
      const time = Date.now();
      // Steps that one click makes are undone together.
      const joins =
        time - last.time < (group !== undefined && group === last.group ? groupMs : 0) ||
        (shown !== latest.current && last.time > 0);
      become({
        key,
        parts: next(parts),
        past: joins ? past : [...past.slice(1 - maxUndo), parts],
        future: [],
        group,
        time,
      });
    },
    undo() {
      const { parts, past, future } = latest.current;
      const last = past.at(-1);
      if (last) become({ key, parts: last, past: past.slice(0, -1), future: [parts, ...future], time: 0 });
    },
    redo() {
      const { parts, past, future } = latest.current;
      if (future[0]) become({ key, parts: future[0], past: [...past, parts], future: future.slice(1), time: 0 });
    },
    clear: () => become(start(key, {})),
  };
}

const readers = new Map<string, Reader>();
const maxReaders = 500;

/** Is `read`, for what is read at every render. */
export function readCached(source: string) {
  if (readers.size > maxReaders) readers.clear();
  const reader = readers.get(source) ?? read(source);
  readers.set(source, reader);
  return reader;
}

const writtenName = (part: Part) => part.name ?? readCached(part.source).text(["name"]);
const isUnnamed = (part: Part) => /^(\w*:)?$/.test(writtenName(part));
const nameOf = (part: Part) => writtenName(part) + (isUnnamed(part) ? standIn : "");

/** One that has no name yet is checked under its stand-in. */
function editOf(part: Part): Edit {
  const name = nameOf(part);
  const source = isUnnamed(part) && part.source ? write(part.source, (w) => w.set(["name"], name)) : part.source;
  return { kind: part.kind, name, source: source || "\n" };
}
const none: Mistake[] = [];

/**
 * Edits a definition. Without a name it is new, and its text names it. One that is not live starts as `template`.
 * The draft outlasts reloads and a session's expiry, and is checked by the server as it changes.
 */
export function useDraft(
  kind: EditableKind,
  name?: string,
  template = `kind: ${kind}\nname: ${name ?? "''"}\n`,
): Draft {
  const definitions = useDefinitions();
  const can = useCan();
  const history = useHistory(draftKey(useToken().name, kind, name));
  const mayEdit = useMayEdit();

  const untouched = (kind: EditableKind, name: string | undefined, blank = ""): Part => {
    const live = definitions.find(kind, name);
    return { kind, name, base: live?.version ?? 0, original: live?.source ?? blank, source: live?.source ?? blank };
  };
  const main = history.parts[mainSlot] ?? untouched(kind, name, template);
  const parts = Object.entries({ [mainSlot]: main, ...history.parts });
  const edits = parts.map(([, part]) => editOf(part));
  const check = useCheck(
    edits,
    !!definitions.query.data && can("checkDraft") && !definitions.find(kind, name)?.readOnly,
  );
  const allMistakes = check.mistakes ?? none;
  const byDefinition = useMemo(() => Map.groupBy(allMistakes, (m) => `${m.kind} ${m.name}`), [allMistakes]);

  function sheetOf(slot: string, part: Part): Sheet {
    const name = nameOf(part);
    const live = definitions.find(part.kind, part.name);
    const readOnly = !mayEdit(part.kind) || !!live?.readOnly;
    const update = (next: (part: Part) => Part, group?: string) =>
      readOnly ||
      history.change(({ [slot]: old = part, ...rest }) => {
        const now = next(old);
        return now.source === now.original ? rest : { ...rest, [slot]: now };
      }, group && `${slot} ${group}`);
    const edit: Sheet["edit"] = (change, group) =>
      update((old) => ({ ...old, source: write(old.source, change) }), group);
    const mistakes = byDefinition.get(`${part.kind} ${name}`) ?? none;
    return {
      ...part,
      ...readCached(part.source),
      slot,
      name,
      live,
      readOnly,
      unnamed: isUnnamed(part),
      isNew: part.base === 0 && !live?.readOnly,
      edit,
      setSource: (source) => update((old) => ({ ...old, source }), "source"),
      rebase: (source) => update((old) => ({ ...old, base: live?.version ?? 0, original: live?.source ?? "", source })),
      set: (path, value) => edit((w) => w.set(path, value), path.join(".")),
      remove: (path, options) => edit((w) => w.remove(path, options)),
      insert: (path, value, index) => edit((w) => w.insert(path, value, index)),
      move: (path, from, to) => edit((w) => w.move(path, from, to)),
      carry: (item, list, index) => edit((w) => w.carry(item, list, index)),
      rename: (path, key) => edit((w) => w.rename(path, key), path.slice(0, -1).join(".")),
      mistakes,
      mistakesAt: (path) => mistakes.filter((mistake) => startsWith(mistake.path, path)),
      outline: check.outlines?.find((o) => o.kind === part.kind && (o.name === name || part.name === undefined)),
    };
  }

  return {
    ...sheetOf(mainSlot, main),
    query: definitions.query,
    dirty: Object.keys(history.parts).length > 0,
    sheets: parts.map(([slot, part]) => sheetOf(slot, part)),
    edits,
    allMistakes,
    checking: check.checking,
    checkError: check.error,
    canUndo: history.past.length > 0,
    canRedo: history.future.length > 0,
    undo: history.undo,
    redo: history.redo,
    discard: () => history.change(() => ({})),
    clear: history.clear,
    other: (kind, name) => sheetOf(`${kind} ${name}`, history.parts[`${kind} ${name}`] ?? untouched(kind, name)),
    attached: (slot) => history.parts[slot] && sheetOf(slot, history.parts[slot]),
    attach: (slot, kind, source) =>
      history.change((old) => ({ ...old, [slot]: { kind, base: 0, original: "", source } })),
    detach: (slot) => history.change(({ [slot]: _, ...rest }) => rest),
  };
}
