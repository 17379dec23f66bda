// What the canvas's tests do, as a user does it.
import type { Locator, Page } from "@playwright/test";
import { expect } from "./fixtures";

export const canvas = (page: Page) => page.getByRole("region", { name: "Canvas" });
export const settings = (page: Page) => page.getByRole("region", { name: /settings$/ });
export const runWindow = (page: Page) => page.getByRole("region", { name: "Run window" });
/** By its kind and title. The rest of its name is what else it shows. */
export const shape = (page: Page, name: string) =>
  canvas(page).getByRole("button", { name: new RegExp(`^${name}( |$)`) });
export const button = (within: Page | Locator, name: string) => within.getByRole("button", { name, exact: true });
export const input = (page: Page, name: string) => settings(page).getByRole("textbox", { name, exact: true });
export const emitted = (page: Page) => page.getByRole("region", { name: "Emitted events" }).getByRole("listitem");

export async function addShape(page: Page, place: string, kind: string) {
  await button(page, `Add a shape ${place}`).click();
  await page.getByRole("menuitem").getByText(kind, { exact: true }).click();
  await expect(page.getByRole("region", { name: `${kind} settings` })).toBeVisible();
}

export async function choose(page: Page, label: string, option: string) {
  const picker = settings(page).getByRole("combobox", { name: label, exact: true });
  await picker.click();
  await page.getByRole("option", { name: option, exact: true }).click();
  await picker.blur();
}

export async function checkIn(page: Page, comment: string, verb = "Check in") {
  await button(page, "Check in…").click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Comment").fill(comment);
  await button(dialog, verb).click();
  await expect(dialog).toBeHidden();
}

export async function send(page: Page, values: Record<string, string> = {}) {
  for (const [name, value] of Object.entries(values)) {
    await runWindow(page).getByRole("textbox", { name, exact: true }).fill(value);
  }
  await button(page, "Send event").click();
}

export async function advance(page: Page, count: number, unit: string) {
  await page.getByLabel("Advance by").fill(String(count));
  await page.getByLabel("Unit").selectOption(unit);
  await button(page, "Advance").click();
}
