import { call, Problem, parseJson, type Schemas, urlOf } from "@/api";
import { expire } from "@/api/session";
import type { Filter } from "./Filters";
import type { Event } from "./Rows";

/** What a tail keeps, in events and in characters. */
const kept = { events: 5000, characters: 16 << 20 };
/** How many stored events it begins with. */
const pastEvents = 50;
/** A browser that has been further behind than this for as long skips to the present. */
const maxDelay = 10_000;
const reconnectPause = 1000;
const rateWindow = 3000;

/** An event's JSON, which is parsed only if its row comes into sight. */
interface Line {
  text: string;
  event?: Event;
}

export function eventOf(line: Line) {
  line.event ??= parseJson(line.text) as Event;
  return line.event;
}

export interface Snapshot {
  state: "connecting" | "live" | "reconnecting";
  /** The server has refused the filter, and the tail has ended. */
  error?: Error;
  /** Oldest first. */
  lines: readonly Line[];
  received: number;
  /** Some have made room for newer ones. */
  dropped: boolean;
  /** How often it has skipped to the present. */
  skips: number;
  /** Events a second. */
  rate: number;
}

/** Follows the server's tail in bounded memory, and does next to nothing for an event that is never shown. */
export class Tail {
  private status: Omit<Snapshot, "lines" | "rate"> = { state: "connecting", received: 0, dropped: false, skips: 0 };
  private lines: Line[] = [];
  /** The last id that was read, and the last whose message has come whole. */
  private id?: string;
  private cursor?: string;
  private seeded = false;
  private samples: { time: number; received: number }[] = [];

  constructor(
    private readonly filter: Filter,
    private readonly signal: AbortSignal,
  ) {
    void this.run();
  }

  snapshot(): Snapshot {
    const now = { time: performance.now(), received: this.status.received };
    this.samples = [...this.samples.filter(({ time }) => time > now.time - rateWindow), now];
    const [first = now] = this.samples;
    const rate = Math.round(((now.received - first.received) * 1000) / Math.max(1000, now.time - first.time));
    return { ...this.status, lines: this.lines, rate };
  }

  private async run() {
    while (!this.signal.aborted) {
      try {
        await this.follow();
      } catch (error) {
        if (error instanceof Problem && error.status >= 400 && error.status < 500) {
          if (error.status === 401) expire();
          this.status.error = error;
          return;
        }
      }
      this.status.state = "reconnecting";
      await new Promise((resolve) => setTimeout(resolve, reconnectPause));
    }
  }

  private async follow() {
    this.id = this.cursor;
    const response = await fetch(urlOf("tailEvents", { query: { ...this.filter, after: this.cursor } }), {
      signal: this.signal,
    });
    if (!response.ok || !response.body)
      throw new Problem(response.status, (await response.json()) as Schemas["Problem"]);
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    // The server's clock, to a second: the browser's may be anywhere.
    const skew = Date.parse(response.headers.get("Date") ?? "") - performance.now();
    let [rest, abreast] = ["", performance.now()];
    try {
      for (let read = await reader.read(); !read.done; read = await reader.read()) {
        const texts = (rest + read.value).split("\n");
        rest = texts.pop() ?? "";
        const newest = this.take(texts);
        if (!this.seeded && this.cursor) await this.seed(this.cursor);
        this.status.state = "live";
        // A strategy may note an event long after its arrival, which says nothing of the browser.
        const now = performance.now();
        const behind = newest && !this.filter.outcome && now + skew - Date.parse(eventOf(newest).arrival) > maxDelay;
        if (!behind) abreast = now;
        if (now - abreast > maxDelay) {
          this.cursor = undefined;
          this.status.skips++;
          return;
        }
      }
    } finally {
      await reader.cancel();
    }
  }

  /** Takes whole lines of server-sent events, and returns the newest event among them. */
  private take(texts: string[]) {
    const fresh: Line[] = [];
    for (const text of texts) {
      if (text.startsWith("id: ")) {
        this.id = text.slice(4);
        continue;
      }
      if (text.startsWith("data: ")) fresh.push({ text: text.slice(6) });
      this.cursor = this.id;
    }
    if (fresh.length === 0) return undefined;
    const lines = this.lines.concat(fresh);
    let [start, characters] = [lines.length, 0];
    while (start > 0 && lines.length - start < kept.events && characters < kept.characters) {
      characters += lines[--start]?.text.length ?? 0;
    }
    this.lines = lines.slice(start);
    this.status.received += fresh.length;
    this.status.dropped ||= start > 0;
    return fresh.at(-1);
  }

  /** Begins again with the stored events up to a cursor, so that a quiet tail is not blank. */
  private async seed(cursor: string) {
    const query = {
      ...this.filter,
      order: "desc",
      limit: Math.min(kept.events, pastEvents + this.lines.length),
      // Going backwards, a search leaves out the cursor's own positions, of which there is one for each partition.
      after: cursor.replace(/\d+/g, (position) => String(BigInt(position) + 1n)),
    } as const;
    const { events } = await call("searchEvents", { query }, { signal: this.signal });
    this.lines = events.reverse().map((event) => ({ text: "", event }));
    this.seeded = true;
  }
}
