// Builds static/src into static/dist. `--clean` also removes every file of earlier builds.

import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { brotliCompress, gzip } from "node:zlib";
import { build } from "esbuild";
import { compileCatalogs } from "./catalogs.js";
import { licencesOf } from "./licences.js";

const ROOT = dirname(dirname(fileURLToPath(import.meta.url)));
const DIST = join(ROOT, "static", "dist");
// A running server still names the files of the build that it started with.
const KEEP_SUPERSEDED_MS = process.argv.includes("--clean") ? 0 : 24 * 3600 * 1000;
const COMPRESSIBLE = /\.(js|css|svg|txt)$/;

const files = new Map();
const manifest = {};
const inputs = [];

async function bundle(entryPoints, options = {}) {
  const { outputFiles, metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints,
    outdir: DIST,
    entryNames: "[name]-[hash]",
    assetNames: "[name]-[hash]",
    loader: { ".svg": "copy" },
    target: ["chrome123", "firefox121", "safari17.5"],
    format: "esm",
    bundle: true,
    minify: true,
    legalComments: "none",
    metafile: true,
    write: false,
    ...options,
  });
  inputs.push(...Object.keys(metafile.inputs));
  return outputFiles;
}

function add(name, contents) {
  files.set(name, contents);
  manifest[name.replace(/-\w{8}(\.\w+)$/, "$1")] = name;
}

function addText(stem, extension, text) {
  const hash = createHash("sha256").update(text).digest("hex").slice(0, 8).toUpperCase();
  add(`${stem}-${hash}.${extension}`, text);
}

function writeAtomically(name, contents) {
  const draft = join(DIST, `.${process.pid}.tmp`);
  fs.writeFileSync(draft, contents);
  fs.renameSync(draft, join(DIST, name));
}

/** A hashed name fixes its contents, so a file that is already there is left alone. */
async function writeWithVariants(name, contents) {
  const variants = { [name]: async (same) => same };
  if (COMPRESSIBLE.test(name)) {
    variants[`${name}.br`] = promisify(brotliCompress);
    variants[`${name}.gz`] = (plain) => promisify(gzip)(plain, { level: 9 });
  }
  for (const [variant, encode] of Object.entries(variants)) {
    if (!fs.existsSync(join(DIST, variant))) writeAtomically(variant, await encode(contents));
  }
}

function removeSuperseded(previous) {
  for (const name of fs.readdirSync(DIST)) {
    const original = name.replace(/\.(br|gz)$/, "");
    if (files.has(original) || name === "manifest.json" || name.startsWith(".")) continue;
    const path = join(DIST, name);
    if (previous.includes(original)) fs.utimesSync(path, new Date(), new Date());
    const age = Math.max(0, Date.now() - fs.statSync(path).mtimeMs);
    if (age >= KEEP_SUPERSEDED_MS) fs.rmSync(path);
  }
}

// What the page loads on demand is built first, since the page needs its names.
const onDemand = [
  ...(await bundle({
    highlight: "static/src/markdown/lazy/highlight.ts",
    apps: "static/src/apps/bridge.ts",
    typeset: "static/src/sharing/typeset.ts",
  })),
  ...(await bundle(
    {
      worker: "static/src/extensions/worker/main.ts",
      "worker-dom": "static/src/extensions/worker/dom.ts",
    },
    { format: "iife" },
  )),
];
for (const { path, contents } of onDemand) add(basename(path), contents);

const lazyAssets = Object.entries(manifest).filter(([name]) => /\.(js|css)$/.test(name));
const page = await bundle(
  [
    "static/src/app.tsx",
    "static/src/sharing/shared.tsx",
    "static/src/styles/app.css",
    "static/src/icon.svg",
  ],
  {
    define: {
      LAZY_ASSETS: JSON.stringify(Object.fromEntries(lazyAssets)),
    },
  },
);
for (const { path, contents } of page) add(basename(path), contents);
addText("licences", "txt", licencesOf(ROOT, inputs));
for (const [language, script] of compileCatalogs(ROOT)) addText(language, "js", script);

fs.mkdirSync(DIST, { recursive: true });
await Promise.all([...files].map(([name, contents]) => writeWithVariants(name, contents)));
const manifestPath = join(DIST, "manifest.json");
const previous = fs.existsSync(manifestPath) ? fs.readFileSync(manifestPath, "utf8") : "{}";
writeAtomically("manifest.json", `${JSON.stringify(manifest, null, 2)}\n`);
removeSuperseded(Object.values(JSON.parse(previous)));
console.log(`Built ${files.size} files into static/dist`);
