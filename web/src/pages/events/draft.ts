import { isNumber, isRecord, parseJson, type Schemas, stringifyJson, typedValue } from "@/api";

export type Tracked = Schemas["TrackedEvent"];
type Field = Pick<Schemas["Field"], "name" | "type" | "column">;

/** The server matches names whatever their case, spaces, _ and -. */
const loose = (name: string) => name.toLowerCase().replace(/[\s_-]/g, "");

function recordIn(text: string) {
  try {
    const value = parseJson(text);
    return isRecord(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** What there is to correct: the text that was sent, or else the data that Eddy has. */
export function textOf({ raw, data = {}, enrichment = {} }: Tracked) {
  const record =
    raw === undefined
      ? Object.fromEntries(Object.entries(data).filter(([name]) => !(name in enrichment)))
      : recordIn(raw);
  return record ? stringifyJson(record, 2) : (raw ?? "");
}

/** A JSON payload or envelope as a form's inputs, or nothing if the text is not one. Each edit gives a whole new text. */
export function inputsOf(text: string, fields: Field[]) {
  const whole = recordIn(text);
  if (!whole) return undefined;
  const keyIn = (record: object, name: string) =>
    Object.keys(record).find((key) => key === name) ?? Object.keys(record).find((key) => loose(key) === loose(name));
  const dataKey = ["eventType", "event", "specversion"].some((name) => keyIn(whole, name))
    ? keyIn(whole, "data")
    : undefined;
  const payload = dataKey ? whole[dataKey] : whole;
  if (!isRecord(payload)) return undefined;
  return fields.map(({ name = "", type, column = name }) => {
    const key = keyIn(payload, column) ?? column;
    const value = payload[key] ?? "";
    return {
      name,
      type,
      text: typeof value === "string" ? value : stringifyJson(value),
      /** An input of one line would spoil a list, an object or a text of several. */
      nested:
        type === "list" ||
        type === "object" ||
        (typeof value === "string" ? /[\r\n]/.test(value) : typeof value === "object" && !isNumber(value)),
      with(typed: string) {
        const changed = { ...payload, [key]: typed === "" ? null : typedValue(type, typed) };
        return stringifyJson(dataKey ? { ...whole, [dataKey]: changed } : changed, 2);
      },
    };
  });
}
