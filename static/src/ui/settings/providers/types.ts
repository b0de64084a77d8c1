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
}

export interface ProviderProps {
  provider: Provider;
  onChange(): Promise<unknown>;
}
