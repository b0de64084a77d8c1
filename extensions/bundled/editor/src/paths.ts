export const nameOf = (path: string) => path.slice(path.lastIndexOf("/") + 1);

export const folderOf = (path: string) => path.slice(0, Math.max(0, path.lastIndexOf("/")));

/** As typed by a person or a model. */
export function cleanPath(typed: string): string {
  const parts = typed
    .trim()
    .split("/")
    .filter((part) => part && part !== ".");
  const isBad = (part: string) => part === ".." || /^\.git$|\p{Cc}/iu.test(part);
  if (parts.length === 0 || parts.some(isBad))
    throw new Error(`“${typed}” is not a path inside the project.`);
  return parts.join("/");
}

/** A file or folder, or a pattern with `*` and `**`. One without a slash is matched against names. */
export function matcherOf(typed = ""): (path: string) => boolean {
  const pattern = typed.trim().replace(/^\.?\/|^\.$|\/$/g, "");
  if (!pattern) return () => true;
  if (!pattern.includes("*")) return (path) => path === pattern || path.startsWith(`${pattern}/`);
  // Each one multiplies the time that a failing match can take.
  if ((pattern.match(/\*+/g)?.length ?? 0) > 4)
    throw new Error("A pattern may have four wildcards.");
  const source = pattern.replace(/\*\*+\/?|\*|[^\w/]/g, (token) => {
    if (token.startsWith("**")) return token.endsWith("/") ? "(?:.*/)?" : ".*";
    return token === "*" ? "[^/]*" : `\\${token}`;
  });
  const expression = new RegExp(`^${source}$`);
  return (path) => expression.test(pattern.includes("/") ? path : nameOf(path));
}
