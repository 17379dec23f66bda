import { text } from "node:stream/consumers";
import { expect, review, test } from "./fixtures";
import { bank, click, deposit, pay, pick, rowsOf } from "./operations";

test.use({ project: bank });

test("the report adds up, exports what it shows, and leads to what is unresolved", async ({ page, eddy, signIn }) => {
  await pay(eddy, { ID: "a" }, { ID: "a" }, { Amount: 0 }, { Customer: "unknown" });
  await deposit(eddy, "10:00");
  await signIn("viewer", "/reconciliation");
  await expect(page.getByRole("definition")).toHaveText(["5", "2", "1", "1", "1", "0", "2"]);
  await review(page, "reconciliation");
  async function exported() {
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByRole("link", { name: "Export CSV" }).click(),
    ]);
    return (await text(await download.createReadStream())).trim().split("\n").slice(1);
  }
  await pick(page, "Any source", "core");
  await expect(rowsOf(page, "Events by day")).toHaveCount(1);
  expect(await exported()).toEqual([expect.stringMatching(/,core,cards:Payment,4,1,1,1,1,0,2$/)]);
  await click(page, "Strategies");
  expect(await exported()).toContain("cash:Hourly,1,0,1,0");
  await page.getByRole("link", { name: "Unresolved: 2" }).click();
  await expect(rowsOf(page, "Events")).toHaveText([/Error/, /Rejected/]);
});
