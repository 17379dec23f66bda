import { expect, test } from "@playwright/test";
import { parseJson, stringifyJson } from "../src/api/json";

test("numbers keep every digit, and counters are plain", () => {
  const text = '{"n":[9007199254740993,0.10,-0,1e3,12345678901234567.123456789012345678],"__proto__":"text"}';
  expect(stringifyJson(parseJson(text))).toBe(text);
  expect(parseJson('{"received":10000000,"rate":0.25}')).toEqual({ received: 10_000_000, rate: 0.25 });
});
