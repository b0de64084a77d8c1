from chat.admin import budgets, models, providers  # noqa: F401
