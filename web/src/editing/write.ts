// Changes a definition's text by path. Lines that an edit does not touch stay as they were written.
import {
  type Document,
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Pair,
  Scalar,
  visit,
  YAMLMap,
  YAMLSeq,
} from "yaml";
import { merge } from "./merge";
import { type Path, parse, read } from "./yaml";

/** A string is written with whatever quotes it needs to be read back the same. Undefined entries are left out. */
export type Written = string | number | boolean | null | readonly Written[] | { [key: string]: Written | undefined };

export interface Writer {
  /** Makes the maps on the way. Undefined removes. */
  set: (path: Path, value: Written | undefined) => void;
  /** With `prune`, the maps and lists that this leaves empty go too, up to a list's item. */
  remove: (path: Path, options?: { prune?: boolean }) => void;
  /** Adds to a list, which is made if it is missing. By default at the end. */
  insert: (list: Path, value: Written, index?: number) => void;
  /** Moves an item of a list, or an entry of a map, with its comments. */
  move: (collection: Path, from: number, to: number) => void;
  /** Moves a list's item, with its comments, to before an index of any list. Both places are as they are before it. */
  carry: (item: Path, list: Path, index: number) => void;
  /** Gives the path's last key another name, in its place. A name that is taken changes nothing. */
  rename: (path: Path, key: string) => void;
}

/** Where a new key goes at the top of a definition. */
const keyOrder =
  `kind name label shortLabel description type subtype classification extends payload from trigger key id time
  reference zone when mode bundle ordered lateness forget shadow connection topic format file query path cache fields
  validate enrich view publish consume remember retention csv rows steps do retry emit`.split(/\s+/);

function nodeOf(value: Written): Scalar | YAMLMap | YAMLSeq {
  if (value === null) return new Scalar(null);
  if (typeof value !== "object") return new Scalar(String(value));
  if (Array.isArray(value)) {
    const list = new YAMLSeq();
    list.items = value.map(nodeOf);
    list.flow = list.items.every(isScalar);
    return list;
  }
  const map = new YAMLMap();
  for (const [key, item] of Object.entries(value)) {
    if (item !== undefined) map.items.push(new Pair(new Scalar(key), nodeOf(item)));
  }
  return map;
}

const indexIn = (node: YAMLMap | YAMLSeq, part: Path[number] | undefined) =>
  isMap(node) ? node.items.findIndex(({ key }) => String(key) === String(part)) : Number(part);

/** The comment above a collection's first item is held by the collection, and would stay behind when that moves. */
function handDownComment(node: YAMLMap | YAMLSeq) {
  const first = isMap(node) ? node.items[0]?.key : node.items[0];
  if (isNode(first) && node.commentBefore) [first.commentBefore, node.commentBefore] = [node.commentBefore, null];
}

function writerOf(document: Document): Writer {
  const at = (path: Path) =>
    path.reduce<unknown>(
      (node, part) => (isCollection(node) ? node.get(isMap(node) ? String(part) : part, true) : undefined),
      document.contents,
    );

  function put(path: Path, node: Scalar | YAMLMap | YAMLSeq) {
    const [old, above, last] = [at(path), path.slice(0, -1), path.at(-1)];
    if (isNode(old)) {
      Object.assign(node, { comment: old.comment, commentBefore: old.commentBefore, spaceBefore: old.spaceBefore });
    }
    if (isCollection(old) && isCollection(node) && old.items.length > 0 && isMap(old) === isMap(node))
      node.flow = old.flow;
    // A field that gains a rule stays on its line.
    if (isScalar(old) && old.value !== null && isMap(node))
      node.flow = node.items.every(({ value }) => isScalar(value));
    if (last === undefined) {
      document.contents = node;
      return;
    }
    if (!isCollection(at(above))) put(above, typeof last === "number" ? new YAMLSeq() : new YAMLMap());
    const parent = at(above) as YAMLMap | YAMLSeq;
    if (parent.items.length === 0 || isMap(node)) parent.flow &&= isMap(node) && node.flow;
    if (isSeq(parent)) {
      parent.items[Math.min(+last, parent.items.length)] = node;
      return;
    }
    const pair = parent.items[indexIn(parent, last)];
    if (pair) {
      pair.value = node;
      return;
    }
    const rank = above.length === 0 ? keyOrder.indexOf(String(last)) : -1;
    const earlier =
      rank < 0 ? -1 : parent.items.findLastIndex(({ key }) => keyOrder.slice(0, rank).includes(String(key)));
    parent.items.splice(earlier < 0 ? parent.items.length : earlier + 1, 0, new Pair(new Scalar(String(last)), node));
  }

  const writer: Writer = {
    set(path, value) {
      const old = at(path);
      if (value === undefined) writer.remove(path);
      else if (!isScalar(old) || old.value !== value) put(path, nodeOf(value));
    },
    remove(path, options) {
      const [above, parent] = [path.slice(0, -1), at(path.slice(0, -1))];
      if (!isCollection(parent)) return;
      const index = indexIn(parent, path.at(-1));
      if (index >= 0) parent.items.splice(index, 1);
      if (options?.prune && parent.items.length === 0 && typeof above.at(-1) === "string")
        writer.remove(above, options);
    },
    insert(path, value, index) {
      const old = at(path);
      if (!isSeq(old)) put(path, nodeOf(isScalar(old) && old.value ? [String(old.value)] : []));
      const [list, node] = [at(path) as YAMLSeq, nodeOf(value)];
      if (list.items.length === 0) list.flow = isScalar(node);
      list.items.splice(index ?? list.items.length, 0, node);
    },
    move(path, from, to) {
      const node = at(path);
      const items: unknown[] = isCollection(node) ? node.items : [];
      if (!isCollection(node) || to < 0 || to >= items.length) return;
      handDownComment(node);
      items.splice(to, 0, ...items.splice(from, 1));
    },
    carry(path, list, index) {
      const [from, item, place] = [at(path.slice(0, -1)), at(path), Number(path.at(-1))];
      if (!isSeq(from) || !item) return;
      if (!isSeq(at(list))) put(list, new YAMLSeq());
      const to = at(list) as YAMLSeq;
      handDownComment(from);
      handDownComment(to);
      if (to.items.length === 0) to.flow = false;
      from.items.splice(place, 1);
      to.items.splice(from === to && index > place ? index - 1 : index, 0, item);
    },
    rename(path, key) {
      const parent = at(path.slice(0, -1));
      if (!isMap(parent) || indexIn(parent, key) >= 0) return;
      const old = parent.items[indexIn(parent, path.at(-1))]?.key;
      if (isScalar(old)) Object.assign(old, { value: key, type: undefined, source: undefined });
    },
  };
  return writer;
}

