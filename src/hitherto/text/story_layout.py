"""Trackers and menus of choices, known by the shape of their lines."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from hitherto.text.story_sheet import GONE, KEPT, CutKind, Sheet


class _Line(NamedTuple):
    start: int
    end: int
    text: str
    after_gap: bool


def _lines(text: str) -> list[_Line]:
    lines, start, gap = [], 0, True
    for line in text.split("\n"):
        if shown := line.replace(GONE, "").strip():
            lines.append(_Line(start, start + len(line), shown, gap))
        start, gap = start + len(line) + 1, not line.strip()
    return lines


def _cut(sheet: Sheet, lines: list[_Line], kind: CutKind) -> None:
    if lines:
        sheet.cut(lines[0].start, lines[-1].end, kind)


# The shapes of a line.


_PICTURE = r"\u2190-\u21ff\u2300-\u23ff\u2500-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff"
_FIELD = re.compile(
    r"(?P<lead>[\W_]{0,12}+)(?P<key>[^\W_][\w'’/&()-]*+(?: [\w'’/&()-]++){0,3})[*_\]】]{0,3} ?"
    r"(?::(?!//|(?<=\d:)\d|[()DP]\B|[DP]$)|：| = )[*_ ]*+(?P<value>.*)"
)
_SENTENCE_END = re.compile(r"[.!?…。！？।؟\"”“»」][\W_]{0,6}$")
_SPEECH = re.compile(r"[\"“„«「*—]")
_GAUGE = re.compile(r"[\u2580-\u25ff★☆♥♡⬛⬜🟥-🟫]{3}|\[[#=|]{2,}[ .-]*\]")
_SCORE = re.compile(r"\d ?(?:%|/ ?\d|→|->)|(?<!\w)[+−]\d")
_BAR = re.compile(r"[|｜│┃]| [·•▸►◆◇✦] ")
_PICTURED = re.compile(rf"[\W_]{{0,6}}?[{_PICTURE}]")
_PICTURES = re.compile(rf"[{_PICTURE}]\ufe0f? ?\w")
_BRACKETED = re.compile(r"[^\w\[【]{0,6}+[\[【](.*)[\]】][\W_]{0,4}")
_BRACKETS = re.compile(r"[\[【]([^\[\]【】\n]{3,400}+)[\]】](?!\()")
_STATUS = re.compile(r"(?i:status|stats|HP) ?:")
_RULE = re.compile(r"[-*_=~ \u2500-\u259f—]{3,}")
_TITLE = re.compile(
    r"#{1,6} .*|\W{0,4}(?:\*\*|__)[^*_]+(?:\*\*|__)\W{0,3}|[\[【=\u2500-\u257f-]\W*[\w ]+\W*[\]】=\u2500-\u257f-]"
)
_CHAPTER = re.compile(r"[#*]+ ?\w+ [\dIVX]+\b(?![/%])")
_LONGEST_LINE = 600


def _is_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text[-8:]))


def _words(text: str) -> int:
    """Roughly, where a script has no spaces."""
    return max(
        len(text.split()), sum(character >= "\u3040" and character.isalpha() for character in text) // 2
    )


def _is_title(text: str) -> bool:
    if len(text) > 60 or _is_sentence(text):
        return False
    is_label = text.endswith((":", "：")) and _words(text) <= 2
    return bool(is_label or text.isupper() or _TITLE.fullmatch(text) or _PICTURED.match(text))


def _is_bar(text: str, *, in_character: bool) -> bool:
    """A line that is a tracker by itself."""
    if len(text) > _LONGEST_LINE or KEPT in text or _RULE.fullmatch(text):
        return False
    if not _BAR.search(text) and _is_sentence(text) and not _BRACKETED.fullmatch(text):
        return False
    cells = [cell.strip() for cell in _BAR.split(text) if re.search(r"\w", cell)]
    fields = sum(bool(_FIELD.match(cell) or _PICTURED.match(cell) or _SCORE.search(cell)) for cell in cells)
    if bracketed := _BRACKETED.fullmatch(text):
        inside = bracketed[1]
        if len(cells) > 1 and (fields or in_character):
            return True
        if in_character and not _SPEECH.match(inside) and (not _is_sentence(inside) or _SCORE.search(inside)):
            field = _FIELD.match(inside)
            is_listing = ":" in inside and inside.count(",") > 3
            is_field = field and _words(field["key"]) <= 2 and not _SPEECH.match(field["value"])
            if (
                is_field
                or is_listing
                or (fields and not field)
                or _PICTURED.match(text)
                or _SCORE.search(inside)
            ):
                return True
    if not in_character or text.startswith(('"', "“", "„", "«", "「")):
        return False
    if len(cells) > 1 and (fields > 1 or (not _is_sentence(text) and (fields or "|" in text))):
        return True
    if text.startswith(("-# ", "║", "│", "┃")):
        return not _is_sentence(text)
    if _is_sentence(text):
        return False
    if _GAUGE.search(text) and cells and (_FIELD.match(text) or _SCORE.search(text) or _words(text) <= 4):
        return True
    is_row = _PICTURED.match(text) and len(_PICTURES.findall(text)) > 2 and re.search(r"\d", text)
    is_marked = _PICTURED.match(text) or text.startswith(("(", "**", "> *"))
    return bool(is_row or (is_marked and _SCORE.search(text) and _words(text) <= (12 if ":" in text else 4)))


def is_panel(text: str) -> bool:
    """Whether what a box or a fence holds is a display, and not something to be read in the story."""
    lines = [line.text[:_LONGEST_LINE] for line in _lines(text) if re.search(r"\w", line.text)]
    fields = [_FIELD.match(line) for line in lines]
    if _is_dialogue([field for field in fields if field]):
        return False
    prose = signs = 0
    for line, field in zip(lines, fields, strict=True):
        is_shown = field or _PICTURED.match(line) or _is_bar(line, in_character=True)
        if _is_sentence(line) and not (is_shown and not (field and _SPEECH.match(field["value"]))):
            prose += len(line)
        elif is_shown or _SCORE.search(line) or _GAUGE.search(line) or (line.isupper() and len(lines) > 1):
            signs += 1
        elif line.startswith(("{", '"', "- ")):
            signs += ":" in line
    is_notice = all(line.isupper() for line in lines) and not any(fields)
    return bool(signs or sum(map(bool, fields)) > 1) and not is_notice and prose * 3 < sum(map(len, lines))


def is_display(text: str, code: re.Match[str]) -> bool:
    """Whether a line of code is a tracker or a character's labelled thoughts."""
    field = _FIELD.match(code[0])
    is_labelled = field and not _SPEECH.match(field["value"])
    return bool(is_labelled or is_panel(code[0])) and not is_introduced(text, code.start())


