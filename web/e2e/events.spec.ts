import { LosslessNumber } from "../src/api/json";
import { expect, review, test } from "./fixtures";
import { write } from "./forms";
import { bank, click, confirm, pay, pick, rowsOf } from "./operations";

test.use({ project: bank });

const markup = "<img src=x onerror=alert(1)>";
const serial = "9007199254740993";

test("a rejected event is found, corrected and resent, with its markup and digits intact", async ({
  page,
  eddy,
  signIn,
}) => {
  const [, id] = await pay(eddy, {}, { ID: "p1", Amount: -250, Serial: new LosslessNumber(serial), Note: markup });
  await signIn("operator");
  await page.getByRole("link", { name: "1 unresolved event" }).click();
  await expect(rowsOf(page, "Events")).toHaveText([/Rejected.*must be above zero/]);
  await page.getByRole("cell", { name: "cards:Payment" }).click();
  const amount = page.getByRole("textbox", { name: "Amount" });
  await expect(amount).toHaveAccessibleDescription("The amount must be above zero");
  await review(page, "event-rejected");

  await amount.fill("0");
  await click(page, "Resend corrected");
  await expect(page.getByText("which is rejected too")).toBeVisible();
  await expect(page.getByRole("list", { name: "Trail" })).toContainText(`First sent as event ${id}`);
  await amount.fill("250.10");
  await click(page, "Text");
  await expect(page.getByRole("textbox", { name: "The corrected event" })).toContainText('"Amount": 250.10');
  await click(page, "Resend corrected");
  await expect(page.getByText("Amount paid")).toBeVisible();
  await expect(page.getByText("which is accepted")).toBeVisible();
  await expect(page.getByText("Correct and resend")).toBeHidden();
  await expect(page.getByRole("definition").filter({ hasText: serial })).toBeVisible();
  await expect(page.getByText(markup)).toBeVisible();
  await click(page, "Raw");
  await expect(page.getByText(`"Serial": ${serial}`)).toBeVisible();

  await page.getByRole("link", { name: /^fraud:Alert \d+/ }).click();
  await expect(page.getByRole("list", { name: "Trail" }).getByRole("listitem")).toHaveText([
    /Caused by cards:Payment/,
    /Emitted by fraud:Large/,
    /fraud:OpenCaseFailed/,
  ]);
  await review(page, "event-alert");
  await page.getByRole("link", { name: "All events of C-1" }).click();
  await expect(rowsOf(page, "Events")).toHaveText([
    /fraud:Alert/,
    new RegExp(`Accepted.*${serial}Note <img`),
    /Resent/,
    /Resent/,
    /Accepted/,
  ]);
});

test("a row of a file is corrected as text", async ({ page, eddy, signIn }) => {
  await eddy.api("POST", "/v1/streams/cards:Payment", "ID,Customer,Amount\np1,C-1,lots\n");
  await signIn("operator", "/events");
  await rowsOf(page, "Events").getByRole("link").click();
  await write(page.getByRole("textbox", { name: "The corrected event" }), "p1,C-1,12");
  await click(page, "Resend corrected");
  await expect(page.getByText("which is accepted")).toBeVisible();
});

test("search filters and scrolls, and events in error are resent together", async ({ page, eddy, signIn }) => {
  await pay(
    eddy,
    { ID: "first", Amount: 2000 },
    ...Array.from({ length: 150 }, () => ({})),
    { Customer: "new" },
    { Customer: "new" },
  );
  await signIn("operator", "/events");
  const rows = rowsOf(page, "Events");
  await expect(page.getByText("100 events so far")).toBeVisible();
  expect(await rows.count()).toBeLessThan(50);
  await rows.first().hover();
  await page.mouse.wheel(0, 10_000);
  await expect(page.getByText("154 events", { exact: true })).toBeVisible();

  await page.getByLabel("External id").fill("first");
  await page.keyboard.press("Enter");
  await expect(rows).toHaveText([/Amount 2000/]);
  await click(page, "Clear");
  await pick(page, "Only…", "From shadow strategies");
  await expect(rows).toHaveText([/fraud:Trial/]);
  await click(page, "Clear");
  await page.getByLabel("From", { exact: true }).fill("soon");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("From:");
  await click(page, "Clear");

  await pick(page, "Any status", "Error");
  await pick(page, "Any source", "core");
  await page.reload();
  await expect(rows).toHaveText([/Error/, /Error/]);
  await eddy.api("POST", "/v1/tables/Customers/rows", { Customer: "new", Segment: "retail" });
  await click(page, "Resend all");
  await confirm(page, "Resend 2 events");
  await expect(page.getByText("Sent again: 2 accepted.")).toBeVisible();
  await expect(rows).toHaveText([/Resent/, /Resent/]);
});

