// Builds eddy with the console as its sources are now, and prints the program's path.
// Go's -overlay stands the new files in for the committed ones, which stay as they are.
import { execFileSync } from "node:child_process";
import { readdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative, resolve } from "node:path";
import { build } from "vite";

const web = resolve(import.meta.dirname, "..");
const committed = resolve(web, "../internal/console/dist");
const work = join(tmpdir(), "eddy-console-build", web.replace(/\W/g, "-"));
const fresh = join(work, "dist");

/** @param {string} folder */
const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)));

await build({ root: web, logLevel: "warn", build: { outDir: fresh } });
const replacements = [
  ...filesIn(committed).map((name) => [join(committed, name), ""]),
  ...filesIn(fresh).map((name) => [join(committed, name), join(fresh, name)]),
];
const [overlay, program] = [join(work, "overlay.json"), join(work, "eddy")];
writeFileSync(overlay, JSON.stringify({ Replace: Object.fromEntries(replacements) }));
execFileSync("go", ["build", "-overlay", overlay, "-ldflags=-s -w", "-o", program, "./cmd/eddy"], {
  cwd: resolve(web, ".."),
  stdio: "inherit",
});
console.log(program);
