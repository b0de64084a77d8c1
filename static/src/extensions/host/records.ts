/** `ctx.storage.records`. */

import { ApiError, api, isMissing } from "../../core/api";
import type { Data } from "../protocol";
import type { ExtensionHost } from "./host";

export function recordRequests(host: ExtensionHost) {
  const all = `/extensions/${host.extension.id}/records`;
  function pathOf(key: unknown): string {
    // Keys go into paths, where any other text could name another route.
    if (typeof key !== "string" || !/^\w[\w.:-]{0,199}$/.test(key)) {
      throw new Error(
        "A record's key is up to 200 letters, digits and, after the first, any of _ . : -",
      );
    }
    return `${all}/${key}`;
  }
  return {
    "record.list": async (prefix: string) =>
      (await api<Data>("GET", `${all}?${new URLSearchParams({ prefix })}`)).results,
    "record.get": (key: unknown) =>
      api("GET", pathOf(key)).catch((error) => {
        if (isMissing(error)) return null;
        throw error;
      }),
    "record.put": (key: unknown, value: Data, { revision, summary }: Data) =>
      api<Data>("PUT", pathOf(key), { value, revision, summary }).then(
        (written) => written.revision,
        (error) => {
          if (error instanceof ApiError && error.status === 409) return null;
          throw error;
        },
      ),
    "record.remove": (key: unknown) => api("DELETE", pathOf(key)),
  };
}
