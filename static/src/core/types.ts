/** The shapes of docs/reference/rest.md. */

export interface Page<T> {
  results: T[];
  next_cursor: string | null;
}

export interface User {
  id: string;
  username: string;
  role: "admin" | "user";
}

export interface Model {
  id: string;
  name: string;
  provider: string;
  stand_in: boolean;
  notes: string[];
  persona: { model: string; description: string } | null;
  capabilities: Switchboard.Model["capabilities"];
}

export interface ChatParameters {
  temperature?: number;
  top_p?: number;
  max_tokens?: number;
  effort?: string;
}

export type NewChatSettings = Partial<Pick<Conversation, "parameters" | "is_temporary">>;

export interface Folder {
  id: string;
  name: string;
  model: string;
  system_prompt: string;
}

export interface Conversation {
  id: string;
  title: string;
  system_prompt: string;
  tools_off: string[];
  parameters: ChatParameters;
  is_temporary: boolean;
  forked_from_id: string | null;
  folder_id: string | null;
  tags: string[];
  is_pinned: boolean;
  is_archived: boolean;
  is_unread: boolean;
  model: string | null;
  created_at: string;
  updated_at: string;
}

export interface TextPart {
  type: "text" | "reasoning";
  text: string;
  duration_ms?: number | null;
}

export type Decision = "once" | "chat" | "always" | "deny";

export interface ToolCallPart {
  type: "tool_call";
  id: string;
  name: string;
  tool: string | null;
  extension: string | null;
  location: string | null;
  arguments: unknown;
  status: "pending" | "approved" | "running" | "done";
  decision: Decision | null;
  result: string | null;
  is_error: boolean;
  duration_ms: number | null;
  always_asks: boolean;
  images: string[];
  sources: { title: string; url: string }[];
  app: { result: unknown } | null;
}

export interface FilePart {
  type: "file";
  id: string;
  name: string;
  media_type: string;
  size: number;
  width: number | null;
  height: number | null;
}

export type Part = TextPart | ToolCallPart | FilePart;

export interface Usage {
  input_tokens: number | null;
  output_tokens: number | null;
  cost: number | null;
}

export interface Message {
  id: string;
  conversation_id: string;
  parent_id: string | null;
  role: "user" | "assistant";
  status: "streaming" | "awaiting_approval" | "complete" | "stopped" | "failed" | "interrupted";
  content: string;
  parts: Part[];
  model: string | null;
  routing: {
    persona?: string;
    in_place_of?: string;
    messages_left_out?: number;
    results_left_out?: number;
  };
  usage: Usage | null;
  error: { code: string; message: string } | null;
  finish_reason: string | null;
  revision: number;
  instruction: string | null;
  comparison_id: string | null;
  edited_at: string | null;
  created_at: string;
}

export interface Accepted {
  conversation: Conversation;
  question: Message;
  answer: Message;
  beside: Message[];
  versions: string[][];
}

export interface MessagePage extends Page<Message> {
  newer_cursor: string | null;
  versions: string[][];
  compared: Message[];
}

export interface Switched {
  conversation: Conversation;
  message_id: string;
}

export interface Withdrawn {
  conversation_id: string;
  ids: string[];
}

export interface Delta {
  message_id: string;
  part: number;
  type: TextPart["type"];
  offset: number;
  text: string;
}

export interface PartChange {
  message_id: string;
  part: number;
  value: Part;
}

export interface Progress {
  message_id: string;
  callId: string;
  done: number;
  total: number | null;
  message: string | null;
}

export interface Refusal {
  code: string;
  message: string;
  event: string | null;
  id: string | null;
}

export interface ApprovalWords {
  question: string;
  warnings: Record<string, string>;
}

export interface Surface {
  id: string;
  label: string;
  icon: string;
  regions: string[];
  default: boolean;
  group: string;
  priority: number;
}

export interface Manifest {
  id: string;
  name: string;
  version: string;
  tier: string;
  permissions: string[];
  dependencies: Record<string, string>;
  hooks: Record<string, { priority: number; async: boolean }>;
  modes: string[];
  tools: { name: string; needs: string | null; approval: ApprovalWords }[];
  surfaces: Surface[];
}

export interface Extension {
  id: string;
  key: string;
  release: string;
  is_own: boolean;
  entry_url: string;
  manifest: Manifest;
  /** Those that it has now, optional ones included. */
  dependencies: string[];
  settings: Record<string, unknown>;
}

export interface ToolCallEvent {
  tool: string;
  args: unknown;
  callId: string;
  extension: string;
}
