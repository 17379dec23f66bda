import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { expect, review, test } from "./fixtures";
import { add, button, checkIn, choose, fill, openKind } from "./forms";

const project = (address: string) => `
{kind: connection, name: Hub, kafka: {brokers: "${address}"}}
---
{kind: connection, name: Ledger, postgres: {url: "postgres://eddy:never-shown@${address}/ledger"}}
---
{kind: event, name: Payment, fields: {Amount: decimal}}
`;

// The definitions are only written, so both systems are one port that hangs up.
test.use({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  project: async ({}, use) => {
    const outside = createServer((socket) => socket.destroy());
    await once(outside.listen(0, "127.0.0.1"), "listening");
    await use(project(`127.0.0.1:${(outside.address() as AddressInfo).port}`));
    outside.close();
  },
});

test("an admin binds a topic, which an event is then published to", async ({ page, eddy, signIn }) => {
  await signIn("admin", "/registry/topic/new");
  await fill(page, { Name: "eventTopic1", "Name in Kafka": "event-topic-1" });
  await choose(page, "Connection", "Hub");
  await choose(page, "Format", "workbench");
  await checkIn(page, "Bind the topic");
  await openKind(page, "Events");
  await page.getByRole("link", { name: "Payment" }).click();
  await choose(page, "Publish to", "eventTopic1");
  await checkIn(page, "Publish payments");
  expect(await eddy.api("GET", "/v1/definitions/topic/eventTopic1")).toMatchObject({
    source: "kind: topic\nname: eventTopic1\nconnection: Hub\ntopic: event-topic-1\nformat: workbench\n",
    usages: [{ name: "Payment" }],
  });
  await openKind(page, "Connections");
  await expect(page.getByRole("row", { name: "Hub" })).toContainText("eventTopic1");
  await expect(page.getByRole("main")).not.toContainText("never-shown");
});

test("an agent's statement gets its parameters", async ({ page, eddy, signIn }) => {
  await signIn("author", "/registry/agent/new?trigger=Payment");
  await fill(page, { Name: "Book" });
  await add(page, "action", "SQL");
  await choose(page, "Connection", "Ledger");
  await button(page, "Add parameter").click();
  await fill(page, { Statement: "insert into fees values ($1)", "Parameter $1": "round(Amount * 0.10, 2)" });
  await review(page, "agent-new");
  await checkIn(page, "Book fees");
  expect(await eddy.api("GET", "/v1/definitions/agent/Book")).toMatchObject({
    source: expect.stringContaining("params: ['round(Amount * 0.10, 2)']"),
  });
});
