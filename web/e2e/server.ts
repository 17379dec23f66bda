import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseJson, stringifyJson } from "../src/api/json";

export type Role = "sender" | "viewer" | "operator" | "author" | "admin";
export type Server = Awaited<ReturnType<typeof startServer>>;

/** Runs `eddy serve` on a free port, with a project's text and a data folder of its own. */
export async function startServer(project: string, flags: string[]) {
  const folder = await mkdtemp(join(tmpdir(), "eddy-console-"));
  await mkdir(join(folder, "project"));
  await writeFile(join(folder, "project", "project.yaml"), project);
  const admin = randomUUID();
  const child = spawn(
    process.env.EDDY_BINARY as string,
    ["serve", "project", "--data", "data", "--listen", "127.0.0.1:0", "--min-free", "1MB", ...flags],
    { cwd: folder, env: { ...process.env, EDDY_TOKEN: admin } },
  );
  const ended = once(child, "close");
  let output = "";
  const url = await new Promise<string>((resolve, reject) => {
    child.stderr.on("data", (text) => {
      output += text;
    });
    child.stdout.on("data", (text) => {
      output += text;
      const [, found] = /listening on (\S+)\n/.exec(output) ?? [];
      if (found) resolve(found);
    });
    ended.then(() => reject(new Error(`eddy serve ended:\n${output}`)), reject);
  });

  /** Calls the API as the admin. A body that is a string is sent as it is. A problem is thrown. */
  async function api<Answer = unknown>(method: string, path: string, body?: unknown) {
    const response = await fetch(url + path, {
      method,
      headers: { Authorization: `Bearer ${admin}` },
      body: body === undefined || typeof body === "string" ? body : stringifyJson(body),
    });
    const [text, type] = [await response.text(), response.headers.get("Content-Type") ?? ""];
    if (type.includes("problem")) throw new Error(`${method} ${path}: ${text}`);
    return (/[/+]json\b/.test(type) ? parseJson(text) : text) as Answer;
  }

  const secrets = new Map<string, string>([["admin", admin]]);
  return {
    url,
    api,
    /** The secret of the token with a name, which is made the first time. */
    async token(role: Role, name: string = role) {
      const secret = secrets.get(name) ?? (await api<{ secret: string }>("POST", "/v1/tokens", { name, role })).secret;
      secrets.set(name, secret);
      return secret;
    },
    async stop() {
      child.kill("SIGKILL");
      await ended;
      await rm(folder, { recursive: true, force: true });
    },
  };
}
