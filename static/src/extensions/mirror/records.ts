/** How the Worker's nodes are described to the page, and the user's actions to the Worker. */

import type { Embed } from "../protocol";

/** A value that the script gave to a form control. */
export interface Written {
  value?: string;
  checked?: boolean;
  /** Differs for each write, so that writing the same value again also counts. */
  serial: number;
  /** The user's last edit that the script had heard of. */
  after: number;
}

export type NodeRecord =
  { id: number; text: string } | { id: number; embed: Embed; style: string } | ElementRecord;

export interface ElementRecord {
  id: number;
  tag: string;
  attributes: [string, string][];
  children: number[];
  written?: Written;
}

export interface Happening {
  node: number;
  type: string;
  bubbles: boolean;
  fields: Record<string, unknown>;
  /** The state of the form control that it happened to. */
  control?: { value: string; checked: boolean; edit: number };
}
