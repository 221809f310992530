"""Takes a message's prose out of its markup. Words are dropped, but never changed or moved."""

import html
import re

from hitherto.text.clean import one_line

_ASIDE = re.compile(
    r"```.*?(?:```|\Z)|<!--.*?(?:-->|\Z)"
    r"|<(think|thinking|details|style|script|table|pre|status|stats)\b.*?(?:</\1>|\Z)"
    r"|\(\([^()]*\)\)|!\[[^\[\]\n]*\]\([^()\s]*\)|\[image\]|\[tool call [^\n]*"
    r"|[(\[]\W{0,3}(?:OOC|out of (?:character|story))\b(?:[^()\[\]]|[(\[][^()\[\]]*[)\]])*+[)\]]*"
    r"|\bOOC\W{0,2}:[^\n]*",
    re.DOTALL | re.IGNORECASE,
)
_SIGNS_OF_AN_ASIDE = ("`", "<", "(", "[", "OOC", "Ooc", "ooc")
_LINK = re.compile(r"\[([^\[\]\n]*)\]\([^()\s]*\)")
_BLOCK_TAG = re.compile(r"</?(?:br|p|div|li|h\d|hr|blockquote)\b[^<>]*>", re.IGNORECASE)
_INLINE_TAG = re.compile(r"</?(?:[abiqsu]|em|strong|span|font|img|small|center|[ou]l|code)\b[^<>]*>")
_BOLD = re.compile(r"\*{2,}|~~|(?<!\w)__(?=\w+ )|(?<=[\w.!?])__(?![\w(])")
_UNDERSCORED = re.compile(r"(?<!\w)_([^_\n]+)_(?!\w)")
_LIST_MARK = re.compile(r"(?:[-*+•>]\s+|>|\d{1,2}[.)]\s+)+")
_NOT_PROSE = re.compile(
    r"#{1,6} |\||\[[^\]]*[:|][^\]]*\]$|[^|]*+\|[^|]*+\||[^:|]{1,20}+:[^|]*+\|"  # headings, tables, status bars
    r"|\W{0,4}\w[\w ]{0,18}[:：]\W{0,3}(?:[^\s.!?。！？\"”]{1,12} ?){0,4}$"  # Mood: wary
)
_EMPHASIS = re.compile(r"\*(?<=[\w,] \*)(\w*[^\Ws])\*(?=[.,!?;]| \w)")
# Any asterisk but the ones in x*3 and 2 * b.
_ASTERISK = re.compile(r"\*(?!(?<=\w\*)\d|(?<=\d \*) \w)")
_ASTERISK_AFTER_WORD = re.compile(r"\*(?:(?<=[^\W\d]\*)|(?<=[^\W\d] \*))(?!\d)")
_SPEECH = re.compile(r"[\"”“»«](?<=[.,!?…—。！？-].)")


def paragraphs(text: str) -> list[list[str]]:
    """Each paragraph as its stretches of prose. No quote may run from one stretch into the next."""
    if any(sign in text for sign in _SIGNS_OF_AN_ASIDE):
        text = _LINK.sub(r"\1", _ASIDE.sub(" ", text))
        text = _INLINE_TAG.sub("", _BLOCK_TAG.sub("\n", text))
    if "&" in text:
        text = html.unescape(text)
    if "**" in text or "_" in text or "~" in text:
        text = _UNDERSCORED.sub(r"*\1*", _BOLD.sub("", text))
    lines = map(one_line, text.splitlines())
    unlisted = (line[mark.end() :] if (mark := _LIST_MARK.match(line)) else line for line in lines)
    return [_stretches(line) for line in unlisted if line and not _NOT_PROSE.match(line)]


def _stretches(line: str) -> list[str]:
    if "*" not in line:
        return [line]
    line = _EMPHASIS.sub(r"\1", line)
    if not (_SPEECH.search(line) or "」" in line):
        return _ASTERISK.split(line)
    # Quotation marks tell speech from action, so the paragraph reads as one without its asterisks.
    return [_ASTERISK.sub("", stretch) for stretch in _ASTERISK_AFTER_WORD.split(line)]
