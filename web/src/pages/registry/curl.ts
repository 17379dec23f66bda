import { stringifyJson } from "../../api/json";

/** A word that a POSIX shell takes as it is. */
const quote = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;

/** The command that posts JSON, with the token that is in EDDY_TOKEN. */
export function curl(url: string, body: unknown) {
  return [
    `curl -sS ${quote(url)}`,
    '-H "Authorization: Bearer $EDDY_TOKEN"',
    "-H 'Content-Type: application/json'",
    `--data-raw ${quote(stringifyJson(body, 2))}`,
  ].join(" \\\n  ");
}
