MARK = "[REDACTED]"

# A key that is cut short has no last line, so its body is matched rather than its end.
PRIVATE_KEY = (
    r"()-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----" +
    r"(?:(?:\s|\\[rn])*+(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*|[A-Za-z0-9+/=]{16,}))*+" +
    r"(?:(?:[\sA-Za-z0-9+/=]|\\[rn]){0,60}-----END [A-Z ]{0,30}-----)?"
)

# Not within a word, but the n of an escaped line break, as in JSON, is no word.
START = r"((?<![\w-])|(?<=\\[nrt]))"
NAMES = r"(?:PASSWORD|PASSWD|SECRET|SECRET_KEY|ACCESS_KEY|API_?KEY|TOKEN)"
NAME_CLUES = ["passw", "secret", "_key", "apikey", "token"]
# Not a placeholder such as ${NAME} or <name>.
VALUE = r"[^\s\"'\\$<{\[][^\s\"'\\]{7,}"

# A pattern is tried only on a text that holds one of its clues, which is far quicker to find out.
# Its first group says what the secret is, and stays.
FORMATS = [
    (["private key"], PRIVATE_KEY),
    (["sk-"], START + r"sk-(?=[\w-]{0,200}[0-9A-Z])[\w-]{20,}"),  # OpenAI, Anthropic and others
    (["k_live_", "k_test_"], START + r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}"),  # Stripe
    (["akia", "asia"], START + r"(?:AKIA|ASIA)[A-Z0-9]{16}\b"),  # AWS
    (["_"], START + r"(?:(?:gh[pousr]|hf|npm|gsk)_[A-Za-z0-9]{30,}|github_pat_\w{22,})"),
    (["glpat-"], START + r"glpat-[\w-]{20,}"),  # GitLab
    (["xox"], START + r"xox[abeprs]-[A-Za-z0-9-]{10,}"),  # Slack
    (["aiza"], START + r"AIza[\w-]{35}"),  # Google
    (["eyj"], START + r"eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}"),  # JSON Web Tokens
    (["://"], r"(://[^\s:/@]{0,100}:)[^\s/@]{1,200}(?=@)"),
    (["authorization"], r"(?i)(authorization[\"']?: *[\"']?(?:bearer|basic|token) +)[\w.~+/=-]{8,}"),
    # A quoted value, as in code or JSON.
    (NAME_CLUES, r"(?i)(" + NAMES + r"\\?[\"']? {0,5}[:=] {0,5}\\?[\"'])" + VALUE + r"(?=\\?[\"'])"),
    # A bare one, as in a .env file. Lower case would also match `token=request.token`.
    (NAME_CLUES, "(" + NAMES + "=)" + VALUE),
]

def redacted(text, more_patterns):
    lowered = text.lower()
    for clues, pattern in FORMATS:
        if any([clue in lowered for clue in clues]):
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
