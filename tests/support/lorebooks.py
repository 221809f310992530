"""Small lorebooks and chats for the tests of activation."""


def entry(content, *keys, **fields):
    return {"key": list(keys), "content": content, **fields}


def book(*entries):
    return {"entries": {str(uid): {"uid": uid, **fields} for uid, fields in enumerate(entries)}}


def chat_with(library, *entries, said=(), **settings):
    """A chat between Ada and Mara, who take turns, with a book called World attached."""
    library.configure(**{f"lorebook_{name}": value for name, value in settings.items()})
    chat = library.create_chat(character="Mara", user="Ada")
    library.save_lorebook("World", book(*entries)).attach(chat)
    say(chat, *said)
    return chat


def say(chat, *texts):
    start = chat.message_count
    return [chat.append(("user", "assistant")[(start + n) % 2], text) for n, text in enumerate(texts)]


def active(chat, query=None, budget=2000):
    """The texts of the entries in a turn's context, sorted."""
    return sorted(block.text for block in chat.context(query, budget).blocks if block.kind == "lorebook")