def _is_dialogue(fields: list[re.Match[str]]) -> bool:
    """Speakers take turns, while a tracker has more labels than any talk has speakers."""
    keys = {field["key"] for field in fields}
    said = sum(_words(field["value"]) > 2 and not _SCORE.search(field["value"]) for field in fields)
    return len(keys) < len(fields) and len(keys) <= 3 and said * 2 > len(fields)


def is_introduced(text: str, start: int) -> bool:
    """Whether a sentence leads up to what starts here, as in "The label reads:"."""
    line = text[max(start - 200, 0) : start].replace(GONE, "").rstrip().rpartition("\n")[2]
    return line.rstrip("*_ ").endswith((":", "：")) and not _is_title(line)


# Trackers.


def cut_trackers(sheet: Sheet) -> None:
    if "[" in sheet.text or "【" in sheet.text:
        for found in _BRACKETS.finditer(sheet.text):
            cells = _BAR.split(found[1])
            is_row = len(cells) > 1 and all(map(_FIELD.match, cells))
            if _STATUS.match(found[1]) or is_row or (sheet.in_character and _ends_a_line_as_a_field(found)):
                sheet.cut(*found.span(), "tracker")
    text = sheet.text
    lines = _lines(text)
    shown = [_is_bar(line.text, in_character=sheet.in_character) for line in lines]
    if sheet.in_character:
        for run, is_tracker in _runs_of_fields(text, lines, shown):
            shown[run.start : run.stop] = [is_tracker] * len(run)
    for is_tracker, group in groupby(range(len(lines)), shown.__getitem__):
        if is_tracker:
            indexes = list(group)
            first = indexes[0]
            while first and not shown[first - 1] and _is_frame(lines[first - 1].text):
                first -= 1
            _cut(sheet, lines[first : indexes[-1] + 1], "tracker")
    last = _lines(sheet.text)[-1:] if sheet.cuts else []
    if last and _RULE.fullmatch(last[0].text) and max(sheet.cuts).start >= last[0].end:
        _cut(sheet, last, "markup")  # It set off what has gone, and ends no scene.


def _ends_a_line_as_a_field(found: re.Match[str]) -> bool:
    """Like "[Inventory: rope]" after a finished sentence, or after a preset's macro."""
    before, after = found.string[max(found.start() - 9, 0) : found.start()], found.string[found.end() :][:1]
    is_set_off = _is_sentence(before.rstrip()) or before.rstrip().endswith("}}")
    return is_set_off and after in "\n" and _is_bar(found[0], in_character=True)


def _is_frame(text: str) -> bool:
    return bool(_RULE.fullmatch(text)) or (_is_title(text) and not _CHAPTER.match(text))


