import { Problem, request } from "./http";
import { stringifyJson } from "./json";
import type { operations } from "./schema";
import { expire, type OperationId, routeOf } from "./session";

type JsonOf<T> = T extends { content: infer C }
  ? [Extract<keyof C, `${string}${"/" | "+"}json`>] extends [never]
    ? string
    : C[Extract<keyof C, `${string}${"/" | "+"}json`>]
  : undefined;
type Responses<Id extends OperationId> = operations[Id]["responses"];
type Parameters<Id extends OperationId> = Omit<operations[Id]["parameters"], "cookie">;

/** What an operation answers when it succeeds. */
export type Answer<Id extends OperationId> = JsonOf<Responses<Id>[Extract<keyof Responses<Id>, 200 | 201 | 202 | 204>]>;

/** An operation's `path`, `query`, `header` and `body`. A body that is a string or a Blob is sent as it is. */
export type Input<Id extends OperationId> = Parameters<Id> & {
  body?: JsonOf<NonNullable<operations[Id]["requestBody"]>> | string | Blob;
};

/** The input, which may be left out if nothing in it is required, and what follows it. */
export type InputThen<Id extends OperationId, Options> =
  object extends Parameters<Id> ? [input?: Input<Id>, options?: Options] : [input: Input<Id>, options?: Options];

interface AnyInput {
  path?: Record<string, unknown>;
  query?: Record<string, unknown>;
  header?: Record<string, string>;
  body?: unknown;
}

function url(id: OperationId, { path, query = {} }: AnyInput) {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (value === undefined || value === null || value === "") continue;
    for (const item of [value].flat()) search.append(name, String(item));
  }
  const filled = routeOf(id).path.replace(/\{(\w+)\}/g, (_, name: string) => encodeURIComponent(String(path?.[name])));
  return search.size > 0 ? `${filled}?${search}` : filled;
}

/** The URL of an operation, for a download or an EventSource. Empty parameters are left out. */
export function urlOf<Id extends OperationId>(id: Id, ...[input]: InputThen<Id, never>): string {
  return url(id, (input ?? {}) as AnyInput);
}

/** Calls an operation by its id in /openapi.json. It throws a Problem. */
export function call<Id extends OperationId>(id: Id, ...[input, options]: InputThen<Id, { signal?: AbortSignal }>) {
  return callUnchecked(id, input, options?.signal);
}

/** Is `call`, for the hooks that have checked the input's type themselves. */
export async function callUnchecked<Id extends OperationId>(id: Id, input: unknown, signal?: AbortSignal) {
  const given = (input ?? {}) as AnyInput;
  const { body, header } = given;
  const asItIs = body === undefined || typeof body === "string" || body instanceof Blob;
  try {
    return (await request(url(id, given), {
      method: routeOf(id).method,
      headers: asItIs ? header : { "Content-Type": "application/json", ...header },
      body: asItIs ? body : stringifyJson(body),
      signal,
    })) as Answer<Id>;
  } catch (error) {
    if (error instanceof Problem && error.status === 401) expire();
    throw error;
  }
}
