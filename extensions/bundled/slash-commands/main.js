/// <reference path="../../authoring/switchboard.d.ts" />

const TEMPLATE_KEY = "template:";
const TEMPLATE_NAME = /^[a-z0-9][a-z0-9_-]{0,39}$/;
const BLANK = "{input}";
const MAX_SUGGESTIONS = 50;

function modelsLike(models, typed) {
  const words = typed.toLowerCase().split(/\s+/);
  return models.filter(({ id, name }) =>
    words.every((word) => `${id} ${name}`.toLowerCase().includes(word)),
  );
}

/** The only model that fits. "gpt-4o" means that one, though gpt-4o-mini has it in its name too. */
function chooseModel(models, typed) {
  const wanted = typed.toLowerCase();
  const candidates = [
    models.filter(({ id }) => id === typed),
    models.filter(
      ({ id, name }) =>
        name.toLowerCase() === wanted || `/${id}`.toLowerCase().endsWith(`/${wanted}`),
    ),
    modelsLike(models, typed),
  ].find((found) => found.length > 0);
  if (!candidates) throw new Error(`No model matches “${typed}”.`);
  if (candidates.length > 1)
    throw new Error(`${candidates.length} models match “${typed}”. Choose one from the list.`);
  return candidates[0];
}

function chatCommands(ctx) {
  return [
    {
      name: "model",
      hint: "<model>",
      description: "Switch to another model",
      async complete(typed) {
        const found = modelsLike(await ctx.chat.models(), typed).slice(0, MAX_SUGGESTIONS);
        return found.map(({ id, name }) => ({ value: id, label: name }));
      },
      async run(typed) {
        if (!typed) return ctx.model ? `The model is ${ctx.model.id}.` : "No model is selected.";
        const { id } = chooseModel(await ctx.chat.models(), typed);
        await ctx.chat.selectModel(id);
        return `Switched to ${id}.`;
      },
    },
    {
      name: "system",
      hint: "<prompt>",
      description: "Set this chat's system prompt; “off” removes it",
      async run(prompt) {
        if (!prompt) {
          const current = (await ctx.chat.current())?.system_prompt;
          return current ? `The system prompt is: ${current}` : "Type a prompt after /system.";
        }
        const isOff = prompt.toLowerCase() === "off";
        await ctx.chat.setSystemPrompt(isOff ? "" : prompt);
        return isOff ? "The system prompt is removed." : "The system prompt is set.";
      },
    },
    {
      name: "new",
      description: "Start a new chat",
      async run(text) {
        await ctx.chat.open(null);
        if (text) await ctx.chat.setDraft(text);
      },
    },
    {
      name: "fork",
      description: "Go on in a copy of this chat",
      run: () => ctx.chat.fork(),
    },
    {
      name: "settings",
      description: "Open your settings",
      run: () => ctx.chat.openSettings(),
    },
    {
      name: "help",
      description: "List every command",
      async run() {
        const commands = await ctx.commands.list();
        const line = ({ name, hint, description }) =>
          [`/${name} ${hint}`.trim(), description].filter(Boolean).join(" — ");
        return commands.map(line).join("\n");
      },
    },
  ];
}

/** The user's own commands. Each has a key of its own, so two tabs never overwrite each other's. */
class Templates {
  #registered = new Map();

  constructor(ctx) {
    this.ctx = ctx;
  }

  names() {
    const keys = this.ctx.storage.user.keys().filter((key) => key.startsWith(TEMPLATE_KEY));
    return keys.map((key) => key.slice(TEMPLATE_KEY.length)).sort();
  }

  text(name) {
    return this.ctx.storage.user.get(TEMPLATE_KEY + name);
  }

  /** Makes the registered commands match what is stored. */
  register() {
    for (const [name, { text, undo }] of this.#registered) {
      if (text !== this.text(name) && this.#registered.delete(name)) undo();
    }
    for (const name of this.names().filter((name) => !this.#registered.has(name))) {
      const text = this.text(name);
      const description = text.replace(/\s+/g, " ").replace(/(.{60}).+/u, "$1…");
      const run = (input) => this.use(text, input.trim());
      const undo = this.ctx.commands.register({ name, hint: "[text]", description, run });
      this.#registered.set(name, { text, undo });
    }
  }

  async use(text, input) {
    if (!input) return this.ctx.chat.setDraft(text.replaceAll(BLANK, ""));
    await this.ctx.chat.send(
      text.includes(BLANK) ? text.split(BLANK).join(input) : `${text}\n\n${input}`,
    );
  }

  async save(argument) {
    const [, typedName = "", text] = argument.match(/^\/?(\S+)\s*(.*)$/s) ?? [];
    const name = typedName.toLowerCase();
    const existing = this.text(name);
    if (!text && existing) return this.ctx.chat.setDraft(`/template ${name} ${existing}`);
    if (!text)
      throw new Error(
        `Give a name and a text, as in: /template french Put this in French: ${BLANK}`,
      );
    if (!TEMPLATE_NAME.test(name))
      throw new Error("A template's name is up to 40 of a-z, 0-9, - and _.");
    const isTaken = (await this.ctx.commands.list()).some((command) => command.name === name);
    if (isTaken && !existing)
      throw new Error(`/${name} is already a command. Choose another name.`);
    await this.ctx.storage.user.set(TEMPLATE_KEY + name, text);
    this.register();
    return `${existing ? "Changed" : "Saved"} /${name}.`;
  }

  async forget(argument) {
    const name = argument.replace(/^\//, "").toLowerCase();
    if (!this.text(name))
      throw new Error(name ? `You have no template /${name}.` : "Name the template to delete.");
    await this.ctx.storage.user.remove(TEMPLATE_KEY + name);
    this.register();
    return `Deleted /${name}.`;
  }

  commands() {
    return [
      {
        name: "template",
        hint: "<name> <text>",
        description: `Save a command of your own; ${BLANK} stands for what follows it`,
        run: (argument) => this.save(argument),
      },
      {
        name: "forget",
        hint: "<name>",
        description: "Delete one of your templates",
        complete: (typed) => this.names().filter((name) => name.startsWith(typed.toLowerCase())),
        run: (argument) => this.forget(argument),
      },
    ];
  }
}

Extensions.register({
  id: "slash-commands",
  init(ctx) {
    const templates = new Templates(ctx);
    for (const command of [...chatCommands(ctx), ...templates.commands()]) {
      // A template may be older than a command of the same name.
      if (templates.text(command.name)) continue;
      ctx.commands.register({ ...command, run: (argument) => command.run(argument.trim()) });
    }
    templates.register();
    // Another tab may have changed them.
    ctx.events.on("chat.draft.changed", ({ content }) => {
      if (content.startsWith("/")) templates.register();
    });
  },
});
