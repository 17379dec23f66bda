import { execFileSync } from "node:child_process";
import { join } from "node:path";

export default function setup() {
  process.env.EDDY_BINARY ??= execFileSync(process.execPath, [join(import.meta.dirname, "binary.mjs")], {
    stdio: ["ignore", "pipe", "inherit"],
  })
    .toString()
    .trim()
    .split("\n")
    .at(-1);
}
