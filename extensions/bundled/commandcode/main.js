/// <reference path="../../authoring/switchboard.d.ts" />

const WINDOWS = { five_hour: "Five hours", weekly: "Week" };

const figure = (number) => number?.toLocaleString(undefined, { maximumFractionDigits: 2 }) ?? "?";

async function resultsOf(ctx, path) {
  const response = await ctx.api.fetch(`/api/v1/${path}`);
  const body = await response.json();
  if (!response.ok) throw new Error(body.error.message);
  return body.results;
}

function describeWindow({ name, used, cap, is_exceeded, resets_at }) {
  const state = is_exceeded ? ", used up" : "";
  const end = resets_at ? `, until ${new Date(resets_at).toLocaleString()}` : "";
  return `${WINDOWS[name] ?? name}: ${figure(used)} of ${figure(cap)}${state}${end}`;
}

function describeAccount(provider, { label, usage, error }) {
  if (!usage) return `${provider.name} · ${label}\n${error.message}`;
  const monthly = usage.credits_a_month ? ` of ${usage.credits_a_month}` : "";
  return [
    [provider.name, label, usage.name, usage.plan].filter(Boolean).join(" · "),
    `Credits left: ${figure(usage.credits_left)}${monthly}, and ${figure(usage.extra_credits)} extra`,
    ...usage.windows.map(describeWindow),
    `Requests: ${figure(usage.requests)} · Tokens: ${figure(usage.input_tokens)} in, ` +
      `${figure(usage.output_tokens)} out · Cost: $${figure(usage.cost)}`,
  ].join("\n");
}

async function report(ctx) {
  const providers = await resultsOf(ctx, "provider-accounts");
  const reports = providers
    .filter(({ kind }) => kind === "commandcode")
    .map(async (provider) => {
      const accounts = await resultsOf(ctx, `provider-accounts/${provider.id}`);
      return accounts.map((account) => describeAccount(provider, account));
    });
  return (await Promise.all(reports)).flat().join("\n\n") || "There is no Command Code account.";
}

Extensions.register({
  id: "commandcode",

  init(ctx) {
    ctx.commands.register({
      name: "commandcode",
      description: "Show the usage of each Command Code account",
      run: () => report(ctx),
    });
  },
});
