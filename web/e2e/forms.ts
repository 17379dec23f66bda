// What a person does in the registry's forms.
import type { Locator, Page } from "@playwright/test";
import { expect } from "./fixtures";

type Scope = Page | Locator;

const pageOf = (scope: Scope) => ("page" in scope ? scope.page() : scope);

export const input = (scope: Scope, label: string) =>
  scope.getByLabel(label, { exact: true }).and(pageOf(scope).locator("input, textarea, [contenteditable]"));

export const button = (scope: Scope, name: string) => scope.getByRole("button", { name, exact: true });

/**
 * Replaces the text of an input or an editor. Playwright's `fill` selects only in the DOM, which an editor hears of
 * later: if it redraws first, it puts its own cursor back and the old text stays. The keys reach it at once.
 */
export async function write(field: Locator, text: string) {
  await field.press("ControlOrMeta+a");
  await field.fill(text);
}

export async function fill(scope: Scope, values: Record<string, string>) {
  for (const [label, value] of Object.entries(values)) {
    await write(input(scope, label), value);
    await input(scope, label).blur();
  }
}

export async function choose(scope: Scope, label: string, ...options: string[]) {
  // The input of a choice of several is hidden behind what is chosen.
  await input(scope, label).locator("..").click();
  for (const name of options) await pageOf(scope).getByRole("option", { name, exact: true }).click();
  await input(scope, label).blur();
}

/** Adds fields, by name and type, after the `before` that are there. */
export async function addFields(page: Page, fields: Record<string, string>, before = 0) {
  for (const [index, [name, type]] of Object.entries(fields).entries()) {
    await button(page, "Add field").click();
    await input(page, `Name of field ${before + index + 1}`).fill(name);
    if (type !== "string") await choose(page, `Type of field ${before + index + 1}`, type);
  }
}

export async function add(page: Page, noun: string, title: string) {
  await button(page, `Add ${noun}`).click();
  await page.getByRole("menuitem", { name: new RegExp(`^${title}`) }).click();
}

export async function checkIn(page: Page, comment: string, verb = "Check in") {
  const dialog = page.getByRole("dialog");
  if (!(await dialog.isVisible())) await button(page, "Check in…").click();
  await input(dialog, "Comment").fill(comment);
  await button(dialog, verb).click();
  await expect(dialog).toBeHidden();
}

export async function openKind(page: Page, plural: string) {
  await page.getByRole("navigation", { name: "Sections" }).getByRole("link", { name: "Registry" }).click();
  await page.getByRole("navigation", { name: "Kinds" }).getByRole("link", { name: plural }).click();
}

export const openTab = (page: Page, name: string) => page.getByRole("tab", { name }).click();
