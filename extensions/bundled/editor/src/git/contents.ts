/** Files' bytes, each fetched once. */

import { packTar, unpackTar } from "modern-tar";
import { type Bytes, blobSha, readText, type Text } from "../bytes";
import { forEachGently, mapFew } from "../pace";
import { EXECUTABLE, type File, LINK, type Repository, SUBMODULE, type Tree } from "./provider";

// Past this many, the archive is quicker, and spares the service's rate limit.
const FEW = 20;
const MOST_ONE_BY_ONE = 2000;

/** Why it cannot be edited as text, if that is so. */
export function obstacleTo(file: File, text: Text | null): string | undefined {
  if (file.mode === SUBMODULE) return `a submodule, at ${file.sha.slice(0, 7)}`;
  if (file.mode === LINK) return `a link to ${text?.text}`;
  if (!text) return "binary, or not UTF-8";
  if (text.text.startsWith("version https://git-lfs.github.com/spec/")) return "kept in Git LFS";
}

export class Contents {
  #blobs = new Map<string, Bytes>();
  #archives = new Map<string, Promise<void>>();

  constructor(private repository: Repository) {}

  async blob(sha: string): Promise<Bytes> {
    const bytes = this.#blobs.get(sha) ?? (await this.repository.blob(sha));
    this.#blobs.set(sha, bytes);
    return bytes;
  }

  async bytes(file: File): Promise<Bytes> {
    return this.#atHand(file) ?? this.blob(file.sha);
  }

  /** Null for a binary file. A file that is not there is empty. */
  async text(file: File | null): Promise<Text | null> {
    return readText(file ? await this.bytes(file) : new Uint8Array());
  }

  /** Once it is committed, the provider has it too. */
  settled({ bytes, ...file }: File): File {
    if (bytes) this.#blobs.set(file.sha, bytes);
    return file;
  }

  /** Most of them are expected to be in `commit`. */
  async all(files: File[], commit: string | null): Promise<Bytes[]> {
    const lacking = () => files.filter((file) => !this.#atHand(file));
    const hasArchive = commit && this.repository.archive;
    if (hasArchive && lacking().length > FEW) await this.#fetchArchive(commit);
    const rest = lacking();
    if (rest.length > MOST_ONE_BY_ONE)
      throw new Error(
        `${rest.length} files are left out of the repository's archive, too many to fetch.`,
      );
    await mapFew(rest, (file) => this.bytes(file));
    return files.map((file) => this.#atHand(file) as Bytes);
  }

  /** As a gzipped tar. */
  async pack(tree: Tree, commit: string | null): Promise<Bytes> {
    const contents = await this.all([...tree.values()], commit);
    const entries = [...tree].map(([name, { mode }], index) => {
      const body = contents[index] as Bytes;
      if (mode === SUBMODULE) return { header: { name, size: 0, type: "directory" as const } };
      if (mode !== LINK)
        return {
          header: { name, size: body.length, mode: mode === EXECUTABLE ? 0o755 : 0o644 },
          body,
        };
      const linkname = new TextDecoder().decode(body);
      return { header: { name, size: 0, type: "symlink" as const, linkname } };
    });
    const gzipped = new Blob([await packTar(entries)])
      .stream()
      .pipeThrough(new CompressionStream("gzip"));
    return new Uint8Array(await new Response(gzipped).arrayBuffer());
  }

  #atHand(file: File): Bytes | undefined {
    if (file.mode === SUBMODULE) return new Uint8Array();
    return file.bytes ?? this.#blobs.get(file.sha);
  }

  #fetchArchive(commit: string): Promise<void> {
    const fetching = this.#archives.get(commit) ?? this.#unpack(commit);
    this.#archives.set(commit, fetching);
    fetching.catch(() => this.#archives.delete(commit));
    return fetching;
  }

  /** Kept by hash, so that a file which the archive has altered is never taken for the real one. */
  async #unpack(commit: string): Promise<void> {
    const body = (await this.repository.archive?.(commit))?.body;
    if (!body) return;
    const entries = await unpackTar(body.pipeThrough(new DecompressionStream("gzip")));
    await forEachGently(entries, ({ data }) => {
      if (data) this.#blobs.set(blobSha(data), data);
    });
  }
}