def _runs_of_fields(text: str, lines: list[_Line], bars: list[bool]) -> Iterator[tuple[range, bool]]:
    """Lines such as "Mood: wary" that stand together, and whether they are a tracker."""
    fields = [_FIELD.match(line.text) if len(line.text) < _LONGEST_LINE else None for line in lines]
    belongs: list[bool] = []
    for line, field, bar in zip(lines, fields, bars, strict=True):
        is_field = field and (field["value"] or _is_title(line.text)) and not _is_narration(field)
        is_field = is_field and not _CHAPTER.match(line.text)
        is_row = line.text.startswith(("|", "│", "║", "└", "╚", "╰"))
        goes_on = belongs and belongs[-1] and not line.after_gap and line.text.startswith(("- ", "* ", "• "))
        belongs.append(bool(bar or is_field or is_row or goes_on))
    for is_run, group in groupby(range(len(lines)), belongs.__getitem__):
        indexes = list(group)
        run = range(indexes[0], indexes[-1] + 1)
        if not is_run:
            continue
        own = [field for index in run if (field := fields[index])]
        if is_introduced(text, lines[run.start].start) or _is_dialogue(own):
            yield run, False
        elif any(bars[index] for index in run):
            yield run, True
        elif len(run) < len(lines) and not any(
            _OPTION.match(field.string) for field in own if field["key"][-2:-1] in " "
        ):
            terse = [field for field in own if not _is_sentence(field["value"])]
            marked = [field for field in own if field["lead"].strip("- ")]
            at_an_edge = run.start == 0 or run.stop == len(lines)
            if len(own) > 1:
                is_framed = run.start > 0 and _is_frame(lines[run.start - 1].text)
                yield (
                    run,
                    len(terse) * 2 >= len(own) or (at_an_edge and is_framed and len(marked) == len(own)),
                )
            elif terse and at_an_edge:
                yield run, bool(marked or _SCORE.search(own[0]["value"]) or _words(own[0].string) <= 3)


def _is_narration(field: re.Match[str]) -> bool:
    """Speech under a name, or a sentence that happens to have a colon."""
    if _SPEECH.match(field["value"]) or re.search(r"[\"“„«「]", field["lead"]):
        return True
    return _is_sentence(field["value"]) and (
        field["lead"] == "*" or (not field["lead"] and _words(field["key"]) > 1)
    )


# Menus.


_OPTION = re.compile(
    rf"(?:> ?)?(?P<bullet>[-*+•] +|\[(?=[^\]]{{4,}}\]$)|[{_PICTURE}»›]\ufe0f? *)?(?:\*\*|__)?"
    r"(?P<label>(?:[^\W\d]{4,9} )?[\[(【]?(?:\d\d?|[A-Ha-h])(?:[.:](?=[ *])|[)\]】、．）：]| [–—-](?= ))"
    r"|\d\ufe0f?\u20e3|[①-⑨])?(?(label)|(?(bullet)|(?!)))[*_ ]*+(?P<words>.+)"
)
_CHOOSING = re.compile(
    r"(?i)cho[io][cos]|op[tcz]i|opç|\baction|\bnext|you (?:c[ao]|m[ai]|do|wi)"
    r"|w[aä]hl|möglich|elige|выб|вариант|选|選|선택"
)
_QUOTING = re.compile(r"(?i)\b(?:read|say|said|writ|wrote|list|rules|steht)")
_NUMBER_IN_A_ROW = re.compile(r" [(\[]?[1-9A-H][.)\]] ")
_THING = re.compile(r"(?:An?|The|Some|One|Two|Three|Your|His|Her|Eine?n?|De[rn]|Die|Das|Un[ae]?|L[ae]s?|El) ")
_MOST_OPTIONS = 10


def cut_menu(sheet: Sheet) -> tuple[str, ...]:
    """Cut the list of things to do next, and return them."""
    if not sheet.in_character:
        return ()
    lines = _lines(sheet.text)
    return (
        _cut_list(sheet, lines)
        or _cut_asked(sheet, lines)
        or _cut_row(sheet, lines[-1:])
        or _hidden_options(sheet)
    )


def _cut_asked(sheet: Sheet, lines: list[_Line]) -> tuple[str, ...]:
    """Where more follows a list, it takes a plain question to the player to make it a menu."""
    options = [_OPTION.match(line.text) for line in lines]
    for is_list, group in groupby(range(len(lines)), lambda index: bool(options[index])):
        run = list(group)
        lead = lines[run[0] - 1].text.rstrip("*_ ") if run[0] else ""
        question = re.split(r"[.!。]\W* ", lead[-200:])[-1]
        is_asked = (
            question.endswith(("?", "？")) or (sheet.fiction and _is_title(lead))
        ) and _CHOOSING.search(question)
        # In any language, a question set as a heading over labelled options.
        is_heading = sheet.fiction and question == lead and lead.startswith(("**", "#")) and _is_prompt(lead)
        is_heading = is_heading and all((option := options[at]) and option["label"] for at in run)
        if is_list and (is_asked or is_heading) and 2 <= len(run) <= _MOST_OPTIONS:
            _cut(sheet, lines[run[0] - (question == lead) : run[-1] + 1], "menu")
            return tuple(_wording(option["words"]) for index in run if (option := options[index]))
    return ()


