import { expect, review, test } from "./fixtures";

test("a server that runs alone says how to get a standby", async ({ page, signIn }) => {
  await signIn("viewer");
  await page.getByRole("link", { name: "Cluster" }).click();
  await expect(page.getByText("This server runs alone")).toBeVisible();
  await review(page, "cluster-alone");
});

// The answer is made up, since a browser's test has no Kafka. The Go tests get a real one.
test("a cluster shows each node's state and lag, and warns when none could take over", async ({ page, signIn }) => {
  const node = { version: "v1.0.0", commit: 48_210, lagCommits: 0, lagSeconds: 0 };
  const nodes = [
    { ...node, url: "https://eddy-1:7070", state: "owner" },
    { ...node, url: "https://eddy-2:7070", state: "restoring", commit: 40_000, lagCommits: 8210, lagSeconds: 125 },
    { ...node, url: "https://eddy-3:7070", state: "unreachable", version: "", problem: "it does not answer" },
  ];
  await page.route("**/v1/cluster", (route) => route.fulfill({ json: { name: "eddy", term: 2, nodes } }));
  await signIn("viewer", "/cluster");
  await expect(page.getByRole("row", { name: /eddy-2/ })).toContainText("8,210 commits, 2m 5s");
  await expect(page.getByText("No standby is ready")).toBeVisible();
  await review(page, "cluster");
});
