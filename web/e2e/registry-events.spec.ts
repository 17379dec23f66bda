import { execFileSync } from "node:child_process";
import { expect, review, test } from "./fixtures";
import { add, addFields, button, checkIn, choose, fill, input, openKind, openTab, write } from "./forms";

test.describe("a change of name", () => {
  test.use({
    project: `
kind: payload
name: CustomerEvent
fields: {CustomerID: string}
---
kind: table
name: Customers
key: CustomerID
fields: {CustomerID: string, Segment: string}
rows: [{CustomerID: C1, Segment: premier}]
---
kind: event
name: ReviewOpened
fields: {CustomerID: string}
---
kind: event
name: AddressChange
payload: CustomerEvent
---
kind: agent
name: OpenReview
trigger: AddressChange
mode: inline
do: [{publish: ReviewOpened}]
`,
  });

  test("is registered in one check-in, sent, rejected, corrected and processed", async ({ page, eddy, signIn }) => {
    test.slow();
    await signIn("author", "/registry");
    await page.getByRole("link", { name: "New event" }).click();
    await fill(page, { Name: "NameUpdate", Label: "Legal name - Update", Type: "CCDC", Subtype: "LGN-UPD" });
    await button(page, "New payload").click();
    await choose(page, "Extends", "CustomerEvent");
    await addFields(page, { OldName: "string", NewName: "string", EffectiveDate: "time", NameType: "string" });
    await input(page, "Optional field 4").check();
    await choose(page, "Reference field", "CustomerID");

    await button(page, "Add check").click();
    await fill(page, { "Condition of check 1": "NameTyp != null", "Message of check 1": "NameType: it is missing" });
    await expect(page.locator(".cm-lintRange-error")).toHaveText("NameTyp");
    await review(page, "event-new-mistake");
    await write(input(page, "Condition of check 1"), "");
    await input(page, "Condition of check 1").pressSequentially("NameT");
    await page.getByRole("option", { name: /^NameType/ }).click();
    await page.keyboard.type(" != null");

    await add(page, "step", "Look up");
    await choose(page, "Table", "Customers");
    await fill(page, { "Add its row as": "Customer" });
    await button(page, "Add group").click();
    await fill(page, { "Title of group 1": "Names" });
    await choose(page, "Fields of group 1", "OldName", "NewName");
    await choose(page, "Agents that run on it", "OpenReview");
    await page.reload();
    await expect(page.getByText("The server finds no mistakes")).toBeVisible();
    await button(page, "Check in…").click();
    await expect(page.getByRole("table", { name: "Differences" })).toHaveCount(3);
    await expect(page.getByText("No strategy's state is affected")).toBeVisible();
    await review(page, "check-in");
    await checkIn(page, "Register changes of name");
    await expect(page).toHaveURL("/registry/event/NameUpdate");
    await expect(page.getByRole("list", { name: "Usages" })).toContainText("OpenReview");

    await openTab(page, "Send");
    await fill(page, {
      CustomerID: "C1",
      OldName: "Old Trading Ltd",
      NewName: "New Trading Ltd",
      EffectiveDate: "2026-03-04",
    });
    await button(page, "Send event").click();
    const sent = page.getByRole("log", { name: "Sent events" });
    await expect(sent).toContainText(/Rejected.*NameType: it is missing/);
    await review(page, "event-send");
    await sent.getByRole("link").click();
    await expect(page.getByRole("heading", { name: "Correct and resend" })).toBeVisible();
    await page.getByRole("textbox", { name: "NameType" }).fill("legal");
    await button(page, "Resend corrected").click();
    await expect(page.getByText("premier").first()).toBeVisible();
    await expect(page.getByRole("link", { name: /ReviewOpened/ }).first()).toBeVisible();
    expect(await eddy.api("GET", "/v1/events?event=ReviewOpened")).toMatchObject({
      events: [{ data: { CustomerID: "C1" } }],
    });
  });
});