def _cut_row(sheet: Sheet, last: list[_Line]) -> tuple[str, ...]:
    """A question with its options in the same line."""
    for line in last:
        lead, *options = _NUMBER_IN_A_ROW.split(line.text)
        if len(options) > 1 and _is_prompt(lead):
            _cut(sheet, last, "menu")
            return tuple(map(_wording, options))
    return ()


def _hidden_options(sheet: Sheet) -> tuple[str, ...]:
    """Those of a menu that went with the tags around it."""
    for start, end, kind in sorted(sheet.cuts, reverse=True):
        if kind == "hidden" and _CHOOSING.search(sheet.message[start : min(end, start + 40)]):
            rows = re.split(r"\n|<[^<>]*>", sheet.message[start:end])
            options = (_OPTION.match(row.strip()) for row in rows)
            return tuple(_wording(option["words"]) for option in options if option and option["label"])
    return ()


def _wording(option: str) -> str:
    return option.replace("**", "").replace(KEPT, "").strip("*_[], ")


def _cut_list(sheet: Sheet, lines: list[_Line]) -> tuple[str, ...]:
    stop = len(lines)
    while stop > len(lines) - 2 and stop and _is_closing(lines[stop - 1].text):
        stop -= 1
    first = stop
    options: list[re.Match[str]] = []
    while first and (option := _OPTION.match(lines[first - 1].text)):
        if options and bool(option["label"]) != bool(options[0]["label"]):
            break
        if (
            len(options) > 1
            and _is_title(option.string)
            and not _is_title(options[0].string)
            and not option["label"]
        ):
            break
        options.insert(0, option)
        first -= 1
        if len(options) > _MOST_OPTIONS:
            return ()
    lead = lines[first - 1].text if first else ""
    asked_after = any(_is_prompt(line.text) for line in lines[stop:])
    if len(options) < 2 or not first or not _is_menu(sheet, lead, options, asked_after):
        return ()
    if _is_prompt(lead) or _is_title(lead):
        first -= 1
    while first and _is_frame(lines[first - 1].text):
        first -= 1
    _cut(sheet, lines[first:], "menu")
    return tuple(_wording(option["words"]) for option in options)


def _is_closing(text: str) -> bool:
    if _OPTION.match(text):
        return False
    return (
        bool(_RULE.fullmatch(text))
        or _is_prompt(text)
        or (_words(text) <= 16 and text.lstrip("*_")[:1] in "([")
    )


def _is_prompt(text: str) -> bool:
    """A short line that turns to the player."""
    bare = text.strip("*_#> ")
    if len(bare) > 100 or _SPEECH.match(bare):
        return False
    if bare.endswith(("?", "？", "؟")):
        return not re.search(r"[.!。]", bare)
    return (
        _words(bare) <= 8
        and bool(_CHOOSING.search(bare))
        and (not bare.endswith(".") or "cho" in bare.lower())
    )


def _is_menu(sheet: Sheet, lead: str, options: list[re.Match[str]], asked_after: bool) -> bool:
    bare = lead.rstrip("*_ ")
    if bare.endswith(("?", "？", "؟")) or (_is_prompt(lead) and (sheet.fiction or _words(lead) <= 4)):
        return not _QUOTING.search(lead[-40:]) or not bare.endswith(":")
    words = [option["words"] for option in options]
    are_deeds = not any(each[0].islower() or each[0].isdigit() for each in words)
    are_deeds &= sum(_words(each) > 1 and not _THING.match(each) for each in words) * 2 > len(words)
    is_marked = all(option["label"] or option["bullet"].strip() not in "-*+•[" for option in options)
    if _is_title(lead) or (bare.endswith((":", "：")) and _words(lead) <= 4):
        is_offer = is_marked or (sheet.fiction and _is_title(lead))
        are_deeds |= sheet.fiction and is_marked and lead.isupper() and bool(_PICTURED.match(lead))
        return are_deeds and is_offer and not _QUOTING.search(lead) and (sheet.fiction or len(options) <= 5)
    if bare.endswith((":", "：")):
        return sheet.fiction and (
            (asked_after and are_deeds and is_marked)
            or bool(re.search(r"(?i)\b(?:you (?:c|m)\w+|choices|options)\W*$", bare))
        )
    return are_deeds and (is_marked or asked_after)
