def fits(condition, text):
    length = re.fullmatch(r"(?i)(longer|shorter) than (\d[\d,]*)(?: characters)?", condition)
    if not length:
        return re.search("(?i)" + condition, text) != None
    limit = int(length[2].replace(",", ""))
    return len(text) > limit if length[1].lower() == "longer" else len(text) < limit

def on_chat_message_send(ctx, event):
    if event["role"] != "user" or not event["may_route"]:
        return None
    only_from = [name.strip() for name in ctx.settings["only_from"].split(",") if name.strip()]
    if only_from and event["model"] not in only_from:
        return None
    for rule in ctx.settings["rules"].splitlines():
        if not rule.strip() or rule.strip().startswith("#"):
            continue
        condition, _, model = [side.strip() for side in rule.rpartition("=>")]
        if not (condition and model):
            fail("The rule “%s” is not of the form CONDITION => NAME/MODEL." % rule)
        if fits(condition, event["content"]):
            return {"model": model}
    return None
