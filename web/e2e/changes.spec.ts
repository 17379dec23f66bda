import { expect, review, test } from "./fixtures";
import { button, checkIn, fill, input, openTab } from "./forms";

const payment = `kind: event
name: Payment
label: Payment
fields:
  # In euros.
  Amount: {type: decimal, min: 0.10}
`;

test.use({
  project: `${payment}---
kind: strategy
name: Total
label: Running total
from: Payment
steps: [{window: landmark, aggregate: {Sum: sum(Amount)}}]
`,
});

test("a draft outlasts its session, and a conflict is merged with nothing lost", async ({ page, eddy, signIn }) => {
  await signIn("author", "/registry/event/Payment");
  await fill(page, { Description: "Mine" });
  await page.context().clearCookies();
  await signIn("author", "/registry/event/Payment");
  await expect(input(page, "Description")).toHaveValue("Mine");
  await button(page, "Check in…").click();
  await fill(page, { Comment: "Describe it" });
  await expect(button(page, "Check in")).toBeEnabled();

  const theirs = payment.replace("label: Payment", "label: Theirs");
  await eddy.api("POST", "/v1/changes", {
    comment: "Relabel",
    edits: [{ kind: "event", name: "Payment", source: theirs, base: 1 }],
  });
  await button(page, "Check in").click();
  await expect(page.getByRole("dialog")).toContainText("admin changed Payment while you were editing it");
  await review(page, "conflict");
  await button(page, "Merge both").click();
  await button(page, "Check in").click();
  await expect(page.getByText("Version 3")).toBeVisible();
  const live = () => eddy.api("GET", "/v1/definitions/event/Payment");
  expect(await live()).toMatchObject({ source: theirs.replace("fields:", "description: Mine\nfields:") });

  await openTab(page, "History");
  await page.getByRole("button", { name: /^Version 1/ }).click();
  await review(page, "history");
  await button(page, "Roll back to this version").click();
  await button(page, "Roll back").click();
  await expect(page.getByRole("button", { name: /^Version 4/ })).toContainText("Live");
  expect(await live()).toMatchObject({ source: payment });
});

test("two tabs share a draft, and signing out removes it from the browser", async ({ page, context, signIn }) => {
  await signIn("author", "/registry/event/Payment");
  const other = await context.newPage();
  await other.goto("/registry/event/Payment");
  await fill(other, { Label: "From one tab" });
  await expect(input(page, "Label")).toHaveValue("From one tab");
  await fill(page, { Description: "From another" });
  await expect(input(other, "Description")).toHaveValue("From another");
  await expect(input(other, "Label")).toHaveValue("From one tab");
  await other.close();

  await button(page, "Sign out").click();
  await page.getByRole("link", { name: "The event Payment" }).click();
  await expect(input(page, "Label")).toHaveValue("From one tab");
  await button(page, "Sign out").click();
  await review(page, "sign-out");
  await button(page, "Discard and sign out").click();
  await expect(page).toHaveTitle("Sign in · Eddy");
  expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toContain("From");
});

test("a strategy's copy goes by its own name, and is restored after it is deleted", async ({ page, signIn }) => {
  const more = async (item: string) => {
    await button(page, "More actions").click();
    await page.getByRole("menuitem", { name: item }).click();
  };
  await signIn("author", "/strategies/Total");
  await more("Save as…");
  await fill(page, { "New name": "Other" });
  await button(page, "Save").click();
  await expect(page.getByRole("heading", { name: "Other", exact: true })).toBeVisible();
  await more("Delete…");
  await button(page, "Delete").click();
  await expect(page).toHaveURL(/strategies$/);
  await page.goto("/strategies/Other?version=1");
  await button(page, "Roll back to this version").click();
  await button(page, "Roll back").click();
  await expect(page.getByText("Version 3")).toBeVisible();
});

test("an edit that breaks another definition is refused, naming it", async ({ page, signIn }) => {
  await signIn("author", "/registry/event/Payment");
  await fill(page, { "Name of field 1": "Value" });
  await expect(page.getByRole("list", { name: "Mistakes" })).toContainText(/strategy Total.*Amount/);
  await button(page, "Check in…").click();
  await fill(page, { Comment: "Rename" });
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("strategy Total");
  await expect(button(page, "Check in")).toBeDisabled();
  await review(page, "check-in-refused");
  await button(page, "Keep editing").click();
  await button(page, "Discard").click();
  await expect(input(page, "Name of field 1")).toHaveValue("Amount");
});

