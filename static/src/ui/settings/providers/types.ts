export interface Option {
  name: string;
  label: string;
  help: string;
  is_flag: boolean;
}

export type Options = Record<string, string | boolean>;

export interface Preset {
  id: string;
  label: string;
  kind: string;
  base_url: string;
  needs_key: boolean;
  hint: string;
  options?: Option[];
  asks_for_user?: boolean;
  local_key_source?: string;
  signs_in?: boolean;
  reports_usage?: boolean;
}

export interface Key {
  id: number;
  label: string;
  position: number;
  is_pinned: boolean;
  model_patterns: string;
  state: {
    setback: "rate_limited" | "out_of_credit" | "refused";
    until: string;
    is_certain: boolean;
  } | null;
}

export interface Provider {
  id: string;
  name: string;
  kind: string;
  base_url: string;
  models: string[];
  listed: string[];
  keys: Key[];
  allowed_models: string;
  options: Options;
}

export interface ProviderProps {
  provider: Provider;
  onChange(): Promise<unknown>;
}
