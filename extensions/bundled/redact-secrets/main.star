MARK = "[REDACTED]"

# A key that is cut short has no last line, so its body is matched rather than its end.
PRIVATE_KEY = (
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----" +
    r"(?:(?:\s|\\[rn])*+(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*|[A-Za-z0-9+/=]{16,}))*+" +
    r"(?:(?:[\sA-Za-z0-9+/=]|\\[rn]){0,60}-----END [A-Z ]{0,30}-----)?"
)

# Not after a letter or a digit, unless that is the n of an escaped line break, as in JSON.
TOKENS = r"(?:(?<![\w-])|(?<=\\[nrt]))(?:" + "|".join([
    r"sk-(?=[\w-]{0,200}[0-9A-Z])[\w-]{20,}",  # OpenAI, Anthropic and others
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",  # Stripe
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",  # AWS
    r"gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{22,}",
    r"glpat-[\w-]{20,}",
    r"xox[abeprs]-[A-Za-z0-9-]{10,}",  # Slack
    r"AIza[\w-]{35}",  # Google
    r"(?:hf|npm|gsk)_[A-Za-z0-9]{30,}",
    r"eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}",  # JSON Web Tokens
]) + ")"

NAMES = r"(?:password|passwd|secret|secret_key|access_key|api_?key|token)"

# The first group says what the secret is, and stays. Each is tried only on a text that holds its clue.
LABELLED = [
    ("://", r"(://[^\s:/@]{0,100}:)[^\s/@]{1,200}(?=@)"),
    ("authorization", r"(?i)(authorization[\"']?: *[\"']?(?:bearer|basic|token) +)[\w.~+/=-]{8,}"),
    # A quoted value, as in code or JSON.
    ("", r"(?i)(" + NAMES + r"\\?[\"']? {0,5}[:=] {0,5}\\?[\"'])[^\s\"'\\$<{\[][^\s\"'\\]{7,}(?=\\?[\"'])"),
    # A bare one, as in a .env file. Lower case would also match `token=request.token`.
    ("=", r"((?:PASSWORD|PASSWD|SECRET|SECRET_KEY|ACCESS_KEY|API_?KEY|TOKEN)=)[^\s\"'\\$<{\[][^\s\"'\\]{7,}"),
]

def redacted(text, more_patterns):
    text = re.sub(TOKENS, MARK, re.sub(PRIVATE_KEY, MARK, text))
    lowered = text.lower()
    for clue, pattern in LABELLED:
        if clue in lowered:
            text = re.sub(pattern, r"\1" + MARK, text)
    for pattern in more_patterns.splitlines():
        if pattern.strip():
            text = re.sub(pattern.strip(), MARK, text)
    return text

def on_chat_message_send(ctx, event):
    content = redacted(event["content"], ctx.settings["patterns"])
    if content == event["content"]:
        return None
    if ctx.settings["action"] == "reject":
        return ctx.reject("It holds what looks like a key or a password. Take that out and send it again.")
    return {"content": content}
