// The licences of the npm packages that went into a bundle.

import * as fs from "node:fs";
import { join } from "node:path";

/** `inputs` are esbuild's, relative to `root`. */
export function licencesOf(root, inputs) {
  const folders = inputs.flatMap((path) => path.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []);
  const notices = [...new Set(folders)].sort().map((relative) => {
    const folder = join(root, relative);
    const { name, version } = JSON.parse(fs.readFileSync(join(folder, "package.json"), "utf8"));
    const licence = fs.readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
    if (!licence) throw new Error(`${name} is bundled but has no licence file.`);
    return `${name} ${version}\n\n${fs.readFileSync(join(folder, licence), "utf8").trim()}\n`;
  });
  return notices.join(`\n${"=".repeat(78)}\n\n`);
}