test("an event in one namespace triggers an agent in another, and is not deleted while in use", async ({
  page,
  eddy,
  signIn,
}) => {
  test.slow();
  await signIn("author", "/registry/namespace");
  await review(page, "registry-empty");
  for (const name of ["dom2", "dom1"]) {
    await openKind(page, "Namespaces");
    await page.getByRole("link", { name: "New namespace" }).click();
    await fill(page, { Name: name });
    await checkIn(page, `Add ${name}`);
    await expect(page).toHaveURL(`/registry/namespace/${name}`);
  }
  await page.getByRole("link", { name: "New event" }).click();
  await fill(page, {
    Name: "1Eve",
    Label: "Event one",
    "Short label": "One",
    Description: "Raised by #1: the service",
  });
  await expect(input(page, "Name")).toHaveAccessibleDescription(/not a name/);
  await fill(page, { Name: "Eve1" });
  await addFields(page, { title: "string" });
  await choose(page, "Reuse a field", "Amount");
  await checkIn(page, "Add Eve1");

  await page.getByRole("link", { name: "New agent for this event" }).click();
  await choose(page, "Namespace", "dom2");
  await fill(page, { Name: "Listener", "Only when": 'title != "test"' });
  await choose(page, "Mode", "Inline");
  await add(page, "action", "Compute");
  await fill(page, { "Name of variable 1": "Fee", "Value of variable 1": "Amount * 0.10" });
  await add(page, "action", "Publish");
  await choose(page, "Event to publish", "Payment");
  await button(page, "Add field").click();
  await fill(page, { "Name of field 1": "Amount", "Value of field 1": "Fee" });
  await checkIn(page, "Listen for Eve1");
  await expect(page).toHaveURL("/registry/agent/dom2:Listener");

  await page.goto("/registry/event/dom1:Eve1?tab=send");
  await fill(page, { title: "The title", Amount: "25" });
  await button(page, "Send event").click();
  await expect(page.getByRole("log")).toContainText(/Accepted.*It caused Payment/);
  expect(await eddy.api("GET", "/v1/events?event=Payment")).toMatchObject({ events: [{ data: { Amount: 2.5 } }] });

  await openKind(page, "Events");
  await button(page, "Delete dom1:Eve1").click();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText("is in use");
  await expect(button(dialog, "Delete")).toBeDisabled();
  await review(page, "delete-refused");
  await dialog.getByRole("link", { name: "dom2:Listener" }).click();
  await button(page, "More actions").click();
  await page.getByRole("menuitem", { name: "Delete" }).click();
  await button(dialog, "Delete").click();
  await expect(page.getByText("There are no agents yet")).toBeVisible();
  await openKind(page, "Events");
  await button(page, "Delete dom1:Eve1").click();
  await button(dialog, "Delete").click();
  await expect(page.getByRole("row")).toHaveText([/Name/, /Payment/]);

  await page.goto("/registry/event/dom1:Eve1?version=1");
  await button(page, "Roll back to this version").click();
  await button(dialog, "Roll back").click();
  await expect(input(page, "Description")).toHaveValue("Raised by #1: the service");
});

test("markup stays text and numbers keep their digits, in definitions, events and the curl line", async ({
  page,
  eddy,
  signIn,
}) => {
  const text = `<img src=x> it's "$HOME" \`a\` \\n`;
  await signIn("author", "/registry/event/Payment");
  await fill(page, { Label: text });
  await addFields(page, { Serial: "int", Note: "string", Party: "object" }, 1);
  await button(page, "Add inner field").click();
  await fill(page, { "Name of field 4.1": "Codes" });
  await choose(page, "Type of field 4.1", "list");
  await page.getByRole("button", { name: "Rules of field 4:" }).click();
  await page.getByRole("button", { name: "Rules of field 2:" }).click();
  await fill(page, { "Greatest value": "9007199254740993" });
  await checkIn(page, text);
  await openTab(page, "History");
  await expect(page.getByRole("navigation", { name: "Versions" })).toContainText(text);
  await expect(page.getByRole("table", { name: "Differences" })).toContainText("max: 9007199254740993");

  await openTab(page, "Send");
  await button(page, "Add to Codes").click();
  await fill(page, { Amount: "12345678901234567.10", Serial: "9007199254740993", Note: text, "Codes 1": "00123" });
  await button(page, "Send event").click();
  await expect(page.getByRole("log")).toContainText("Accepted");
  const env = { PATH: process.env.PATH, EDDY_TOKEN: await eddy.token("sender") };
  execFileSync("sh", ["-c", await page.locator("pre").innerText()], { env });
  const { events } = await eddy.api<{ events: { data: Record<string, unknown> }[] }>(
    "GET",
    "/v1/events?status=accepted",
  );
  const exact = [expect.stringMatching(/^12345678901234567\.10?$/), "9007199254740993", text, { Codes: ["00123"] }];
  expect(events.map(({ data }) => [`${data.Amount}`, `${data.Serial}`, data.Note, data.Party])).toEqual([exact, exact]);
  await openKind(page, "Events");
  await expect(page.getByRole("cell", { name: text })).toBeVisible();
});
