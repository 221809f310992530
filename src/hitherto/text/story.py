"""Splits a message into story, asides and the rest. Writers, scene detection and the search all read the result."""

import re
from dataclasses import dataclass

from hitherto.text.story_layout import cut_menu, cut_trackers
from hitherto.text.story_markup import cut_markup, sort_code
from hitherto.text.story_sheet import Cut, Sheet, Voice

STORY_VERSION = 2
"""Raised when the rules change, and stored quotations and vectors are made again."""


@dataclass(frozen=True, slots=True)
class Parts:
    story: str
    asides: tuple[str, ...] = ()
    """What is said out of character, without its brackets."""
    choices: tuple[str, ...] = ()
    """The options of a menu, without their numbers."""
    cuts: tuple[Cut, ...] = ()
    """Where the message has something that is not story, in order."""


_SIGN = re.compile(r"[<\[(（{#`|｜&:：【◁~·•%/\u2500-\u25ff★♥❤]")
_LIST = re.compile(r"\n[ \t>*_(]*+(?:[^\w\s\"“„«「]|\w\w?[.)、．）\ufe0f]|\w+ \w ?[.)–—-]|[①-⑨]|(?<=\* )\w)")
_FICTION = re.compile(r"^\*[^\s*][^*\n]*[^\s*]\*(?!\*)|^[\"“„«»「—]\s?\w|[,.!?][\"”“»] [a-z*]", re.MULTILINE)
_UNBROKEN = 200


def split_message(text: str, voice: Voice = "character") -> Parts:
    """A message that is all story comes back as it is."""
    if _is_plain(text):
        return Parts(text)
    sheet = Sheet(text, voice, fiction=voice != "person" and bool(_FICTION.search(text)))
    sort_code(sheet)
    cut_markup(sheet)
    _cut_asides(sheet)
    cut_trackers(sheet)
    choices = cut_menu(sheet)
    if not sheet.cuts:
        return Parts(text)
    asides = tuple(aside for _, aside in sorted(sheet.asides) if aside)
    return Parts(sheet.story(), asides, choices, tuple(sorted(sheet.cuts)))


def _is_plain(text: str) -> bool:
    if _SIGN.search(text) or _LIST.search(text) or "? 1" in text or "? A) " in text:
        return False
    return not any(
        " " not in edge and len(edge) == _UNBROKEN for edge in (text[:_UNBROKEN], text[-_UNBROKEN:])
    )


# Who is speaking. In an assistant's replies, code, tables and lists are what was asked for.


_ASSISTANT = re.compile(
    r"(?:ai|bot|model|system|chatgpt|claude|gemini|copilot|grok|(?:.* )?assistant)?"
    r"|(?:\S+/)?(?:gpt|o\d|claude|gemini|gemma|llama|qwen|mi[sx]tral|deepseek|glm|kimi|phi)(?:[\d:-]|.*\d).*",
    re.IGNORECASE,
)


def voice_of(role: str, name: str) -> Voice:
    if role in ("user", "tool"):
        return "person"
    return "assistant" if _ASSISTANT.fullmatch(name) else "character"


# Asides.


_OOC = r"(?:o\.?o\.?c\b\.?|out[ -]of[ -](?:character|story)(?=\W{0,2}[:,–—-]))"
_MARK = rf"(?:{_OOC}(?: note\b)?|(?:a/n|hrp|(?:author'?s?|system|gm|dm) note|note to (?:the )?\w+|meta)(?=\W{{0,2}}:))"
_INSIDE = r"(?:[^()\[\]（）【】{}]|[(\[{][^()\[\]{}]*+[)\]}])*+"
_ASIDE = re.compile(
    rf"[(\[（【{{]{{1,3}}[^\w\n]{{0,3}}{_MARK}(?:(?P<marked>{_INSIDE})[)\]）】}}]+|(?P<unclosed>.*))"
    rf"|(?:(?<![\w(\[]){_OOC}[*_]{{0,2}} ?[:：]|^[*_/> ]{{0,4}}ooc\b[*_]{{0,2}}(?: ?[–—,>-]|(?<=/ooc)|(?<=/ ooc)))"
    r"[*_]{0,2}(?P<line>.*?)(?:\bB?IC:|$|(?<=[.!?] )(?=\*\w[^*\n]* [^*\n]*\*))"
    r"|^// ?(?P<slashed>\w.*+)"
    rf"|(?<![^\s\0*\".!?。])[(（]{{2}}(?P<double>{_INSIDE})[)）]{{2}}(?![^\s\0*\".,])",
    re.IGNORECASE | re.MULTILINE,
)
_CODE = re.compile(r"[=<>]\S|\+\+|\w\(|^\W*\w? ?[\d+*/<>=-][\d\W]*$")
_PROGRAM = re.compile(r"[{}=]|;$|\w\(", re.MULTILINE)

_OF_OOC = (r"ooc\b", r"o\.o", r"oo\.c", "out.of.[cs]")
_OF_NOTES = ("a/n", "hrp", r"note(?:.to|\W{0,2}:)", r"meta\W{0,2}:")
_HINTS = [re.compile(hint) for hint in (*_OF_OOC, *_OF_NOTES, r"\(\(", "（", "//")]
"""Every aside has one. Each starts with plain letters, so all are found in a fraction of the time of one pattern."""


def may_have_an_aside(text: str) -> bool:
    """The text may be within JSON."""
    folded = text.casefold()
    return any(hint.search(folded) for hint in _HINTS)


def _cut_asides(sheet: Sheet) -> None:
    for found in _ASIDE.finditer(sheet.text) if may_have_an_aside(sheet.text) else ():
        kind = found.lastgroup or ""
        if kind == "slashed" and (sheet.voice != "person" or _PROGRAM.search(sheet.message)):
            continue
        if kind != "double" or not _CODE.search(found[kind]):
            sheet.cut_aside(*found.span(), found.span(kind))


# A choice that is taken by its number.


_TAKEN = re.compile(
    r"\W{0,3}(?:(?:[^\W\d]+\W{1,2}){0,4}?(?:option|choice|number|pick|choose|take|with|do) )?#?(?P<label>[1-9a-h])"
    r"(?:\W*$|[.):,!]\s| [–—-] | (?:please|pls)\b)",
    re.IGNORECASE,
)


def with_choice(answer: str, choices: tuple[str, ...]) -> str:
    """An answer such as "2" or "B, but quietly", with the words of the option that it takes."""
    if choices and (taken := _TAKEN.match(answer)):
        label = taken["label"].lower()
        index = int(label) - 1 if label.isdigit() else ord(label) - ord("a")
        if index < len(choices):
            rest = answer[taken.end("label") :].lstrip(".):]*! ")
            return (
                f"I choose: {choices[index].rstrip('.')}{'' if rest.startswith(',') else '. '}{rest}".strip()
            )
    return answer
