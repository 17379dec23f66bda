import type { Page } from "@playwright/test";
import { addShape, advance, button, canvas, checkIn, choose, emitted, input, send, settings, shape } from "./canvas";
import { expect, review, test } from "./fixtures";
import { write } from "./forms";
import type { Server } from "./server";

const strategy = `kind: strategy
name: Burst
from: Payment
key: Card
steps:
  - label: Not tiny
    filter: Amount > 0.10 # Fees are left out.
  - label: Last hour
    window: sliding
    size: 1h
    aggregate:
      Spent: sum(Amount)
  - label: Owner
    lookup: Cards
    key: Card
  - label: Over the limit
    filter: Spent > 100
emit:
  once: 1h
`;

test.use({
  project: `
kind: event
name: Payment
time: Time
fields: {Card: string, Amount: decimal, Time: time}
---
kind: table
name: Cards
key: Card
fields: {Card: string, Holder: string}
rows: [{Card: a, Holder: <b>H1</b>}]
---
kind: table
name: Seen
key: [Card, Amount]
fields: {Card: string, Amount: decimal}
---
kind: agent
name: Review
trigger: Burst
do: [{filter: Spent > 0}]
---
${strategy}`,
});

const path = "/strategies/Burst";
const tab = (page: Page, name: string) => page.getByRole("tab", { name }).click();
const yaml = (page: Page) => page.getByRole("textbox", { name: "YAML of Burst" });
const saved = async (eddy: Server, name = "strategy/Burst") =>
  (await eddy.api<{ source: string }>("GET", `/v1/definitions/${name}`)).source;

/** Each day, card a spends 60, 70 and 80 in an hour, and card b 90. */
async function pay(eddy: Server, days: number) {
  const payments = [
    ["a", 60],
    ["a", 70],
    ["a", 80],
    ["b", 90],
  ] as const;
  const events = Array.from({ length: days }, (_, day) =>
    payments.map(([Card, Amount], i) => ({
      event: "Payment",
      data: { Card, Amount, Time: `2026-03-0${day + 1}T10:${i}0:00Z` },
    })),
  );
  await eddy.api("POST", "/v1/events", events.flat());
}

async function setLimit(page: Page, limit: number) {
  await shape(page, "Filter: Over the limit").click();
  await write(input(page, "Condition"), `Spent > ${limit}`);
}

test("the canvas and the YAML edit one text, with its comments, and mistakes show on their shape", async ({
  page,
  eddy,
  signIn,
}) => {
  await signIn("author", path);
  await shape(page, "Window: Last hour").click();
  await write(input(page, "Input of aggregate 1"), "Amont");
  await expect(shape(page, "Window: Last hour")).toContainText("Amont");
  await expect(shape(page, "Window: Last hour")).toHaveAttribute("data-wrong");
  await expect(settings(page).getByText("did you mean Amount?")).toBeVisible();
  await review(page, "canvas-failing");
  await button(page, "Undo").click();
  await expect(shape(page, "Window: Last hour")).not.toHaveAttribute("data-wrong");
  await write(input(page, "Condition of aggregate 1"), "Amount < 9007199254740993");

  await tab(page, "YAML");
  await expect(yaml(page)).toContainText("Spent: sum(Amount) where Amount < 9007199254740993");
  await yaml(page).getByText("size").click();
  await page.keyboard.press("End");
  await page.keyboard.type("30m # Longer.");
  await review(page, "canvas-yaml");
  await tab(page, "Canvas");
  await page.reload();
  await expect(shape(page, "Window: Last hour")).toContainText("Last 1h30m");
  await checkIn(page, "Look further back");
  expect(await saved(eddy)).toBe(
    strategy.replace("size: 1h", "size: 1h30m # Longer.").replace("sum(Amount)", "$& where Amount < 9007199254740993"),
  );

  await tab(page, "YAML");
  await write(yaml(page), "steps: [");
  await tab(page, "Canvas");
  await expect(page.getByText("The YAML cannot be drawn")).toBeVisible();
});

