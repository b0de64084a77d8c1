import ROUTES from "../../../switchboard/core/routes.json";

export type Direction = "to_server" | "to_client" | "both" | "local";

/** A final `*` stands for any rest. Given a pattern as `name`, says whether it is covered whole. */
export function matches(pattern: string, name: string): boolean {
  return pattern.endsWith("*") ? name.startsWith(pattern.slice(0, -1)) : name === pattern;
}

const TABLE = Object.entries(ROUTES) as [string, Direction][];

export function directionOf(name: string): Direction {
  return TABLE.find(([pattern]) => matches(pattern, name))?.[1] ?? "local";
}
