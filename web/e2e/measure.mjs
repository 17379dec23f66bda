// Times the console against a running server: how long pages take to open, and the live tail's frames.
import { execSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { chromium } from "@playwright/test";

const { values: flags } = parseArgs({
  options: {
    runs: { type: "string", default: "7" },
    seconds: { type: "string", default: "20" },
    send: { type: "string" },
    data: { type: "string", default: "{}" },
    rate: { type: "string", default: "10000" },
  },
});
const { EDDY_URL: url = "http://127.0.0.1:7070", EDDY_TOKEN: token } = process.env;
if (!token) throw new Error("Set EDDY_TOKEN to an operator's token, and EDDY_URL to the server");

/** @param {string} path @param {RequestInit} [init] */
async function api(path, init) {
  const response = await fetch(url + path, {
    ...init,
    headers: { Authorization: `Bearer ${token}`, Prefer: "return=minimal" },
  });
  if (!response.ok) throw new Error(`${path}: ${(await response.text()).slice(0, 500)}`);
  return response.json();
}

/** @param {number[]} values @param {number} share */
const percentile = (values, share) =>
  Math.round(values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1] ?? 0);

async function stored() {
  const { events } = await api("/v1/stats");
  return Object.values(events).reduce((sum, { received }) => sum + received, 0);
}

/** Sends ten batches a second, in which {n} is a number of its own for each event. @param {AbortSignal} signal */
async function load(signal) {
  for (let due = Date.now(), n = due * 1000; !signal.aborted; due += 100) {
    const lines = Array.from({ length: Number(flags.rate) / 10 }, () => flags.data.replaceAll("{n}", String(n++)));
    await api(`/v1/streams/${flags.send}`, { method: "POST", body: lines.join("\n") });
    await sleep(Math.max(0, due + 100 - Date.now()));
  }
}

/**
 * In the page: follows a link as a click would, unless the page has just been loaded, and gives the time at which its content is painted.
 * @param {{ path?: string, content: string }} target
 */
async function opened({ path, content }) {
  const start = path ? performance.now() : 0;
  if (path) {
    history.pushState(null, "", path);
    dispatchEvent(new PopStateEvent("popstate"));
  }
  while (!document.querySelector(content)) {
    if (performance.now() - start > 30_000) throw new Error(`${location.pathname} did not open`);
    await new Promise(requestAnimationFrame);
  }
  await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
  return performance.now() - start;
}

/** In the page: the time between frames. @param {number} seconds */
async function frames(seconds) {
  const gaps = [];
  for (let last = await new Promise(requestAnimationFrame), end = last + seconds * 1000; last < end;) {
    const now = await new Promise(requestAnimationFrame);
    gaps.push(now - last);
    last = now;
  }
  return gaps;
}

const [oldest] = (await api("/v1/events?limit=1")).events;
if (!oldest) throw new Error("The server has no events: send some first");
const settled = (/** @type {string} */ filled) => `main :is(${filled}, [class*=empty])`;
const rows = settled("table[aria-label=Events] td");
const pages = {
  "/": ".react-flow__node",
  "/events": rows,
  [`/events?event=${encodeURIComponent(oldest.event ?? "")}`]: rows,
  [`/events?reference=${encodeURIComponent(oldest.referenceValue ?? "none")}`]: rows,
  [`/events?to=${new Date(Date.parse(oldest.time) + 1000).toISOString()}`]: rows,
  "/events?unresolved=true": rows,
  "/events?outcome=late": rows,
  [`/events/${oldest.eventId}`]: "[aria-label=Trail]",
  "/deliveries": settled("table[aria-label=Agents]"),
  "/reconciliation": "main dl",
  "/audit": settled("table"),
};

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execSync("command -v chromium").toString().trim(),
});
try {
  const page = await browser.newPage({ baseURL: url, viewport: { width: 1440, height: 900 } });
  await page.goto(`/#token=${token}`);
  await page.getByRole("navigation", { name: "Sections" }).waitFor();
  console.log(
    `${(await stored()).toLocaleString("en")} events are stored. Milliseconds to open, in ${flags.runs} runs:`,
  );
  /** @type {Record<string, object>} */
  const table = {};
  for (const [path, content] of Object.entries(pages)) {
    const clicks = [];
    const loads = [];
    for (let run = 0; run < Number(flags.runs); run++) {
      await page.goto(path, { waitUntil: "commit" });
      loads.push(await page.evaluate(opened, { content }));
      // From a page that has read nothing, so that no answer is remembered.
      await page.goto("/nowhere");
      await page.getByRole("heading", { name: "Not found" }).waitFor();
      clicks.push(await page.evaluate(opened, { path, content: `body:not(:has(main .lucide-compass)) ${content}` }));
    }
    table[path] = {
      "click, median": percentile(clicks, 0.5),
      "click, worst": percentile(clicks, 1),
      "reload, median": percentile(loads, 0.5),
    };
  }
  console.table(table);

  await page.goto("/events?live=true");
  await page.getByRole("button", { name: "Pause" }).waitFor();
  const [ending, before, start] = [new AbortController(), await stored(), Date.now()];
  const measured = page.evaluate(frames, Number(flags.seconds)).finally(() => ending.abort());
  const [gaps] = await Promise.all([measured, flags.send && load(ending.signal)]);
  const rate = Math.round((((await stored()) - before) * 1000) / (Date.now() - start));
  const session = await page.context().newCDPSession(page);
  await session.send("HeapProfiler.collectGarbage");
  const { usedSize } = await session.send("Runtime.getHeapUsage");
  console.log(`The tail, at ${rate} events/s, says: ${await page.getByText("new event").textContent()}`);
  console.table({
    frames: gaps.length,
    "median ms": percentile(gaps, 0.5),
    "99th percentile ms": percentile(gaps, 0.99),
    "worst ms": percentile(gaps, 1),
    "over 50 ms": gaps.filter((gap) => gap > 51).length,
    "skipped ahead": await page.getByText("fell behind").count(),
    "heap MiB": Math.round(usedSize / 2 ** 20),
  });
} finally {
  await browser.close();
}
