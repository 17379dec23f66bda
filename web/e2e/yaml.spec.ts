import { expect, test } from "@playwright/test";
import { merge } from "../src/editing/merge";
import { write } from "../src/editing/write";
import { locator, read } from "../src/editing/yaml";

const source = `# Why it exists.
kind: event
name:   Payment    # Aligned by hand.
description: >-
  Two short
  lines.

fields:
  Rate: {type: decimal,  default: 0.10}
  Branch: {type: string, default: 00123}
  # The largest id so far.
  ID: {type: int, max: 9007199254740993}
  Country: string?
validate:
  - {check: Rate > 0, message: "No rate"}
`;

test("an edit changes only its own lines", () => {
  expect(write(source, () => {})).toBe(source);
  expect(write(source, (w) => w.set(["fields", "Country"], "string"))).toBe(source.replace("string?", "string"));
  expect(write(source, (w) => w.set(["fields", "ID", "min"], "007"))).toBe(source.replace("993}", "993, min: 007}"));
  expect(write(source, (w) => w.rename(["fields", "ID"], "Id"))).toBe(source.replace("ID:", "Id:"));
  expect(write(source, (w) => w.insert(["validate"], { check: "ID > 0" }))).toBe(`${source}  - check: ID > 0\n`);
  expect(write(source, (w) => w.remove(["validate", 0], { prune: true }))).toBe(source.replace(/validate:.*/s, ""));
  expect(write(source, (w) => w.set(["fields", "Country"], { type: "string?", max: 2 }))).toBe(
    source.replace("string?", "{type: 'string?', max: 2}"),
  );
});

test("any text is read back as it was typed, in a block and in braces", () => {
  const pieces = [..."'\"#:,[]{}&*!|>%@`?-~\\ \n\té😀a0", "null", "true", ": ", " #", "---", "0.10"];
  let seed = 1;
  const next = () => {
    seed = (seed * 48271) % 2147483647;
    return seed;
  };
  for (let i = 0; i < 300; i++) {
    const text = Array.from({ length: next() % 5 }, () => pieces[next() % pieces.length]).join("");
    for (const path of [["label"], ["validate", 0, "message"]]) {
      const after = read(write(source, (w) => w.set(path, text)));
      expect([after.get(path), after.text(["fields", "Rate", "default"])]).toEqual([text, "0.10"]);
    }
  }
});

test("an edit through an alias changes only the place that it names", () => {
  const shared = "a: &money {type: decimal}\nb: *money\nc: {<<: *money, min: 0}\nd: x\n";
  expect(write(shared, (w) => w.set(["d"], "y"))).toBe(shared.replace("x", "y"));
  for (const key of ["a", "b", "c"]) {
    const after = read(write(shared, (w) => w.set([key, "type"], "int")));
    expect(["a", "b", "c"].filter((name) => after.text([name, "type"]) === "decimal")).toHaveLength(2);
    expect(after.text([key, "type"])).toBe("int");
  }
});

test("a mistake's line and column lead to its path, and to its place in the value", () => {
  const find = locator(`steps:\n  - filter: '"😀" == ''a'' and Bad'\n`);
  expect(find({ line: 2, column: 31, length: 3 })).toMatchObject({
    path: ["steps", 0, "filter"],
    within: { from: 16, to: 19 },
  });
  expect(find({ line: 2, column: 5, length: 6 })).toMatchObject({ path: ["steps", 0, "filter"], onKey: true });
});

test("a merge keeps both sides' changes, and says when they clash", () => {
  expect(merge("a\nb\n", "A\nb\nc\n", "a\nB\n")).toMatchObject({ text: "A\nb\nc\n".replace("b", "B"), clashed: false });
  expect(merge("a\nb\n", "A\nb\n", "x\nb\n")).toEqual({ text: "A\nb\n", clashed: true });
});