test("the tail follows, pauses, and says when it lists only the newest", async ({ page, eddy, signIn }) => {
  await pay(eddy, { Note: "before" });
  await signIn("viewer", "/events");
  await click(page, "Live");
  await expect(page.getByText("0 new events")).toBeVisible();
  await pay(eddy, { Note: markup, Serial: new LosslessNumber(serial) });
  const rows = rowsOf(page, "Events");
  await expect(rows).toHaveText([new RegExp(`${serial}Note <img`), /before/]);
  await click(page, "Pause");
  await pay(eddy, ...Array.from({ length: 6000 }, (_, i) => ({ Note: `number ${i}` })));
  await expect(page.getByText("6,000 since the pause")).toBeVisible();
  await expect(rows).toHaveCount(2);
  await click(page, "Resume");
  await expect(rows.first()).toContainText("number 5999");
  await expect(page.getByText("6,001 new events · Only the newest 5,000 are listed")).toBeVisible();
  await review(page, "events-live");
});

test("a tail that is cut off resumes without a gap or a repeat", async ({ page, eddy, signIn }) => {
  const [before] = await pay(eddy, { Note: "before" }, { Note: "meanwhile" });
  const cutOff = { contentType: "text/event-stream", body: `: heartbeat\nid: ${before}\n\nid: 999999\ndata: {"ev` };
  await page.route("**/v1/tail*", (route) => route.fulfill(cutOff), { times: 1 });
  await signIn("viewer", "/events?live=true");
  await expect(rowsOf(page, "Events")).toHaveText([/meanwhile/, /before/]);
  await expect(page.getByText("· 1 new event")).toBeVisible();
});

test("a viewer sees no sensitive value, and cannot resend", async ({ page, eddy, signIn }) => {
  const answers: string[] = [];
  page.on("requestfinished", async (request) => {
    const text = await (await request.response())?.text().catch(() => "");
    if (request.url().includes("/v1/")) answers.push(text ?? "");
  });
  await pay(eddy, { Card: "4111-SECRET", Amount: -1 }, { Card: "4111-SECRET" });
  await signIn("viewer", "/events");
  const rows = rowsOf(page, "Events");
  await expect(rows.first()).toContainText("Card ***");
  await click(page, "Live");
  await expect(page.getByText("0 new events")).toBeVisible();
  await pay(eddy, { Card: "4111-SECRET", Note: "live" });
  await expect(rows.first()).toContainText("liveCard ***");
  await rows.first().getByRole("link").click();
  await expect(page.getByRole("definition").filter({ hasText: "***" })).toBeVisible();
  await click(page, "JSON");
  await expect(page.getByText('"Card": "***"')).toBeVisible();
  await click(page, "Raw");
  await expect(page.getByText("The bytes are withheld")).toBeVisible();

  await page.goto("/events?unresolved=true");
  await expect(rows).toHaveCount(1);
  await expect(page.getByRole("button", { name: "Resend" })).toHaveCount(0);
  await rows.getByRole("link").click();
  await expect(page.getByRole("list", { name: "Trail" })).toContainText("Rejected");
  await expect(page.getByText("Correct and resend")).toHaveCount(0);
  expect(answers.join()).toContain("***");
  expect(answers.join()).not.toContain("SECRET");
});
