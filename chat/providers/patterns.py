from fnmatch import fnmatchcase


def names_model(patterns: str, name: str) -> bool:
    """Whether an admin's list, with commas or spaces between its names and * for anything, has this one."""
    # A model's name may have brackets of its own.
    listed = patterns.lower().replace("[", "[[]").replace(",", " ").split()
    return any(fnmatchcase(name.lower(), pattern) for pattern in listed)
