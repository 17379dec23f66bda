import type { Page } from "@playwright/test";
import { addShape, button, checkIn, choose, emitted, input, runWindow, send, settings, shape } from "./canvas";
import { expect, review, test } from "./fixtures";

test.use({
  project: `
kind: event
name: Reading
id: EventID
fields:
  EventID: string
  EventKey: string
  EventType: string?
  EventValue: int?
`,
});

/** Sends four events, and after each expects the counts of all that have been emitted. */
async function run(page: Page, key: string, counts: number[][]) {
  await button(page, "Run").click();
  for (const [index, expected] of counts.entries()) {
    await send(page, { EventKey: key });
    await expect(runWindow(page).getByRole("listitem").nth(index)).toContainText(/Held|Emitted/);
    await expect(page.getByRole("heading", { name: `Sent events (${index + 1})` })).toBeVisible();
    await expect(page.getByRole("heading", { name: `Emitted events (${expected.length})` })).toBeVisible();
    await expect(emitted(page)).toContainText(expected.map((count) => `CountOfEvents ${count}`));
  }
}

async function saveAs(page: Page, name: string) {
  await button(page, "More actions").click();
  await page.getByRole("menuitem", { name: "Save as…" }).click();
  await page.getByLabel("New name").fill(name);
  await button(page, "Save").click();
  await expect(page.getByRole("heading", { name, exact: true })).toBeVisible();
}

test("tumbling, sliding and landmark windows are built, copied and run by clicking", async ({ page, signIn }) => {
  test.slow();
  await signIn("author", "/strategies");
  await expect(page.getByText("There are no strategies yet")).toBeVisible();
  await review(page, "strategies-empty");
  await page.getByRole("link", { name: "New strategy" }).click();
  await expect(input(page, "Name")).toBeFocused();
  await review(page, "canvas-empty");
  await input(page, "Name").fill("TumblingEventWindow");
  await choose(page, "Events", "Reading");
  await choose(page, "Key", "EventKey");
  await page.getByRole("radio", { name: "System time" }).check();
  await addShape(page, "after Reading", "Window");
  await page.getByRole("radio", { name: "Tumbling" }).check();
  await input(page, "Size").fill("3 events");
  await button(page, "Add aggregate").click();
  await input(page, "Name of aggregate 1").fill("CountOfEvents");
  await expect(settings(page).getByRole("combobox", { name: "Function of aggregate 1" })).toHaveValue("count");
  await shape(page, "Emit").click();
  await expect(page.getByRole("radio", { name: "As it happens" })).toBeChecked();
  await checkIn(page, "Count in threes");
  await expect(page.getByText("Version 1")).toBeVisible();
  await run(page, "Key-1", [[], [], [3], [3]]);

  await saveAs(page, "SlidingEventWindow");
  await shape(page, "Window: Tumbling window").click();
  await page.getByRole("radio", { name: "Sliding" }).check();
  await expect(input(page, "Size")).toHaveValue("3 events");
  await checkIn(page, "Slide");
  await run(page, "Key-2", [[1], [1, 2], [1, 2, 3], [1, 2, 3, 3]]);

  await saveAs(page, "LandmarkEventWindow");
  await shape(page, "Window: Sliding window").click();
  await page.getByRole("radio", { name: "Landmark" }).check();
  await checkIn(page, "Count everything");
  await run(page, "Key-3", [[1], [1, 2], [1, 2, 3], [1, 2, 3, 4]]);

  await emitted(page).nth(1).click();
  await expect(shape(page, "Window: Landmark window")).toContainText("CountOfEvents = count() 2");
  await button(page, "Clear the run").click();
  await expect(page.getByRole("heading", { name: "Sent events (0)" })).toBeVisible();
  await page.getByRole("link", { name: "Strategies" }).first().click();
  await expect(page.getByRole("row")).toHaveText([/Strategy/, /Landmark.*v2/, /Sliding.*v2/, /Tumbling.*v1/]);
});