test("shapes are added inside paths, moved with their comments and deleted, by keyboard too", async ({
  page,
  eddy,
  signIn,
}) => {
  await signIn("author", path);
  await shape(page, "Source: Payment").focus();
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await page.getByRole("menuitem", { name: /^Split (?!and join)/ }).press("Enter");
  await expect(input(page, "Name of path 1")).toBeFocused();
  await input(page, "Name of path 1").fill("Large");
  await shape(page, "Filter: Not tiny").click();
  await button(page, "Move the shape").click();
  await button(page, "Move it at the start of Large").click();
  await expect(input(page, "Label")).toHaveValue("Not tiny");
  await addShape(page, "at the start of Path2", "Pattern");
  await write(input(page, "Condition of stage 1"), "Amount < 1");
  await input(page, "Name of stage 1").fill("Probe");
  await write(input(page, "Condition of stage 2"), "Amount > 100 * Probe.Amount");
  await expect(page.getByText(/\d mistake/)).toHaveCount(0);
  await review(page, "canvas-pattern");

  await shape(page, "Lookup: Owner").press("Delete");
  await expect(shape(page, "Lookup: Owner")).toBeHidden();
  await addShape(page, "after Over the limit", "Lookup");
  await choose(page, "Table", "Seen");
  await write(input(page, "Key: Amount"), "Spent");
  await write(input(page, "Key: Card"), "Card");
  await checkIn(page, "Two ways in");
  const text = await saved(eddy);
  expect(text).toMatch(
    /Large:\n +- label: Not tiny\n +filter: Amount > 0.10 # Fees are left out.\n +Path2:\n +- pattern:/,
  );
  expect(text).toMatch(/Spent > 100\n +- lookup: Seen\n +key: \[Card, Spent\]\n/);
});

test("a window closes when the clock is advanced, and the run is saved as a test", async ({ page, eddy, signIn }) => {
  await signIn("author", `${path}?run=open&shape=steps.1`);
  await page.getByRole("radio", { name: "Session" }).check();
  await send(page, { Card: "a", Amount: "many" });
  await expect(page.getByRole("region", { name: "Sent events" })).toContainText("Rejected");
  await button(page, "Take back the last step").click();
  await send(page, { Amount: "9007199254740993" });
  await expect(page.getByText("1 event held")).toBeVisible();
  await advance(page, 1, "hours");
  await expect(emitted(page)).toContainText([/Spent 9007199254740993.*<b>H1<\/b>/]);
  await button(page, "Save as test").click();
  await page.getByLabel("Name of the test").fill("quiet");
  await review(page, "canvas-save-test");
  await button(page, "Add to the draft").click();
  await button(page, "Remove quiet").click();
  await expect(button(page, "Remove quiet")).toHaveCount(0);
  await button(page, "Undo").click();
  await expect(page.getByText("The test quiet is checked in with this draft")).toBeVisible();
  await checkIn(page, "Sessions");
  expect(await saved(eddy, "test/quiet")).toMatch(/send: Payment.*advance: 1h.*9007199254740993/s);
});

test("a conflict is merged, and a version is rolled back", async ({ page, eddy, signIn }) => {
  await signIn("author", path);
  await setLimit(page, 200);
  const edit = { kind: "strategy", name: "Burst", base: 1, source: strategy.replace("size: 1h", "size: 2h") };
  await eddy.api("POST", "/v1/changes", { comment: "Two hours", edits: [edit] });
  await button(page, "Check in…").click();
  await button(page, "Merge both").click();
  await page.getByLabel("Comment").fill("A higher limit");
  await button(page.getByRole("dialog"), "Check in").click();
  await expect(page.getByText("Version 3")).toBeVisible();
  await expect(canvas(page)).toContainText(/Last 2h.*Spent > 200/);

  await tab(page, "History");
  await page.getByRole("button", { name: /Version 1/ }).click();
  await review(page, "canvas-history");
  await button(page, "Roll back to this version").click();
  await button(page, "Roll back").click();
  await expect(page.getByRole("button", { name: /Version 4/ })).toBeVisible();
  await tab(page, "Canvas");
  await expect(canvas(page)).toContainText(/Last 1h.*Spent > 100/);
});

