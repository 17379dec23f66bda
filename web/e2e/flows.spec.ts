import type { Page } from "@playwright/test";
import { expect, review, test } from "./fixtures";
import { bank, click, confirm, deposit, pay, pick, rowsOf } from "./operations";

test.use({ project: bank });

const card = (page: Page, name: string) =>
  page.getByRole("application").getByRole("button", { name: new RegExp(`^${name},`) });
const cards = (page: Page) => page.locator(".react-flow__node");
const attention = (page: Page) => page.getByRole("region", { name: "Needs attention" });

test("a strategy is stopped, continued, restarted and advanced from the graph", async ({ page, eddy, signIn }) => {
  await signIn("operator");
  await expect(attention(page)).toHaveText("Nothing needs attention.");
  await card(page, "Strategy fraud:Large").click();
  await click(page, "Stop");
  await expect(card(page, "Strategy fraud:Large")).toContainText("stopped");
  await pay(eddy, { Amount: 500 }, { Amount: -1 });
  await expect(attention(page)).toContainText("fraud:Large is stopped1 event to take");
  await click(page, "Continue");
  await expect(page.getByRole("link", { name: "Emitted: 1" })).toBeVisible();
  await click(page, "Restart");
  await confirm(page, "Restart");
  await expect(page.getByText("fraud:Large has restarted")).toBeVisible();

  await deposit(eddy, "10:00", "10:30");
  await attention(page).getByRole("link", { name: "cash:Hourly waits for an advance" }).click();
  await expect(page.getByRole("complementary", { name: "Strategy cash:Hourly" })).toContainText("Its input is a batch");
  await review(page, "flows-attention");
  await click(page, "Advance");
  await page.getByLabel("Up to (UTC)").fill("2200-01-01");
  await confirm(page, "Advance");
  await expect(page.getByRole("dialog")).toContainText("in the future");
  await page.getByLabel("Up to (UTC)").fill("2026-01-02");
  await confirm(page, "Advance");
  await expect(attention(page).getByRole("link")).toHaveText([/1 unresolved event/, /1 event not delivered/]);

  await deposit(eddy, "10:10");
  await page.getByRole("link", { name: "Late: 1" }).click();
  await expect(rowsOf(page, "Events")).toHaveText([/10:10:00/]);
  await page.goBack();
  await attention(page).getByRole("link", { name: "not delivered" }).click();
  await expect(rowsOf(page, "Deliveries")).toHaveText([/fraud:Alert/]);
});

test("a viewer narrows the graph, and is offered no action", async ({ page, eddy, signIn }) => {
  await pay(eddy, {});
  await signIn("viewer");
  await expect(cards(page)).toHaveCount(12);
  await pick(page, "All namespaces", "cash");
  await expect(cards(page)).toHaveCount(5);
  await page.getByLabel("Find by name").fill("large");
  await click(page, "Show everything");
  await card(page, "Strategy fraud:Large").press("Enter");
  await click(page, "Show only its flow");
  await page.reload();
  await expect(cards(page)).toHaveText([/core/, /Card payment/, /fraud:Large/, /fraud:Alert/, /fraud:OpenCase/]);
  await expect(page.getByRole("link", { name: "Watch live" })).toBeVisible();
  await expect(page.getByRole("button", { name: /^(Stop|Restart|Advance)$/ })).toHaveCount(0);
  await page.keyboard.press("Escape");
  await expect(page.getByRole("complementary", { name: "Strategy fraud:Large" })).toHaveCount(0);
});

test.describe("with approval", () => {
  test.use({ flags: "--require-approval" });
  test("a change that waits needs attention", async ({ page, eddy, signIn }) => {
    const edits = [{ kind: "event", name: "New", source: "kind: event\nname: New\n", base: 0 }];
    const { id } = await eddy.api<{ id: string }>("POST", "/v1/changes", { comment: "Add an event", edits });
    await signIn("author");
    await attention(page).getByRole("link", { name: "waits for approval" }).click();
    await expect(page).toHaveURL(`/changes/${id}`);
  });
});

test.describe("with 120 definitions", () => {
  const team = (i: number) => [
    `{kind: event, name: "team${i % 8}:Event${i}", fields: {Amount: int}}`,
    ...["A", "B"].map(
      (rule) =>
        `{kind: strategy, name: "team${i % 8}:Rule${i}${rule}", from: "team${i % 8}:Event${i}", steps: [{filter: Amount > 1}]}`,
    ),
  ];
  test.use({
    project: Array.from({ length: 40 }, (_, i) => team(i))
      .flat()
      .join("\n---\n"),
  });
  test("cards stay large enough to read, and one is found by name", async ({ page, signIn }) => {
    await signIn("viewer");
    await expect(cards(page)).toHaveCount(200);
    expect((await cards(page).first().boundingBox())?.width).toBeGreaterThan(120);
    await page.getByLabel("Find by name").fill("Event37");
    await expect(cards(page)).toHaveCount(3);
    await expect(card(page, "Strategy team5:Rule37B")).toBeInViewport();
  });
});

test.describe("with an empty project", () => {
  test.use({ project: "{kind: namespace, name: fraud}" });
  test("every page says how to begin, and what has failed", async ({ page, signIn, expectedErrors }) => {
    test.slow();
    await signIn("author");
    await expect(page.getByRole("link", { name: "New event" })).toHaveAttribute("href", "/registry/event/new");
    const pages = {
      Flows: "Nothing flows yet",
      Events: "No event has come yet",
      Deliveries: "no agents",
      Reconciliation: "Nothing arrived",
    };
    const open = (name: string) =>
      page.getByRole("navigation", { name: "Sections" }).getByRole("link", { name }).click();
    for (const [name, text] of Object.entries(pages)) {
      await open(name);
      await expect(page.getByText(text)).toBeVisible();
      await review(page, `${name.toLowerCase()}-empty`);
    }
    expectedErrors.push(/status of 502/);
    await page.route(/v1\/(flows|events|agents|reconciliation)/, (route) => route.fulfill({ status: 502 }));
    await page.reload();
    for (const name of Object.keys(pages)) {
      await open(name);
      await expect(page.getByRole("heading", { name, level: 1 })).toBeVisible();
      await expect(page.getByRole("alert")).toContainText("answered 502");
      await review(page, `${name.toLowerCase()}-failing`);
    }
  });
});
