// Builds each bundled extension that has a `src` folder into its `vendor` folder, which git ignores.
// docs/architecture.md says what goes where.

import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { licencesOf } from "./licences.js";

const ROOT = dirname(dirname(fileURLToPath(import.meta.url)));
const BUNDLED = join(ROOT, "extensions", "bundled");

async function bundles(source) {
  const entryPoints = fs
    .readdirSync(source, { recursive: true })
    .filter((path) => /^(main|lazy\/[^/]+)\.(js|tsx?)$/.test(path))
    .map((path) => join(source, path));
  if (entryPoints.length === 0) return [];
  const { outputFiles, metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints,
    entryNames: "[name]",
    outdir: "vendor",
    target: ["chrome123", "firefox121", "safari17.5"],
    format: "iife",
    bundle: true,
    minify: true,
    legalComments: "none",
    metafile: true,
    write: false,
  });
  const files = outputFiles.map(({ path, contents }) => [basename(path), contents]);
  const licences = licencesOf(ROOT, Object.keys(metafile.inputs));
  return licences ? [...files, ["licences.txt", Buffer.from(licences)]] : files;
}

/** In `copies.json`, a `*` in the last part of a path stands for each file that matches. */
function copies(source) {
  const list = join(source, "copies.json");
  if (!fs.existsSync(list)) return [];
  return Object.entries(JSON.parse(fs.readFileSync(list, "utf8"))).flatMap(([name, from]) => {
    const path = join(ROOT, "node_modules", from);
    if (!from.includes("*")) return [[name, fs.readFileSync(path)]];
    const [start, end] = basename(from).split("*");
    return fs
      .readdirSync(dirname(path))
      .filter((file) => file.startsWith(start) && file.endsWith(end))
      .map((file) => [join(name, file), fs.readFileSync(join(dirname(path), file))]);
  });
}

/** A server may be seeding from the folder, so a file that is already right is left alone. */
function write(vendor, files) {
  const wanted = new Map(files.map(([name, contents]) => [join(vendor, name), contents]));
  for (const [path, contents] of wanted) {
    if (fs.existsSync(path) && fs.readFileSync(path).equals(contents)) continue;
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, contents);
  }
  for (const name of wanted.size > 0 ? fs.readdirSync(vendor, { recursive: true }) : []) {
    const path = join(vendor, name);
    if (!wanted.has(path) && fs.statSync(path).isFile()) fs.rmSync(path);
  }
}

for (const name of fs.readdirSync(BUNDLED)) {
  const source = join(BUNDLED, name, "src");
  if (!fs.existsSync(source)) continue;
  write(join(BUNDLED, name, "vendor"), [...(await bundles(source)), ...copies(source)]);
}
