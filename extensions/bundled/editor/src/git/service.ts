/** What GitHub's and Gitea's APIs have in common. The server adds the token to each request. */

import { type Bytes, fromBase64 } from "../bytes";
import { mapFew } from "../pace";
import type { Repository, Tree } from "./provider";

const LONGEST_BODY = 5_600_000;
const MOST_PAGES = 20;

export class Refused extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

export const wasRefused = (error: unknown, ...statuses: number[]) =>
  error instanceof Refused && statuses.includes(error.status);

export const escaped = (path: string) => path.split("/").map(encodeURIComponent).join("/");

export class Service {
  constructor(
    private ctx: Switchboard.Context,
    private connection: string,
    readonly label: string,
    private prefix = "",
  ) {}

  below(path: string): Service {
    return new Service(this.ctx, this.connection, this.label, this.prefix + path);
  }

  async fetch(path: string, method = "GET", fields?: object): Promise<Response> {
    const body = fields && JSON.stringify(fields);
    if (body && body.length > LONGEST_BODY)
      throw new Error("A commit can carry about 4 MB. Commit fewer files at a time.");
    const response = await this.ctx.net.fetch(this.connection, this.prefix + path, {
      method,
      body,
    });
    if (response.ok) return response;
    const { message = "", errors } = await response.json().catch(() => ({}));
    const detail = errors?.[0]?.message ?? "";
    const reason = `${message} ${detail}`.trim() || "no reason given";
    throw new Refused(`${this.label} answered ${response.status}: ${reason}`, response.status);
  }

  async json<T = Switchboard.Data>(path: string, method = "GET", fields?: object): Promise<T> {
    return (await this.fetch(path, method, fields)).json();
  }

  /** One field of each item of a paged list. */
  async list(path: string, field: string): Promise<string[]> {
    const found: string[] = [];
    for (let page = 1; page <= MOST_PAGES; page++) {
      const response = await this.fetch(`${path}&page=${page}`);
      const items: Record<string, string>[] = (await response.json()) ?? [];
      found.push(...items.map((item) => `${item[field]}`));
      if (!response.headers.get("link")?.includes('rel="next"')) break;
    }
    return found;
  }
}

export interface Listed {
  path: string;
  mode: string;
  type: string;
  sha: string;
  size?: number;
}

/** Puts what each folder holds in its place. */
export async function withFolders(
  top: Listed[],
  list: (sha: string) => Promise<Listed[]>,
): Promise<Listed[]> {
  const parts = await mapFew(top, async (entry) => {
    if (entry.type !== "tree") return [entry];
    return (await list(entry.sha)).map((each) => ({ ...each, path: `${entry.path}/${each.path}` }));
  });
  return parts.flat();
}

export function treeOf(entries: Listed[]): Tree {
  const files = entries.filter(({ type }) => type !== "tree");
  return new Map(files.map(({ path, sha, mode, size = 0 }) => [path, { sha, mode, size }]));
}

export function common(api: Service): Pick<Repository, "defaultBranch" | "blob" | "pullRequest"> {
  return {
    defaultBranch: async () => (await api.json("")).default_branch,
    async blob(sha): Promise<Bytes> {
      const { content, size } = await api.json(`/git/blobs/${sha}`);
      if (size > 0 && !content) throw new Error(`${api.label} does not send a file this large.`);
      return fromBase64(content ?? "");
    },
    pullRequest: async (request) => (await api.json("/pulls", "POST", request)).html_url,
  };
}