test("a backtest and a shadow show the alerts that a change adds", async ({ page, eddy, signIn }) => {
  await pay(eddy, 5);
  await signIn("author", path);
  await setLimit(page, 80);
  await tab(page, "Backtest");
  await button(page, "Start backtest").click();
  const figures = page.getByRole("region", { name: /^Alerts of/ }).getByRole("definition");
  await expect(figures).toHaveText(["5", "10", "5", "0", "5", "0"]);
  await page.reload();
  await expect(page.getByRole("table", { name: "Keys that differ most" }).getByRole("row")).toHaveText([/Key/, "b500"]);
  await expect(page.getByRole("img", { name: /Alerts by day/ }).locator("canvas")).toBeVisible();
  await review(page, "backtest");

  await button(page, "More actions").click();
  await page.getByRole("menuitem", { name: "Save as…" }).click();
  await page.getByLabel("New name").fill("LowerBurst");
  await page.getByLabel("As a shadow").check();
  await button(page, "Save").click();
  await expect(page.getByRole("heading", { name: "LowerBurst" })).toBeVisible();
  await eddy.api("POST", "/v1/events", { event: "Payment", data: { Card: "c", Amount: 90, Time: "2026-03-09" } });
  await expect(page.getByText(/1 emitted/)).toBeVisible();
  await tab(page, "Comparison");
  await expect(figures).toHaveText(["0", "1", "1", "0", "0", "0"]);
  await review(page, "shadow");
});

test("an alert is explained on its strategy, and so is an event that raised none", async ({ page, eddy, signIn }) => {
  await pay(eddy, 1);
  const idOf = async (query: string) =>
    (await eddy.api<{ events: { eventId: string }[] }>("GET", `/v1/events?${query}`)).events[0]?.eventId;
  await expect.poll(() => idOf("event=Burst")).toBeDefined();
  const edit = { kind: "strategy", name: "Burst", base: 1, source: strategy.replace("> 100", "> 500") };
  await eddy.api("POST", "/v1/changes", { comment: "Later", edits: [edit] });
  await signIn("viewer", `/events/${await idOf("event=Burst")}?tab=explanation`);
  await expect(shape(page, "Filter: Over the limit")).toContainText(/Passed.*Spent > 100.*Spent 130/);
  await expect(page.getByRole("table", { name: "Events in Last hour" }).getByRole("row")).toHaveText([
    /Amount/,
    /60$/,
    /70$/,
  ]);
  await expect(page.getByRole("img", { name: "Amount over time in Last hour" }).locator("canvas")).toBeVisible();
  await expect(page.getByText("<b>H1</b>", { exact: true })).toBeVisible();
  await expect(page.getByRole("table", { name: "Suppressed repeats" })).toContainText("2026-03-01 10:20:00");
  await expect(page.getByRole("table", { name: "Deliveries" })).toContainText("Review");
  await review(page, "explanation");

  await page.goto(`/events/${await idOf("event=Payment")}?tab=explanation`);
  await expect(shape(page, "Filter: Over the limit")).toContainText(/Stopped.*Spent 60/);
  await expect(page.getByRole("heading", { name: "At Over the limit" })).toBeVisible();
  await review(page, "explanation-stopped");
});

test("a viewer sees the canvas and its counts, and is offered no edit", async ({ page, eddy, signIn }) => {
  await pay(eddy, 2);
  await signIn("viewer", "/strategies");
  await expect(page.getByRole("link", { name: "Burst" })).toBeVisible();
  await expect(page.getByRole("link", { name: "New strategy" })).toBeHidden();
  await review(page, "strategies");
  await page.getByRole("link", { name: "Burst" }).click();
  await expect(page.getByTitle("4 rows so far, after Over the limit")).toBeVisible();
  await shape(page, "Window: Last hour").click();
  await shape(page, "Window: Last hour").press("Delete");
  await expect(input(page, "Size")).not.toBeEditable();
  await expect(
    page.getByRole("button", { name: /^(Add|Remove|Move|Delete|Check in|Undo|Run|More actions)/ }),
  ).toHaveCount(0);
  await expect(page.getByRole("tab")).toHaveText(["Canvas", "YAML", "History"]);
  await review(page, "canvas-viewer");
});

test.describe("where changes need approval", () => {
  test.use({ flags: "--require-approval" });
  test("the canvas says that a change is waiting", async ({ page, signIn }) => {
    await signIn("author", path);
    await setLimit(page, 200);
    await checkIn(page, "A higher limit", "Ask for approval");
    await expect(page.getByText("is waiting for approval: A higher limit")).toBeVisible();
    await expect(canvas(page)).toContainText("Spent > 100");
  });
});
