import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, review, test } from "./fixtures";
import { add, addFields, button, checkIn, choose, fill, input, openKind, openTab } from "./forms";

const project = (port: number) => `
{kind: connection, name: Cases, http: {url: "http://127.0.0.1:${port}"}}
---
kind: event
name: Payment
fields: {Account: string, Amount: decimal}
---
kind: event
name: DayEnded
classification: bundle
fields: {Account: string}
---
kind: table
name: Totals
key: [Account, Amount]
fields:
  Account: string
  Amount: decimal
  Since: {type: time, format: "%d/%m/%Y", optional: true}
  Owner: {type: string, column: Account holder, optional: true}
---
kind: test
name: "a payment/refund: 100% taken"
steps: [{send: Payment, data: {Account: a, Amount: 1}}]
`;

test.use({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  project: async ({}, use) => {
    const cases = createServer((_, response) => response.end());
    await once(cases.listen(0, "127.0.0.1"), "listening");
    await use(project((cases.address() as AddressInfo).port));
    cases.close();
  },
});

test("a table is made, and its rows are added, edited, uploaded, found and deleted", async ({ page, signIn }) => {
  await signIn("author", "/registry/table/new");
  await fill(page, { Name: "Limits" });
  await addFields(page, { ID: "int", Holder: "string", Limit: "decimal" });
  await choose(page, "Key", "ID");
  await checkIn(page, "Add limits");
  await openTab(page, "Rows");
  await expect(page.getByText("This table has no rows yet")).toBeVisible();
  const dialog = page.getByRole("dialog");
  await button(page, "Add row").click();
  await fill(dialog, { ID: "9007199254740993", Holder: "<b>H1</b>", Limit: "much" });
  await button(dialog, "Save row").click();
  await expect(dialog.getByRole("alert")).toContainText("Limit");
  await review(page, "row-refused");
  await fill(dialog, { Limit: "0.15" });
  await button(dialog, "Save row").click();
  await button(page, "Edit 9007199254740993").click();
  await fill(dialog, { Limit: "12345678901234567.25" });
  await button(dialog, "Save row").click();
  await expect(page.getByRole("row").nth(1)).toHaveText("9007199254740993<b>H1</b>12345678901234567.25");

  await button(page, "Add row").click();
  await fill(dialog, { ID: "9007199254740993", Holder: "Other", Limit: "1" });
  await button(dialog, "Save row").click();
  await expect(dialog.getByRole("alert")).toContainText("A row with this key exists");
  await button(dialog, "Cancel").click();

  const upload = async (text: string) => {
    const chooser = page.waitForEvent("filechooser");
    await button(page, "Upload a file").click();
    await (await chooser).setFiles({ name: "limits.csv", mimeType: "text/csv", buffer: Buffer.from(text) });
    await button(dialog, "Upload").click();
  };
  await upload("id;holder;limit\n1;H2;10\nx;H3;20\n");
  await expect(dialog.getByRole("alert")).toContainText("line 3");
  await button(dialog, "Cancel").click();
  await upload("id;holder;limit\n1;H2;10\n2;H3;20\n");
  await expect(page.getByRole("row")).toHaveCount(4);
  await fill(page, { "Find by ID": "9007199254740993" });
  await expect(page.getByRole("row")).toHaveCount(2);
  await button(page, "Delete 9007199254740993").click();
  await button(dialog, "Delete").click();
  await expect(page.getByText("No row has this key")).toBeVisible();
});

test("a row whose fields have a format or a column is edited without loss", async ({ page, eddy, signIn }) => {
  await eddy.api("POST", "/v1/tables/Totals/rows", {
    Account: "a",
    Amount: 1,
    Since: "04/03/2026",
    "Account holder": "H1",
  });
  await signIn("operator", "/registry/table/Totals?tab=rows");
  await button(page, "Edit a,1").click();
  await fill(page, { Owner: "H2" });
  await button(page, "Save row").click();
  await expect(page.getByRole("row").nth(1)).toHaveText("a12026-03-04T00:00:00ZH2");

  const row = { Account: "a", Amount: 1, Since: "04/03/2026", "Account holder": "Line 1\nLine 2" };
  await eddy.api("POST", "/v1/tables/Totals/rows", row);
  await page.reload();
  await button(page, "Edit a,1").click();
  await input(page, "Owner").press("Control+End");
  await page.keyboard.type("b");
  await expect(input(page, "Owner")).toHaveValue("Line 1\nLine 2b");
});

