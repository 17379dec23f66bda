import type { Page } from "@playwright/test";
import type { Server } from "./server";

/** A small bank in which everything that an operator mends can go wrong. */
export const bank = `
kind: event
name: cards:Payment
label: Card payment
id: ID
reference: Customer
fields:
  ID: string
  Customer: string
  Amount: {type: decimal, label: Amount paid}
  Serial: int?
  Note: string?
  Card: {type: string, optional: true, sensitive: true}
validate:
  - {check: Amount > 0, message: The amount must be above zero}
enrich:
  - {lookup: Customers, key: Customer, as: Holder, required: true}
view:
  Money: [Amount, Card]
---
kind: table
name: Customers
key: Customer
fields: {Customer: string, Segment: string}
rows: [{Customer: C-1, Segment: retail}, {Customer: C-2, Segment: retail}, {Customer: C-3, Segment: retail}]
---
kind: table
name: Queues
key: Customer
fields: {Customer: string}
---
kind: strategy
name: fraud:Large
from: cards:Payment
key: Customer
steps:
  - filter: Amount > 100
emit:
  event: fraud:Alert
  fields: {Customer: Customer, Amount: Amount}
---
kind: strategy
name: fraud:Trial
from: cards:Payment
shadow: true
steps:
  - filter: Amount > 1000
emit:
  fields: {Amount: Amount}
---
kind: agent
name: fraud:OpenCase
trigger: fraud:Alert
retry: []
do:
  - {lookup: Queues, key: Customer, as: Queue, required: true}
---
kind: event
name: cash:Deposit
time: At
fields: {At: time, Desk: string}
---
kind: strategy
name: cash:Hourly
from: cash:Deposit
key: Desk
steps:
  - {window: tumbling, size: 1h, aggregate: {Deposits: count()}}
---
kind: agent
name: cash:Gather
trigger: cash:Deposit
bundle: {by: Desk, after: 24h}
do:
  - {upsert: Queues, fields: {Customer: Desk}}
`;

/** Sends payments from the source core, and returns their ids. */
export async function pay(eddy: Server, ...payments: object[]) {
  const body = payments.map((payment) => ({ Customer: "C-1", Amount: 5, ID: crypto.randomUUID(), ...payment }));
  const answer = await eddy.api<{ results: { eventId: string }[] }>(
    "POST",
    "/v1/streams/cards:Payment?source=core",
    body,
  );
  return answer.results.map(({ eventId }) => eventId);
}

export const deposit = (eddy: Server, ...times: string[]) =>
  eddy.api(
    "POST",
    "/v1/streams/cash:Deposit?source=branch",
    times.map((time) => ({ At: `2026-01-01 ${time}`, Desk: "north" })),
  );

export const click = (page: Page, name: string | RegExp) => page.getByRole("button", { name, exact: true }).click();

export const confirm = (page: Page, name: string) =>
  page.getByRole("dialog").getByRole("button", { name, exact: true }).click();

export async function pick(page: Page, placeholder: string, option: string) {
  await page.getByPlaceholder(placeholder).click();
  await page.getByRole("option", { name: option, exact: true }).click();
}

/** The rows of a table, without its header. */
export const rowsOf = (page: Page, name: string) => page.getByRole("table", { name, exact: true }).locator("tbody tr");
