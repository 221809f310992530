"""A recap's score: the share of the content words of each scene's summary that it has from that very scene."""

from statistics import fmean

from hitherto.text.words import content_words


def scene_words(said, scenes):
    """`said` pairs each piece of text with the index of a message that it rests on."""
    words = {(at, word) for at, text in said for word in content_words(text)}
    shares = []
    for scene in scenes:
        wanted = set(content_words(scene["summary"]))
        found = {word for at, word in words if scene["first"] <= at <= scene["last"]}
        shares.append(len(wanted & found) / len(wanted))
    return fmean(shares)


def lines_of(recap, messages):
    """As `scene_words` takes them. A chapter's line may rest on several scenes."""
    index = {message.id: at for at, message in enumerate(messages)}
    lines = (line for section in recap.sections for line in section.lines)
    return [(index[id_], line.text) for line in lines for id_ in line.message_ids]
