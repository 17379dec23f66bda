import { LosslessNumber, parse, stringify } from "lossless-json";

/** A number that JavaScript would respell, such as 9007199254740993 or 0.10. `String(n)` gives it as written. */
export { LosslessNumber };

/** Reads JSON. A number is a plain one if that keeps its spelling, as every counter does, or else a LosslessNumber. */
export function parseJson(text: string): unknown {
  return parse(text, null, (digits) =>
    String(Number(digits)) === digits ? Number(digits) : new LosslessNumber(digits),
  );
}

/** Writes JSON, with every LosslessNumber as it was read. */
export function stringifyJson(value: unknown, indent?: number): string {
  return stringify(value, null, indent) ?? "null";
}

export function isNumber(value: unknown): value is number | LosslessNumber {
  return typeof value === "number" || value instanceof LosslessNumber;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !isNumber(value);
}

const jsonNumber = /^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$/;

/** What was typed for a field of a type. What JSON cannot spell stays text, for the server to read or refuse. */
export function typedValue(type: string, text: string) {
  if (type === "bool" && (text === "true" || text === "false")) return text === "true";
  return ["int", "decimal", "float"].includes(type) && jsonNumber.test(text) ? new LosslessNumber(text) : text;
}