test("an agent gets a bundle, retries and actions", async ({ page, eddy, signIn }) => {
  await signIn("author", "/registry/agent/new");
  await fill(page, { Name: "Daily" });
  await choose(page, "Trigger events", "Payment");
  await page.getByRole("switch", { name: "Gather events into a bundle" }).check();
  await expect(page.getByRole("list", { name: "Mistakes" })).toContainText("needs at least one action");
  await choose(page, "Bundle by", "Account");
  await choose(page, "Ends on", "DayEnded");
  const choices = { "Look up": "Totals", "Write row": "Totals", "Delete row": "Totals", Webhook: "Cases" };
  for (const [index, [title, name]] of Object.entries(choices).entries()) {
    await add(page, "action", title);
    await choose(
      page.getByRole("region", { name: `action ${index + 1}` }),
      name === "Cases" ? "Connection" : "Table",
      name,
    );
  }
  await add(page, "action", "Filter");
  await fill(page, { "Go on if": "len(bundle) > 1", Path: "/daily" });
  await button(page, "Move action 5 up").click();
  await button(page, "Remove action 1").click();
  await button(page, "Undo").click();
  for (const wait of ["5s", "5s"]) {
    await input(page, "Retry after").fill(wait);
    await page.keyboard.press("Enter");
  }
  await checkIn(page, "Add Daily");
  const { source } = await eddy.api<{ source: string }>("GET", "/v1/definitions/agent/Daily");
  expect(source).toBe(`kind: agent
name: Daily
trigger: Payment
bundle:
  after: 24h
  by: Account
  until: DayEnded
do:
  - lookup: Totals
    key: [Account, Amount]
  - upsert: Totals
  - delete: Totals
    key: [Account, Amount]
  - filter: len(bundle) > 1
  - webhook: Cases
    path: /daily
retry: [5s, 5s]
`);
});

test("a test is opened by its free name, copied and deleted", async ({ page, signIn }) => {
  await signIn("author", "/registry/test");
  await page.getByRole("link", { name: "a payment/refund: 100% taken" }).click();
  await page.reload();
  await expect(page.getByRole("textbox", { name: /^YAML/ })).toContainText("send: Payment");
  await button(page, "More actions").click();
  await page.getByRole("menuitem", { name: "Save as" }).click();
  await fill(page, { "New name": "new" });
  await button(page, "Save").click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("new");
  await openKind(page, "Tests");
  await button(page, "Delete new").click();
  await button(page.getByRole("dialog"), "Delete").click();
  await expect(page.getByRole("row")).toHaveCount(2);
});

test("a token's secret is shown once, and works until it is revoked", async ({ page, eddy, signIn }) => {
  await signIn("admin", "/registry/token");
  await button(page, "New token").click();
  await page.getByRole("radio", { name: "sender" }).check();
  await fill(page, { Name: "core-banking", Source: "core" });
  await review(page, "token-new");
  await button(page, "Create token").click();
  const secret = await page.getByRole("dialog").locator("pre").innerText();
  await review(page, "token-secret");
  await button(page, "Done").click();
  await expect(page.getByRole("row", { name: "core-banking" })).toContainText("sendercore");
  await expect(page.getByText(secret)).toHaveCount(0);
  const status = async () =>
    (await fetch(`${eddy.url}/v1/streams`, { headers: { Authorization: `Bearer ${secret}` } })).status;
  expect(await status()).toBe(200);
  await button(page, "Revoke core-banking").click();
  await button(page, "Revoke").click();
  await expect(page.getByRole("row", { name: "core-banking" })).toContainText("Revoked");
  await review(page, "tokens");
  expect(await status()).toBe(401);
});

for (const [index, role] of (["viewer", "operator", "author", "admin"] as const).entries()) {
  test(`the role ${role} is offered only what it may do`, async ({ page, signIn }) => {
    const [operates, writes, administers] = [1, 2, 3].map((least) => Number(index >= least)) as [
      number,
      number,
      number,
    ];
    await signIn(role, "/registry/event");
    await expect(page.getByRole("link", { name: "Payment" })).toBeVisible();
    await expect(page.getByRole("link", { name: "New event" })).toHaveCount(writes);
    await expect(button(page, "Delete Payment")).toHaveCount(writes);
    await expect(page.getByRole("link", { name: "Tokens" })).toHaveCount(administers);
    await page.getByRole("link", { name: "Payment" }).click();
    await expect(input(page, "Label")).toBeEditable({ editable: writes > 0 });
    for (const name of ["Check in…", "Add field", "More actions"]) await expect(button(page, name)).toHaveCount(writes);
    await openTab(page, "Send");
    await expect(page.getByText("From a terminal")).toBeVisible();
    await expect(button(page, "Send event")).toHaveCount(operates);
    await openKind(page, "Topics");
    await expect(page.getByText("There are no topics yet")).toBeVisible();
    await expect(page.getByRole("link", { name: "New topic" })).toHaveCount(administers);
    await openKind(page, "Connections");
    await expect(page.getByRole("row").nth(1)).toHaveText("CaseshttpOn the server's disk");
    await page.goto("/registry/table/Totals?tab=rows");
    await expect(page.getByText("This table has no rows yet")).toBeVisible();
    await expect(button(page, "Add row")).toHaveCount(operates);
  });
}

test("the registry says when it cannot be read, and what does not exist", async ({ page, signIn, expectedErrors }) => {
  expectedErrors.push(/status of 502/);
  await page.route("**/v1/definitions", (route) => route.fulfill({ status: 502 }));
  await signIn("author", "/registry/event");
  await expect(page.getByRole("alert")).toContainText("answered 502");
  await review(page, "registry-failing");
  await page.unrouteAll();
  await button(page, "Try again").click();
  await expect(page.getByRole("link", { name: "Payment" })).toBeVisible();
  await page.goto("/registry/agent/Nobody");
  await expect(page.getByText("There is no agent named Nobody")).toBeVisible();
});