/** Writes out what aliases and `<<` stand for, so that an edit changes only the place that it names. */
function expand(document: Document) {
  visit(document, { Alias: (_, alias) => alias.resolve(document)?.clone() as Scalar | undefined });
  const isMerge = ({ key }: Pair) => isScalar(key) && key.source === "<<" && key.type === "PLAIN";
  const flat = (map: YAMLMap): Pair[] =>
    map.items.flatMap((pair) =>
      isMerge(pair)
        ? (isSeq(pair.value) ? pair.value.items : [pair.value])
            .filter(isMap)
            .flatMap(flat)
            .filter(
              ({ key }, i, all) => indexIn(map, String(key)) < 0 && all.findIndex((p) => `${p.key}` === `${key}`) === i,
            )
        : [pair],
    );
  visit(document, {
    Value(_, node) {
      node.anchor = undefined;
      if (isMap(node)) node.items = flat(node);
    },
  });
  return document;
}

/** What the server's YAML 1.1 reads as a line break, or refuses, unless it is escaped. */
const unprintable = /[\u007f-\u009f\u2028\u2029\ufeff]/g;

function print(document: Document, like: string) {
  visit(document, {
    Scalar(_, node, above) {
      // Inside [ ] and { }, YAML 1.1 ends a plain scalar at these.
      const inFlow = above.some((parent) => isCollection(parent) && parent.flow);
      const risky = node.type
        ? node.type === "PLAIN" && /\?/.test(String(node.value))
        : /[?:]/.test(String(node.value));
      if (inFlow && risky) node.type = "QUOTE_SINGLE";
      if (String(node.value).match(unprintable)) node.type = "QUOTE_DOUBLE";
    },
  });
  const text = document.toString({
    lineWidth: 0,
    singleQuote: true,
    indent: /^\w+:\n( +)\w/m.exec(like)?.[1]?.length ?? 2,
    indentSeq: !/^- /m.test(like),
    flowCollectionPadding: /: \{ \w/.test(like),
  });
  return text.replace(unprintable, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

const meaning = (source: string) => JSON.stringify(read(source).get([]));

/** Returns a text with changes made. One that is not YAML comes back as it is. */
export function write(source: string, change: (writer: Writer) => void): string {
  if (read(source).broken) return source;
  const changed = (document: Document) => {
    change(writerOf(document));
    return print(document, source);
  };
  const [before, after] = [print(parse(source), source), changed(expand(parse(source)))];
  const candidates = [after];
  try {
    if (source.includes("&")) candidates.unshift(changed(parse(source)));
  } catch {
    // The edit took away an anchor that is in use, so aliases must be written out.
  }
  // Printing restyles some lines, which the merge puts back.
  const wanted = meaning(after);
  return (
    candidates.flatMap((text) => [merge(before, text, source).text, text]).find((text) => meaning(text) === wanted) ??
    after
  );
}
