/** The user's imports. An upload goes on while Settings is closed, and the server does the rest. */

import { signal } from "@preact/signals";
import { ApiError, api, fetchAll } from "../core/api";
import { messageOf } from "../core/errors";

export interface Report {
  progress: number;
  sources: string[];
  added: number;
  extended: number;
  unchanged: number;
  empty: number;
  messages: number;
  files: number;
  missing_files: number;
  others: number;
  skipped: number;
  problems: { name: string; reason: string }[];
}

export interface Import {
  id: string;
  name: string;
  size: number;
  received: number;
  status: "uploading" | "waiting" | "running" | "done" | "failed";
  report: Report;
  error: string;
  created_at: string;
}

const PIECE_BYTES = 4 << 20;
const RETRY_SECONDS = [1, 2, 5, 10];

export const imports = signal<Import[]>([]);
/** The import whose file this tab is sending. */
export const sending = signal<string | null>(null);
export const uploadProblems = signal<string[]>([]);

let queue = Promise.resolve();

export const hasEnded = ({ status }: Import) => status === "done" || status === "failed";

export async function reloadImports(): Promise<void> {
  imports.value = await fetchAll<Import>("/imports");
}

export async function removeImport(id: string): Promise<void> {
  if (sending.value === id) sending.value = null;
  await api("DELETE", `/imports/${id}`);
  imports.value = imports.value.filter((each) => each.id !== id);
}

export function importFiles(files: File[]): void {
  uploadProblems.value = [];
  for (const file of files) {
    queue = queue
      .then(() => upload(file))
      .catch((error) => {
        uploadProblems.value = [...uploadProblems.value, `${file.name}: ${messageOf(error)}`];
      });
  }
}

function store(job: Import): Import {
  const others = imports.value.filter(({ id }) => id !== job.id);
  imports.value = [job, ...others].sort(
    (a, b) => Date.parse(b.created_at) - Date.parse(a.created_at),
  );
  return job;
}

async function upload(file: File): Promise<void> {
  const { name, size } = file;
  const begun = imports.value.find(
    (each) => each.status === "uploading" && each.name === name && each.size === size,
  );
  let job = store(begun ?? (await api<Import>("POST", "/imports", { name, size })));
  const warn = (event: Event) => event.preventDefault();
  addEventListener("beforeunload", warn);
  sending.value = job.id;
  try {
    while (job.status === "uploading") {
      job = await sendPiece(job, file);
      if (sending.value !== job.id) return;
      store(job);
    }
  } catch (error) {
    // Otherwise it was cancelled.
    if (sending.value === job.id) throw error;
  } finally {
    sending.value = null;
    removeEventListener("beforeunload", warn);
  }
}

async function sendPiece({ id, received }: Import, file: File): Promise<Import> {
  const piece = file.slice(received, received + PIECE_BYTES);
  const send = () => api<Import>("PUT", `/imports/${id}/content?offset=${received}`, piece);
  for (const seconds of RETRY_SECONDS) {
    try {
      return await send();
    } catch (error) {
      if (error instanceof ApiError && error.status > 0 && error.status < 500) throw error;
      await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
    }
  }
  return send();
}
