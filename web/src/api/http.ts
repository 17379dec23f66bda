import { parseJson } from "./json";
import type { components } from "./schema";

export type Schemas = components["schemas"];

/** A call that failed: an RFC 9457 problem or, with status 0, no answer at all. Its message is fit to show. */
export class Problem extends Error {
  constructor(
    readonly status: number,
    /** The whole problem, with any members of its own. */
    readonly body: Schemas["Problem"],
  ) {
    const causes = body.errors?.map((e) => (e.location ? `${e.location}: ${e.message}` : e.message)).join("; ");
    const text = [body.detail ?? body.title, causes].filter(Boolean).join(": ");
    super(text.charAt(0).toUpperCase() + text.slice(1));
  }
}

/** Makes a request and reads its answer: JSON without loss, anything else as text. It throws a Problem. */
export async function request(url: string, init?: RequestInit): Promise<unknown> {
  let response: Response;
  let text: string;
  try {
    response = await fetch(url, init);
    text = await response.text();
  } catch (error) {
    if (init?.signal?.aborted) throw error;
    throw new Problem(0, { detail: "The server does not answer: check that it is running and can be reached" });
  }
  const { status } = response;
  const type = response.headers.get("Content-Type") ?? "";
  if (type.startsWith("application/problem+json")) throw new Problem(status, parseJson(text) as Schemas["Problem"]);
  const isJson = /[/+]json\b/.test(type);
  // A 422 that is not a problem lists events that were stored as rejected.
  if (!response.ok && !(status === 422 && isJson)) {
    throw new Problem(status, { detail: `The server, or a proxy before it, answered ${status}` });
  }
  return isJson ? parseJson(text) : text || undefined;
}
