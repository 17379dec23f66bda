import { expect, review, test } from "./fixtures";

test.use({
  project: `
kind: event
name: Payment
fields: {Amount: decimal}
---
kind: strategy
name: LargePayment
from: Payment
steps:
  - filter: Amount > 100
emit:
  fields: {Amount: Amount}
`,
});

test("the audit log shows who did what, as text, with its filters in the URL", async ({ page, eddy, signIn }) => {
  await eddy.api("POST", "/v1/tokens", { name: "core-banking", role: "sender", source: "<b>core</b>" });
  await eddy.api("POST", "/v1/strategies/LargePayment/stop");
  await eddy.api("POST", "/v1/strategies/LargePayment/continue");
  await eddy.api("DELETE", "/v1/tokens/core-banking");
  await signIn("operator", "/audit", "fraud-desk");
  await expect(page.getByRole("cell", { name: "<b>core</b>" })).toBeVisible();
  await review(page, "audit");

  await page.getByRole("textbox", { name: "Filter" }).pressSequentially("largepay");
  await page.getByPlaceholder("Anyone").click();
  await page.getByRole("option", { name: "admin" }).click();
  await expect(page).toHaveURL(/q=largepay&actor=admin/);
  await page.reload();
  await expect(page.getByRole("row")).toHaveText([/Action/, /strategy\.continue/, /strategy\.stop/]);
});

test("the audit log recovers from a failure, and loads older entries", async ({
  page,
  eddy,
  signIn,
  expectedErrors,
}) => {
  await Promise.all(Array.from({ length: 200 }, (_, i) => eddy.token("viewer", `viewer-${i}`)));
  expectedErrors.push(/status of 502/);
  await page.route("**/v1/audit?*", (route) => route.fulfill({ status: 502 }), { times: 2 });
  await signIn("admin", "/audit");
  await expect(page.getByRole("alert")).toContainText("answered 502");
  await review(page, "audit-failing");
  await page.getByRole("button", { name: "Try again" }).click();
  await expect(page.getByText("The newest 200 entries")).toBeVisible();
  await page.getByRole("button", { name: "Load older entries" }).click();
  await expect(page.getByRole("row", { name: "LargePayment" }).first()).toBeVisible();

  // The server filters, so what is far down the log is found at once.
  await page.getByPlaceholder("Any action").click();
  await page.getByRole("option", { name: "definition", exact: true }).click();
  await expect(page.getByRole("row")).toHaveText([/Action/, /definition\.add/, /definition\.add/]);
});
