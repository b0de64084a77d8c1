from chat.admin import budgets, models, providers, retention  # noqa: F401
