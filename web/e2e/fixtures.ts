import { tmpdir } from "node:os";
import { join } from "node:path";
import { AxeBuilder } from "@axe-core/playwright";
import { test as base, expect, type Page } from "@playwright/test";
import { type Role, type Server, startServer } from "./server";

export { expect };

interface Fixtures {
  /** The project's YAML. Set it with `test.use`. */
  project: string;
  /** More flags for `eddy serve`, between spaces. */
  flags: string;
  /** A server for this test alone. */
  eddy: Server;
  /** Signs `page` in with a token of a role, named as the role unless told, and opens a path. */
  signIn: (role: Role, path?: string, name?: string) => Promise<void>;
  /** Any console error, policy violation or request to another origin fails the test, unless a pattern pushed here matches it. */
  expectedErrors: RegExp[];
}

export const test = base.extend<Fixtures>({
  project: ["{kind: event, name: Payment, fields: {Amount: decimal}}", { option: true }],
  flags: ["", { option: true }],
  eddy: async ({ project, flags }, use) => {
    const server = await startServer(project, flags.split(" ").filter(Boolean));
    await use(server);
    await server.stop();
  },
  baseURL: ({ eddy }, use) => use(eddy.url),
  signIn: ({ page, eddy }, use) =>
    use(async (role, path = "/", name = role) => {
      const secret = await eddy.token(role, name);
      await page.goto("about:blank");
      await page.goto(`${path}#token=${secret}`);
      await expect(page.getByRole("navigation", { name: "Sections" })).toBeVisible();
    }),
  expectedErrors: [
    async ({ context, eddy }, use) => {
      // The browser logs every refusal by the API, which pages handle.
      const expected = [/^Failed to load resource: .* status of 4\d\d .*\/(v1\/|openapi\.json)/];
      const errors: string[] = [];
      context.on("console", (message) => {
        if (message.type() === "error") errors.push(`${message.text()} ${message.location().url}`);
      });
      context.on("weberror", (thrown) => errors.push(thrown.error().stack ?? thrown.error().message));
      context.on("request", (request) => {
        if (new URL(request.url()).origin !== eddy.url) errors.push(`A request left the origin: ${request.url()}`);
      });
      await context.addInitScript(() =>
        addEventListener("securitypolicyviolation", (e) =>
          console.error(`${e.violatedDirective} forbids ${e.blockedURI}`),
        ),
      );
      await use(expected);
      expect(errors.filter((error) => !expected.some((pattern) => pattern.test(error)))).toEqual([]);
    },
    { auto: true },
  ],
});

/** Fails on whatever axe finds serious or critical. */
async function expectAccessible(page: Page, onlyRules?: string[]) {
  const axe = new AxeBuilder({ page }).setLegacyMode();
  const { violations } = await (onlyRules ? axe.withRules(onlyRules) : axe).analyze();
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  expect(
    serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary}`)),
  ).toEqual([]);
}

/** The themes differ only in colour, so the other rules are run in one. */
const colourRules = ["color-contrast", "link-in-text-block"];

const screenshots = process.env.EDDY_SCREENSHOTS ?? join(tmpdir(), "eddy-screenshots");

/** In both themes, saves the page as NAME-light.png or NAME-dark.png and checks it with axe. */
export async function review(page: Page, name: string) {
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    await expect(page.locator("html")).toHaveAttribute("data-mantine-color-scheme", colorScheme);
    await page.screenshot({ path: join(screenshots, `${name}-${colorScheme}.png`), animations: "disabled" });
    await expectAccessible(page, colorScheme === "dark" ? colourRules : undefined);
  }
}
