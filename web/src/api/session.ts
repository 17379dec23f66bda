import { useSyncExternalStore } from "react";
import { Problem, request, type Schemas } from "./http";
import type { operations } from "./schema";

export type OperationId = keyof operations;
export type Token = Schemas["Token"];

interface Route {
  method: string;
  path: string;
  /** None means that it is public. */
  roles?: string[];
}

export type Session =
  { state: "unknown" } | { state: "out"; reason?: string } | { state: "in"; token: Token; routes: Map<string, Route> };

const sessionPath = "/v1/session";
let session: Session = { state: "unknown" };
const listeners = new Set<() => void>();

function become(next: Session) {
  session = next;
  for (const listener of listeners) listener();
}

export function onSessionChange(listener: () => void) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

export const useSession = () => useSyncExternalStore(onSessionChange, () => session);

/** Who is signed in. Pages are shown only while somebody is. */
export function useToken(): Token {
  const now = useSession();
  if (now.state !== "in") throw new Error("Nobody is signed in");
  return now.token;
}

/** Returns a test of whether the session's role may call an operation, by the server's own x-roles. */
export function useCan(): (id: OperationId) => boolean {
  const now = useSession();
  return (id) => {
    const route = now.state === "in" && now.routes.get(id);
    return route ? (route.roles?.includes(now.token.role) ?? true) : false;
  };
}

export function routeOf(id: OperationId): Route {
  const route = session.state === "in" && session.routes.get(id);
  if (!route) throw new Problem(404, { detail: `The server has no operation ${id}: reload the page` });
  return route;
}

async function readRoutes() {
  type Paths = Record<string, Record<string, { operationId: string; "x-roles"?: string[] }>>;
  const { paths } = (await request("/openapi.json")) as { paths: Paths };
  const routes = new Map<string, Route>();
  for (const [path, methods] of Object.entries(paths)) {
    for (const [method, operation] of Object.entries(methods)) {
      routes.set(operation.operationId, { method: method.toUpperCase(), path, roles: operation["x-roles"] });
    }
  }
  return routes;
}

const senderRefusal =
  "This token has the role sender, which can only send events: use one with the role viewer or above";

/** Exchanges a token's secret for a cookie. The secret is not kept. */
export async function signIn(secret: string) {
  if (/[^ -~]/.test(secret)) throw new Error("This is not a token: it has characters that no token has");
  const token = (await request(sessionPath, {
    method: "POST",
    headers: { Authorization: `Bearer ${secret}` },
  })) as Token;
  if (token.role === "sender") {
    await request(sessionPath, { method: "DELETE" });
    throw new Error(senderRefusal);
  }
  become({ state: "in", token, routes: await readRoutes() });
}

export async function signOut() {
  await request(sessionPath, { method: "DELETE" }).catch(unlessSignedOut);
  become({ state: "out" });
}

/** Shows the sign-in form, at the same URL, after the server has refused the cookie. */
export function expire() {
  if (session.state === "in")
    become({ state: "out", reason: "Your session has ended. Sign in to carry on from here." });
}

function unlessSignedOut(error: unknown) {
  if (!(error instanceof Problem && error.status === 401)) throw error;
}

async function resume() {
  try {
    const [token, routes] = await Promise.all([request(sessionPath), readRoutes()]);
    become({ state: "in", token: token as Token, routes });
  } catch (error) {
    unlessSignedOut(error);
    become({ state: "out" });
  }
}

function signInFromLink() {
  const secret = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token");
  if (secret === null) return undefined;
  history.replaceState(history.state, "", location.pathname + location.search);
  become({ state: "unknown" });
  return signIn(secret);
}

/** Signs in from `#token=…`, which leaves the URL at once, or else from the cookie. */
export function startSession() {
  const refused = (error: Error) => become({ state: "out", reason: error.message });
  (signInFromLink() ?? resume()).catch(refused);
  addEventListener("hashchange", () => signInFromLink()?.catch(refused));
}
