import type { Page } from "@playwright/test";
import { addShape, advance, button, checkIn, choose, emitted, input, send, settings, shape } from "./canvas";
import { expect, review, test } from "./fixtures";
import { write } from "./forms";

test.use({
  project: `
kind: event
name: Payment
id: ID
time: Time
reference: CustomerID
fields: {ID: string, CustomerID: string, Value: decimal, Time: time}
`,
});

async function addAverage(page: Page, path: string, days: number) {
  // The server says what the new shape can read only after a name has been begun.
  let answer = () => {};
  const typed = new Promise<void>((resolve) => {
    answer = resolve;
  });
  await page.route("**/v1/check", (route) => typed.then(() => route.continue()));
  await addShape(page, `at the start of ${path}`, "Window");
  await expect(page.getByRole("radio", { name: "Sliding" })).toBeChecked();
  await input(page, "Size").fill(`${days} days`);
  await input(page, "Label").fill(`Moving average ${days}`);
  await button(page, "Add aggregate").click();
  await input(page, "Name of aggregate 1").fill(`Mean${days}`);
  await choose(page, "Function of aggregate 1", "avg");
  await input(page, "Input of aggregate 1").pressSequentially("Val");
  answer();
  await page.getByRole("option", { name: /^Value/ }).click();
  await expect(shape(page, `Window: Moving average ${days}`)).toContainText(`Mean${days} = avg(Value)`);
}

test("a trend is detected from an empty canvas: on system time in a run, then live on event time", async ({
  page,
  signIn,
}) => {
  test.slow();
  await signIn("author", "/strategies/new");
  await input(page, "Name").fill("TrendingUp");
  await input(page, "Label").fill("Spending trend");
  await choose(page, "Events", "Payment");
  await choose(page, "Key", "CustomerID");
  await page.getByRole("radio", { name: "System time" }).check();
  await addShape(page, "after Payment", "Split and join");
  await addAverage(page, "Primary", 7);
  await addAverage(page, "Secondary", 31);
  await shape(page, "Split and join: Join").click();
  await choose(page, "Match on", "ID");
  await button(page, "Add field").click();
  await choose(page, "Field 1", "Mean31");
  await input(page, "Name of field 1").fill("Mean31");
  await review(page, "canvas-join");
  await addShape(page, "after Join", "Filter");
  await input(page, "Label").fill("Trending up");
  await write(input(page, "Condition"), "Trend > 0.15");
  await button(page, "Add variables before it").click();
  await input(page, "Name of variable 1").fill("Rise");
  await write(input(page, "Value of variable 1"), "Mean7 - Mean31");
  await button(page, "Add variable").click();
  await input(page, "Name of variable 2").fill("Trend");
  await write(input(page, "Value of variable 2"), "Rise / Mean31");

  await button(page, "Run").click();
  await send(page, { CustomerID: "C-1042", Value: "20" });
  await expect(shape(page, "Filter: Trending up")).toContainText("Stopped");
  await advance(page, 9, "days");
  await send(page, { Value: "60" });
  await expect(emitted(page)).toContainText([/Mean7 60 Mean31 40 Rise 20 Trend 0.5/]);
  await expect(shape(page, "Window: Moving average 31")).toContainText("avg(Value) 40");

  // The run follows the draft.
  await shape(page, "Filter: Trending up").click();
  await write(input(page, "Condition"), "Trend > 0.5");
  await expect(shape(page, "Filter: Trending up")).toContainText("Stopped");
  await expect(page.getByRole("heading", { name: "Emitted events (0)" })).toBeVisible();
  await button(page, "Undo").click();
  await expect(page.getByRole("heading", { name: "Emitted events (1)" })).toBeVisible();
  await shape(page, "Window: Moving average 7").click();
  await expect(settings(page)).toContainText("In this run");
  await review(page, "canvas-run");

  await shape(page, "Source: Payment").click();
  await page.getByRole("radio", { name: "Event time" }).check();
  await checkIn(page, "Detect a rise in spending");
  await expect(page).toHaveURL(/strategies\/TrendingUp/);
  await page.goto("/registry/event/Payment?tab=send");
  for (const [ID, Value, Time] of [
    ["p1", "20", "2026-03-01 10:00"],
    ["p2", "60", "2026-03-10 10:00"],
  ] as const) {
    for (const [name, value] of Object.entries({ ID, CustomerID: "c1", Value, Time })) {
      await page.getByRole("textbox", { name, exact: true }).fill(value);
    }
    await button(page, "Send event").click();
    await expect(page.getByRole("log").getByText("Accepted")).toHaveCount(ID === "p1" ? 1 : 2);
  }
  await page
    .getByRole("log")
    .getByRole("link", { name: /TrendingUp/ })
    .click();
  await page.getByRole("tab", { name: "Explanation" }).click();
  await expect(shape(page, "Variables")).toContainText("Trend = Rise / Mean31 0.5");
  await expect(page.getByRole("table", { name: "Events in Moving average 31" }).getByRole("row")).toHaveCount(3);
  await page.goto("/strategies/TrendingUp");
  await expect(page.getByText("Live: 2 in · 1 emitted")).toBeVisible();
  await expect(page.getByTitle("2 rows so far, after Variables")).toBeVisible();
  await expect(page.getByTitle("1 row so far, after Trending up")).toBeVisible();
  await review(page, "canvas-live");
});
