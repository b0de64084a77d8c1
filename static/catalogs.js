// Compiles the .po files, so that nobody needs GNU gettext: django.mo for the server, a script for the page.

import * as fs from "node:fs";
import { join } from "node:path";
import { mo, po } from "gettext-parser";

function scriptOf({ translations }) {
  const entries = Object.values(translations[""])
    .filter(({ msgid, msgstr }) => msgid && msgstr.every(Boolean))
    .map(({ msgid, msgid_plural, msgstr }) => [msgid, msgid_plural ? msgstr : msgstr[0]]);
  return `globalThis.translations=${JSON.stringify(Object.fromEntries(entries))};\n`;
}

/** Writes each .mo file beside its source, and returns the scripts by language code. */
export function compileCatalogs(root) {
  const locales = join(root, "switchboard", "locale");
  const scripts = new Map();
  for (const locale of fs.readdirSync(locales).filter((name) => !name.startsWith("."))) {
    const path = (name) => join(locales, locale, "LC_MESSAGES", name);
    const server = po.parse(fs.readFileSync(path("django.po")));
    const draft = path(`${process.pid}.mo`);
    fs.writeFileSync(draft, mo.compile(server));
    fs.renameSync(draft, path("django.mo"));
    const page = po.parse(fs.readFileSync(path("djangojs.po")));
    scripts.set(locale.toLowerCase().replace("_", "-"), scriptOf(page));
  }
  return scripts;
}
