// Reads a definition's text by path. Every scalar is the text that was written, so 0.10 and 00123 stay as they are.
import { type Document, isMap, isNode, isScalar, isSeq, parseDocument, type Scalar } from "yaml";

/** Keys of maps and indexes of lists, such as `["steps", 0, "filter"]`. */
export type Path = readonly (string | number)[];
export type Data = string | null | Data[] | { [key: string]: Data };

export const parse = (source: string): Document =>
  parseDocument(source, { schema: "failsafe", customTags: ["null"], merge: true });

/** A path that the server wrote, such as `steps.1.join.primary.0`. */
export const pathOf = (dotted: string): Path => dotted.split(".").map((part) => (/^\d+$/.test(part) ? +part : part));

export const startsWith = (path: Path, prefix: Path) => prefix.every((part, i) => String(part) === String(path[i]));

function plain(value: unknown): Data {
  if (value instanceof Map) return Object.fromEntries([...value].map(([key, item]) => [String(key), plain(item)]));
  return Array.isArray(value) ? value.map(plain) : (value as Data);
}

export interface Reader {
  /** Why the text is not YAML, if it is not. It then reads as empty. */
  broken?: string;
  /** With aliases expanded. It is undefined where nothing is written. */
  get: (path: Path) => Data | undefined;
  /** A scalar, or else "". */
  text: (path: Path) => string;
  /** A list's items. Anything else is a list of one, as `from: A` is. */
  list: (path: Path) => Data[];
  /** The scalars of `list`. */
  texts: (path: Path) => string[];
  /** A map's keys, in the order written. */
  keys: (path: Path) => string[];
  flag: (path: Path) => boolean;
}

export function read(source: string): Reader {
  let root: unknown;
  let broken: string | undefined;
  try {
    const document = parse(source);
    if (document.errors[0]) throw document.errors[0];
    root = document.toJS({ mapAsMap: true });
  } catch (error) {
    broken = (error as Error).message.split(/:?\n/)[0];
  }
  const at = (path: Path) =>
    path.reduce<unknown>(
      (node, part) => (node instanceof Map ? node.get(String(part)) : Array.isArray(node) ? node[+part] : undefined),
      root,
    );
  const get = (path: Path) => plain(at(path)) as Data | undefined;
  const text = (path: Path) => {
    const value = at(path);
    return typeof value === "string" ? value : "";
  };
  const list = (path: Path) => {
    const value = get(path) ?? [];
    return Array.isArray(value) ? value : [value];
  };
  return {
    broken,
    get,
    text,
    list,
    texts: (path) => list(path).filter((item) => typeof item === "string"),
    keys: (path) => {
      const node = at(path);
      return node instanceof Map ? [...node.keys()].map(String) : [];
    },
    flag: (path) => text(path).toLowerCase() === "true",
  };
}

export interface Place {
  path: Path;
  /** It is on the key of the path's last map, and not on its value. */
  onKey: boolean;
  /** Offsets into the whole source. */
  from: number;
  to: number;
  /** Offsets into the scalar's own text, where those can be told. */
  within?: { from: number; to: number };
}

function offsetIn(scalar: Scalar, source: string, offset: number) {
  const before = source.slice(scalar.range?.[0], offset);
  if (scalar.type === "QUOTE_SINGLE") return before.slice(1).replaceAll("''", "'").length;
  if (scalar.type === "QUOTE_DOUBLE") return before.slice(1).replace(/\\./g, " ").length;
  return before.length;
}

/** Returns what finds the path at a line and column, which count characters from 1. */
export function locator(source: string) {
  const [root, lines] = [parse(source).contents, source.split("\n")];
  return ({ line, column, length }: { line: number; column: number; length: number }): Place => {
    const start = lines.slice(0, Math.max(0, line - 1)).reduce((sum, text) => sum + text.length + 1, 0);
    const offset = (characters: number) =>
      start + [...(lines[line - 1] ?? "")].slice(0, Math.max(0, characters)).join("").length;
    const [from, to] = [offset(column - 1), offset(column - 1 + length)];
    const holds = (node: unknown) => isNode(node) && !!node.range && node.range[0] <= from && from <= node.range[1];
    const path: (string | number)[] = [];
    let node: unknown = root;
    while (isMap(node) || isSeq(node)) {
      if (isMap(node)) {
        const pair = node.items.findLast(({ key, value }) => holds(key) || holds(value));
        if (!pair) break;
        path.push(String(pair.key));
        if (!holds(pair.value)) return { path, onKey: true, from, to };
        node = pair.value;
      } else {
        const index: number = node.items.findLastIndex(holds);
        if (index < 0) break;
        path.push(index);
        node = node.items[index];
      }
    }
    if (!isScalar(node) || source.slice(node.range?.[0], node.range?.[1]).includes("\n")) {
      return { path, onKey: false, from, to };
    }
    return {
      path,
      onKey: false,
      from,
      to,
      within: { from: offsetIn(node, source, from), to: offsetIn(node, source, to) },
    };
  };
}
