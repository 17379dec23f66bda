import { expect, review, test } from "./fixtures";
import { bank, click, confirm, deposit, pay, rowsOf } from "./operations";

test.use({ project: bank });

test("failed deliveries are retried and dismissed, one or all", async ({ page, eddy, signIn }) => {
  await pay(eddy, ...["C-1", "C-2", "C-3"].map((Customer) => ({ Customer, Amount: 500 })));
  const rows = rowsOf(page, "Deliveries");
  await signIn("viewer", "/deliveries?agent=fraud:OpenCase&show=failed");
  await expect(rows).toHaveCount(3);
  await expect(page.getByRole("button", { name: /^(Retry|Dismiss)( all)?$/ })).toHaveCount(0);

  await signIn("operator", "/deliveries");
  await expect(rows).toHaveText([/C-1.*Queues/, /C-2/, /C-3/]);
  await review(page, "deliveries");
  await rows.first().getByRole("button", { name: "Dismiss" }).click();
  await confirm(page, "Dismiss");
  await eddy.api("POST", "/v1/tables/Queues/rows", [{ Customer: "C-2" }, { Customer: "C-3" }]);
  await rows.filter({ hasText: "C-2" }).getByRole("button", { name: "Retry" }).click();
  await expect(rows).toHaveText([/C-3/]);
  await click(page, "Retry all");
  await expect(page.getByText("No delivery has failed")).toBeVisible();

  await pay(eddy, { Amount: 500 });
  await click(page, "Dismiss all");
  await confirm(page, "Dismiss all");
  await expect(rowsOf(page, "Agents").first().getByRole("cell")).toHaveText([
    "fraud:OpenCase",
    "4",
    "2",
    "0",
    "0",
    "0",
    "0",
    "2",
  ]);
});

test("an open bundle is listed, and closed", async ({ page, eddy, signIn }) => {
  await deposit(eddy, "10:00", "10:30");
  await signIn("operator", "/deliveries");
  await expect(rowsOf(page, "Open bundles")).toHaveText([/Desk north2/]);
  await review(page, "bundles");
  await click(page, "Close now");
  await confirm(page, "Close now");
  await expect(page.getByText("No bundle is open")).toBeVisible();
  expect(await eddy.api("GET", "/v1/tables/Queues/rows")).toEqual({ rows: [{ Customer: "north" }] });
});
