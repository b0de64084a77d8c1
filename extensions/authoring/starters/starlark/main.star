def count_words(ctx, args):
    return {"words": len(args["text"].split())}

def on_chat_message_send(ctx, event):
    """Return None, a dict of changed fields, or ctx.reject(reason)."""
    if event["role"] != "user":
        return None
    return {"content": re.sub(r"\bIIRC\b", "if I remember correctly", event["content"])}
