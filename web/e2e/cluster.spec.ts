import { expect, review, test } from "./fixtures";

test("a server that runs alone says how to get a standby", async ({ page, signIn }) => {
  await signIn("viewer");
  await page.getByRole("link", { name: "Cluster" }).click();
  await expect(page.getByText("This server runs alone")).toBeVisible();
  await review(page, "cluster-alone");
});

// The answer is made up, since a browser's test has no Kafka. The Go tests get a real one.
test("a cluster shows where each partition is, and warns of those that are down or have no standby", async ({
  page,
  signIn,
}) => {
  const url = (number: number) => `https://eddy-${number}:7070`;
  const node = { version: "v1.0.0", state: "up", owns: 2, standsBy: 2 };
  const nodes = [
    { ...node, url: url(1) },
    { ...node, url: url(2) },
    { url: url(3), state: "unreachable", owns: 1, standsBy: 1, problem: "it does not answer" },
  ];
  const copy = (number: number, state: string) => ({
    node: url(number),
    state,
    commit: 48_210,
    lagCommits: 0,
    lagSeconds: 0,
  });
  const lag = { commit: 40_000, lagCommits: 8210, lagSeconds: 125 };
  const partitions = [
    { owner: copy(1, "running"), standby: copy(2, "following"), settled: true },
    { owner: copy(1, "running"), standby: { ...copy(2, "catchingUp"), ...lag }, movingTo: url(2) },
    { owner: copy(2, "running"), standby: copy(3, "unreachable"), others: [{ ...copy(1, "restoring"), ...lag }] },
    { owner: { ...copy(2, "recovering"), problem: "no broker answers" }, standby: copy(1, "following") },
    { owner: copy(3, "unreachable"), standby: copy(1, "following") },
  ].map((one, partition) => ({ partition, term: 2, settled: false, ...one }));
  await page.route("**/v1/cluster", (route) => route.fulfill({ json: { name: "eddy", nodes, partitions } }));
  await signIn("viewer", "/cluster");
  await expect(page.getByRole("row", { name: /it does not answer/ })).toContainText("Unreachable");
  await expect(page.getByRole("row", { name: /Moving to eddy-2/ })).toContainText("8,210 commits, 2m 5s");
  await expect(page.getByRole("row", { name: /no broker answers/ })).toContainText("Recovering");
  await expect(page.getByText("No owner is ready for 2 partitions")).toBeVisible();
  await expect(page.getByText("No standby is ready for 2 partitions")).toBeVisible();
  await review(page, "cluster");
});
