import { expect, test } from "@playwright/test";
import { merge } from "../src/editing/merge";
import { write } from "../src/editing/write";
import { locator, read } from "../src/editing/yaml";
import { test as withServer } from "./fixtures";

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

function randomTexts(count: number) {
  const pieces = [
    ..."'\"#:,[]{}&*!|>%@`?-~\\ \n\té😀a0",
    "null",
    "true",
    ": ",
    " #",
    "---",
    "0.10",
    "\u0085",
    "\u2028",
    "\u00a0",
    "<<",
  ];
  let seed = 1;
  const next = () => {
    seed = (seed * 48271) % 2147483647;
    return seed;
  };
  return Array.from({ length: count }, () =>
    Array.from({ length: 1 + (next() % 4) }, () => pieces[next() % pieces.length]).join(""),
  );
}

withServer(
  "any text is read back as it was typed, here and by the server, in a block and in braces",
  async ({ eddy }) => {
    const texts = randomTexts(400);
    const edits = texts.map((text, i) => {
      const name = `n${i}`;
      const blank = i % 2 ? `{kind: namespace, name: ${name}}\n` : `kind: namespace\nname: ${name}\n`;
      return { kind: "namespace", name, base: 0, source: write(blank, (w) => w.set(["description"], text)) };
    });
    expect(edits.map(({ source }) => read(source).text(["description"]))).toEqual(texts);
    await eddy.api("POST", "/v1/changes?wait=true", { comment: "Odd texts", edits });
    const { definitions } = await eddy.api<{ definitions: { name: string; description: string }[] }>(
      "GET",
      "/v1/definitions",
    );
    expect(edits.map(({ name }) => definitions.find((d) => d.name === name)?.description ?? "")).toEqual(
      // The server trims a description.
      texts.map((text) => text.replace(/^[\s\u0085]+|[\s\u0085]+$/g, "")),
    );
  },
);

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