test.describe("with approval", () => {
  test.use({ flags: "--require-approval" });

  test("a change is rejected, edited again and approved, never by its author", async ({ page, eddy, signIn }) => {
    const dialog = page.getByRole("dialog");
    await eddy.token("author", "checker");
    await signIn("author", "/registry/event/Payment", "maker");
    await fill(page, { Label: "Paymnet" });
    await checkIn(page, "Relabel", "Ask for approval");
    await page.getByRole("link", { name: /^View change/ }).click();
    await expect(button(page, "Cancel change")).toBeVisible();
    await expect(button(page, "Approve")).toHaveCount(0);
    const first = new URL(page.url()).pathname;

    await signIn("author", first, "maker+laptop");
    await expect(page.getByRole("main").getByRole("button")).toHaveText(["Cancel change"]);

    await signIn("author", first, "newer");
    await expect(page.getByRole("main").getByRole("button")).toHaveText(["Reject"]);
    await expect(page.getByText("You cannot approve this change")).toBeVisible();

    await signIn("operator", first);
    await expect(page.getByText("Waiting", { exact: true })).toBeVisible();
    await expect(page.getByRole("main").getByRole("button")).toHaveCount(0);

    await signIn("author", "/changes?state=waiting", "checker");
    await page.getByRole("link", { name: "Relabel" }).click();
    await expect(page.getByRole("table", { name: "Differences" })).toContainText("label: Paymnet");
    await review(page, "change-waiting");
    await button(page, "Reject").click();
    await fill(dialog, { Reason: "A typo" });
    await button(dialog, "Reject").click();
    await expect(page.getByText("checker rejected it: A typo")).toBeVisible();

    await signIn("author", first, "maker");
    await button(page, "Edit again").click();
    await expect(input(page, "Label")).toHaveValue("Paymnet");
    await fill(page, { Label: "Card payment" });
    await checkIn(page, "Relabel properly", "Ask for approval");
    await fill(page, { "Short label": "Pay" });
    await checkIn(page, "Shorten", "Ask for approval");
    await page.getByRole("status").filter({ hasText: "Shorten" }).getByRole("link").click();
    await button(page, "Cancel change").click();
    await button(dialog, "Withdraw it").click();
    await expect(page.getByText("Cancelled", { exact: true })).toBeVisible();

    await signIn("author", "/changes", "checker");
    await expect(page.getByRole("link", { name: "Relabel properly" })).toBeVisible();
    await review(page, "changes");
    await page.getByRole("link", { name: "Relabel properly" }).click();
    await button(page, "Approve").click();
    await button(dialog, "Approve").click();
    await expect(page.getByText("Applied", { exact: true })).toBeVisible();
    expect(await eddy.api("GET", "/v1/definitions/event/Payment")).toMatchObject({ label: "Card payment", version: 2 });
  });
});

test("the list of changes says when none matches, and a change when it does not exist", async ({ page, signIn }) => {
  await signIn("viewer", "/changes?state=failed");
  await expect(page.getByText("There are no failed changes")).toBeVisible();
  await review(page, "changes-empty");
  await page.goto("/changes/999");
  await expect(page.getByRole("alert")).toContainText("999");
  await expect(button(page, "Try again")).toHaveCount(0);
  await review(page, "change-failing");
});

test("a change's page follows its warming to the end, and shows its effects", async ({ page, eddy, signIn }) => {
  const source = "kind: strategy\nname: Total\nfrom: Payment\nsteps: [{window: landmark, aggregate: {N: count()}}]\n";
  const edits = [{ kind: "strategy", name: "Total", source, base: 1 }];
  const change = await eddy.api<{ id: string }>("POST", "/v1/changes?wait=true", { comment: "Count", edits });
  // A journal this short is warmed at once, so the first answers are made up.
  const json = { ...change, state: "warming", progress: { done: 4000, total: 10_000 } };
  await page.route(`**/v1/changes/${change.id}`, (route) => route.fulfill({ json }));
  await signIn("author", `/changes/${change.id}`);
  await expect(page.getByRole("progressbar", { name: "Warming" })).toHaveAttribute("aria-valuenow", "40");
  await expect(page.getByText("Warmed", { exact: true })).toBeVisible();
  await review(page, "change-warming");
  await page.unrouteAll();
  await expect(page.getByText("Applied", { exact: true })).toBeVisible();
});
