import { expect, review, test } from "./fixtures";

test("a link signs in, and its token leaves the URL", async ({ page, signIn, eddy }) => {
  await signIn("admin", "/audit?q=token");
  await expect(page).toHaveURL(`${eddy.url}/audit?q=token`);
  await page.reload();
  await expect(page).toHaveTitle("Audit · Eddy");
  await page.keyboard.press("Tab");
  await expect(page.getByRole("link", { name: "Skip to the page" })).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(page.getByRole("main")).toBeFocused();

  await page.getByRole("button", { name: "Use the dark theme" }).click();
  await page.goto("/nowhere");
  await expect(page.getByRole("heading", { name: "Not found" })).toBeVisible();
  await expect(page.locator("html")).toHaveAttribute("data-mantine-color-scheme", "dark");
  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(page).toHaveTitle("Sign in · Eddy");
  await page.reload();
  await expect(page).toHaveTitle("Sign in · Eddy");
});

test("the form says why it refuses, and an ended session comes back to its page", async ({ page, eddy }) => {
  const submit = async (secret: string) => {
    await page.getByLabel("Token", { exact: true }).fill(secret);
    await page.getByRole("button", { name: "Sign in" }).click();
  };
  await page.goto("/audit?action=token.revoke");
  await expect(page).toHaveTitle("Sign in · Eddy");
  await review(page, "sign-in");
  await submit("wrong");
  await expect(page.getByRole("alert")).toContainText("unknown or revoked");
  await submit(await eddy.token("sender"));
  await expect(page.getByRole("alert")).toContainText("can only send events");
  await submit(await eddy.token("operator"));
  await expect(page.getByText("No entry matches")).toBeVisible();

  await eddy.api("DELETE", "/v1/tokens/operator");
  await page.getByRole("button", { name: "Refresh" }).click();
  await expect(page.getByRole("alert")).toContainText("Your session has ended");
  await submit(await eddy.token("author"));
  await expect(page.getByRole("row")).toHaveText([/Action/, /token\.revoke.*operator/]);
});

test("a role is offered only what it may do", async ({ page, signIn }) => {
  await signIn("viewer", "/audit");
  await expect(page.getByText("The role viewer may not see this page")).toBeVisible();
  await expect(page.getByRole("link", { name: "Audit" })).toHaveCount(0);
});
