/// <reference path="../../authoring/switchboard.d.ts" />

const QUIET = "color: var(--muted); font-size: 0.75rem";
const RECENT_MESSAGES = 50;
// A tab can stay open for weeks, and the page stops an extension that draws without end.
const MOST_LABELS = 2000;
// Opening a chat shows many messages at once, and one request for its total serves them all.
const SETTLE_MS = 50;

/** Roughly, tokenisers fit four ASCII characters in a token, and two or three bytes of other text. */
function estimateTokens(text) {
  const ascii = text.replace(/\P{ASCII}/gu, "").length;
  return Math.ceil(ascii / 4 + (new TextEncoder().encode(text).length - ascii) / 2.5);
}

/** What the next request sends again. A count by the provider beats an estimate. */
function tokensIn(messages) {
  let tokens = 0;
  for (const { content, parts, usage } of messages.toReversed()) {
    // An answer with tool calls counts the history once for each of its rounds.
    const isOneRound = parts.every(({ type }) => type !== "tool_call");
    if (usage?.input_tokens && isOneRound)
      return tokens + usage.input_tokens + estimateTokens(content);
    tokens += estimateTokens(content + parts.map(({ result }) => result ?? "").join(""));
  }
  return tokens;
}

function priceOf(model, input, output = 0) {
  const pricing = model?.capabilities.pricing;
  return pricing ? (input * pricing.input + output * pricing.output) / 1e6 : null;
}

function dollars(amount) {
  if (amount > 0 && amount < 0.0001) return "under $0.0001";
  return `$${amount.toFixed(amount > 0 && amount < 1 ? 4 : 2)}`;
}

function describeDraft(model, tokens) {
  const price = priceOf(model, tokens);
  const count = `About ${tokens.toLocaleString("en")} ${tokens === 1 ? "token" : "tokens"}`;
  return `${count} · ${price === null ? "cost unknown" : `${dollars(price)} to send`}`;
}

function describeChat({ cost, priced, unpriced }) {
  if (!priced) return unpriced ? "This chat: cost unknown" : "";
  return `This chat: ${dollars(cost)}${unpriced ? ` + ${unpriced} unknown` : ""}`;
}

function element(tag, style, text = "") {
  const node = document.createElement(tag);
  node.setAttribute("style", style);
  node.textContent = text;
  return node;
}

async function estimateCost(ctx, { text, input_tokens, output_tokens = 0, model: wanted }) {
  if (text === undefined && input_tokens === undefined)
    throw new Error("Give text or input_tokens.");
  const models = wanted ? await ctx.chat.models() : [];
  const model = wanted
    ? (models.find(({ id }) => id === wanted) ??
      models.find(({ id, name }) => name === wanted || id.endsWith(`/${wanted}`)))
    : ctx.model;
  if (!model) throw new Error(wanted ? `There is no model ${wanted}.` : "No model is selected.");
  const input = input_tokens ?? estimateTokens(text);
  const price = priceOf(model, input, output_tokens);
  return {
    model: model.id,
    input_tokens: input,
    output_tokens,
    cost_usd: price === null ? "unknown" : Number(price.toPrecision(6)),
  };
}

Extensions.register({
  id: "cost-tracker",
  conversation: null,
  draft: "",
  /** Ids of the answers that have a label, the one shown last at the end. */
  labelled: new Set(),
  /** Tokens in the open chat: a promise, made when typing first needs it. */
  history: null,

  init(ctx) {
    this.ctx = ctx;
    this.estimate = element("span", "overflow: hidden; text-overflow: ellipsis");
    this.estimate.setAttribute("title", "Your message and the chat so far, without the answer");
    this.total = element("span", "margin-left: auto");
    const line = element(
      "div",
      `${QUIET}; display: flex; gap: 0.75rem; height: 1.375rem; padding: 0 0.75rem; white-space: nowrap`,
    );
    line.append(this.estimate, this.total);
    ctx.ui.inject("input-area", line);

    ctx.tools.handle("estimate_cost", (args) => estimateCost(ctx, args));
    ctx.events.on("model.selected", () => void this.showEstimate());
    ctx.events.on("chat.message.shown", (message) => this.showMessage(message));
    ctx.events.on("chat.draft.changed", ({ content }) => {
      this.draft = content;
      this.showEstimate();
    });
    ctx.events.on("chat.opened", ({ conversation_id }) => {
      this.conversation = conversation_id;
      this.total.textContent = "";
      this.recount();
    });
  },

  showMessage({ id, role, status, usage }) {
    if (role !== "assistant" || status === "streaming" || status === "awaiting_approval") return;
    const cost = usage?.cost ?? null;
    const text = cost === null ? "cost unknown" : dollars(cost);
    this.ctx.ui.inject("message", element("span", QUIET, text), id);
    this.labelled.delete(id);
    this.labelled.add(id);
    if (this.labelled.size > MOST_LABELS) {
      const [oldest] = this.labelled;
      this.labelled.delete(oldest);
      this.ctx.ui.inject("message", null, oldest);
    }
    this.recount();
  },

  recount() {
    this.history = null;
    clearTimeout(this.timer);
    const timer = setTimeout(async () => {
      this.showEstimate();
      if (!this.conversation) return;
      const usage = await this.ctx.chat.usage(this.conversation).catch(() => null);
      if (timer === this.timer) this.total.textContent = usage ? describeChat(usage) : "";
    }, SETTLE_MS);
    this.timer = timer;
  },

  async showEstimate() {
    if (this.draft.trim()) this.history ??= this.readHistory();
    const earlier = await this.history;
    const draft = this.draft.trim();
    this.estimate.textContent =
      draft && describeDraft(this.ctx.model, earlier + estimateTokens(draft));
  },

  async readHistory() {
    if (!this.conversation) return 0;
    const recent = this.ctx.chat.read({ conversation: this.conversation, limit: RECENT_MESSAGES });
    return recent.then(tokensIn, () => 0);
  },
});
