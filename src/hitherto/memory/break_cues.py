"""The wording with which a message opens or closes a scene."""

import re
from enum import IntEnum, auto

from hitherto.text.sentences import split_sentences


class Cue(IntEnum):
    DIVIDER = auto()  # opens with a rule or a heading
    TIME_SKIP = auto()  # "The next morning"
    TIME_OF_DAY = auto()  # "Rain at dusk"
    ARRIVAL = auto()  # "Back at the inn"
    GREETING = auto()
    FAREWELL = auto()  # ends with leaving or sleep
    TIME_PASSES = auto()  # ends with "Three days go by"
    QUESTION = auto()  # ends with one
    LAST_DIVIDER = auto()  # ends with a rule


class _Phrases:
    """Bars or line breaks part the alternatives: whole words, then those of scripts without spaces."""

    def __init__(self, spaced: str, unspaced: str = "(?!)") -> None:
        words, characters = (re.sub(r"\s*\n\s*", "|", text.strip()) for text in (spaced, unspaced))
        # The text gets a space before it, since `re` finds \W much faster than \b.
        self._words = re.compile(rf"\W(?:{words.replace('^', '(?<=^ )')})\b")
        self._characters = re.compile(characters)

    def are_in(self, text: str) -> bool:
        return bool(self._words.search(f" {text}") or (not text.isascii() and self._characters.search(text)))


_SPAN = r"(?:hour|day|night|week|fortnight|month|season|year|decade|mile|league)s?"
_HOUR = (
    r"(?:morning|afternoon|evening|night|dawn|daybreak|dusk|twilight|noon|midday|midnight|nightfall"
    r"|sun(?:rise|set|up|down)|(?:first|last) light|(?:breakfast|lunch|dinner|supper)(?:time)?"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day|weekend|spring|summer|autumn|winter)"
)
_TIME_SKIP = _Phrases(
    rf"""
    (?:{_SPAN}|while|time|much) (?:later|afterwards?|pass(?:es|ed)?|(?:go(?:es)?|went) by)
    {_SPAN} (?:on|after|out)(?=,| of| from)
    ^(?:later|afterwards?|meanwhile|elsewhere|eventually)|later (?:that|on|in the)|time.?skip|fast.forward
    (?:next|following) (?:day|{_HOUR})|the (?:next|following) (?:\w+ )?{_SPAN}|that (?:same )?{_HOUR}
    ^(?:on|by|at|towards?|around|after|before|near|come|in|late|early) (?:\w+ ){{0,3}}{_HOUR}
    ^(?:just|well|long|shortly) (?:before|after|past) {_HOUR}
    ^(?:\w+ )?{_HOUR}(?=[,.:])|^{_HOUR} (?:{_HOUR}|in|at|on)
    {_HOUR} (?:comes|came|falls|fell|breaks|broke|arrive[sd]|finds|found|brings|brought|dawns|dawned)
    (?:second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth) (?:day|{_HOUR})
    ^(?:after|for|it takes|it took) (?:\w+ ){{1,3}}{_SPAN}
    ^(?:\w+ ){{1,2}}(?:wakes?|woke|awakens?|awoke|woken)
    (?:stunden?|tage?|wochen?|monate?|jahre?) später|^später|am (?:nächsten|folgenden) (?:morgen|tag|abend)
    (?:heures?|jours?|semaines?|mois|ans) plus tard|^plus tard|le lendemain|ce soir-là|pendant ce temps
    (?:horas?|d[ií]as?|semanas?|m[eê]s|meses|a[ñn]os?) (?:después|depois|m(?:ás|ais) tarde)|^m(?:ás|ais) tarde
    (?:mañana|manhã|d[ií]a|noche|noite) s(?:iguie|egui)nte|mientras tanto|enquanto isso|unterdessen
    на следующ\w+ (?:утро|день|ночь)|наутро|тем временем|^(?:позже|утром|вечером)
    (?:спустя|^через) (?:\w+ )?(?:час|ден|дн|недел|месяц|год|лет)\w*
    (?:час|дн|недел|месяц|год|лет)\w* спустя
    """,
    r"""
    第二天|次日|翌[日朝晨週]|[与與]此同[时時]|当晚|當晚|(?:小[时時]|[天日周週月年])[之以过過]?[后後]
    次の[日朝]|その[夜晩頃]|時間後|다음 ?날|이튿날|그날 (?:밤|저녁)|^한편|(?:시간|며칠|일|주|달|년) (?:후|뒤)
    """,
)
_TIME_OF_DAY = _Phrases(rf"{_HOUR}|hours|days|weeks|months|later|o'clock|by the time|the (?:sun|moon)")
_ARRIVAL = _Phrases(
    r"""
    ^(?:back (?:at|in|on|home)|(?:up|down|out|over) (?:at|in|on)|inside|outside|aboard|upstairs|downstairs)
    arriv(?:e|es|ed|ing)
    (?:we|you|they) (?:\w+ly )?(?:reach|enter|come to|came to|emerge|ride|set o(?:ut|ff))(?:ed)?
    (?:head|heads|headed|go|went|walk|walked|return|returned) (?:back |down |up |over |out )?(?:to|into|home)
    (?:my|our|your|their) way|find (?:my|your|our)sel\w+|comes? into (?:view|sight)|smell(?:s|ed|ing)? of
    ^zurück i[mn]|erreich(?:t|en|te|ten)|^de retour|arriv(?:ent|ons|ez|èrent)|^de (?:vuelta|volta)
    (?:lleg|cheg)(?:amos|an|am|aron|aram)|вернувшись|прибы\w+|добрал\w+
    """,
    "来到|來到|回到|抵[达達]|到着|着いた|着くと|도착",
)
_GREETING = _Phrases(
    r"""
    ^(?:hi|hey|hello|good (?:morning|afternoon|evening))|long time no|(?:i'm|welcome) back|since we last
    ^(?:hallo|guten (?:morgen|tag|abend)|bonjour|bonsoir|salut|hola|buenos días|olá|oi|bom dia)
    ^(?:привет|здравствуй(?:те)?|доброе утро)
    """,
    "^(?:你好|早上好|おはよう|こんにちは|こんばんは|안녕)",
)
_FAREWELL = _Phrases(
    r"""
    good.?night|(?:good.?)?bye|farewell|see (?:you|ya)|take care|talk (?:to you )?(?:soon|later)|ttyl|gotta go
    asleep|sleep|drift(?:s|ed)? off|to bed|(?:at|until|till) (?:dawn|first light)|in the morning|tomorrow
    door (?:closes|closed|shuts)|(?:sets?|walks?|walked|rides?|rode|heads?|headed) (?:off|away|out)
    behind (?:you|them)|(?:is|are|was) gone|out of sight|let's go|fades? to black
    gute nacht|tschüss|bis (?:morgen|bald)|bonne nuit|au revoir|à demain|buenas noches|adiós|hasta mañana
    boa noite|tchau|até amanhã|спокойной ночи|до (?:завтра|свидания)
    """,
    "晚安|再[见見]|睡着|おやすみ|また明日|さようなら|眠りに|잘 ?자|잠이 들",
)

_RULE = r"(?:[-*_=~#—─━•◆◇⁂] ?){3,}"
_HEADING = (
    r"[\W_]{0,6}(?:(?:chapter|scene|act|part|day|kapitel|szene|chapitre|scène|cap[ií]tulo|e?s?cena|глава|сцена)"
    r" (?:\d+|[ivx]+|one|two|three|four|five|six|seven|eight|nine|ten) ?(?:[-–—:.*\]]|$)"
    r"|(?:new scene|scene (?:break|change)|epilogue|interlude) ?(?:[-–—:.*\]]|$)"
    r"|第.{1,4}[章幕話]|제 ?\d+ ?[장화])"
)
_DIVIDER = re.compile(rf"{_RULE}$|{_HEADING}")
_LAST_DIVIDER = re.compile(rf"{_RULE}|\W*(?:end of (?:the )?(?:scene|chapter)|scene ends)\W*")
_QUESTION = re.compile(r"[?？؟][^.。]*[.。]?\W*$")
_SPEECH = re.compile(r'"[^"]*"|“[^“”]*[“”]|„[^“”]*[“”]|«[^»]*»|「[^」]*」|\(\(*ooc[^)]*\)+')
_ACTION = re.compile(r"\*([^*]{12,})")
_FIRST_SENTENCE = re.compile(r"[\W_]*([^.!?*\n。]{0,100}.?)")
_LAST_CHARACTERS = 120


def find_cues(text: str) -> frozenset[Cue]:
    text = text.strip().lower().replace("’", "'")
    # People speak of other times and places without going there, so only narration counts.
    narration = _SPEECH.sub("", text)
    action = _ACTION.search(narration)
    openings = set(map(_first_sentence, (narration, action[1]) if action else (narration,)))
    sentences = split_sentences(narration[-_LAST_CHARACTERS:])
    found = {
        Cue.DIVIDER: _DIVIDER.match(text.partition("\n")[0].strip()),
        Cue.TIME_SKIP: any(map(_TIME_SKIP.are_in, openings)),
        Cue.TIME_OF_DAY: any(map(_TIME_OF_DAY.are_in, openings)),
        Cue.ARRIVAL: any(map(_ARRIVAL.are_in, openings)),
        Cue.GREETING: _GREETING.are_in(_first_sentence(text)),
        Cue.FAREWELL: _FAREWELL.are_in(text[-_LAST_CHARACTERS:]),
        Cue.TIME_PASSES: len(sentences) > 1 and _TIME_SKIP.are_in(_first_sentence(sentences[-1])),
        Cue.QUESTION: _QUESTION.search(text[-_LAST_CHARACTERS:]),
        Cue.LAST_DIVIDER: "\n" in text and _LAST_DIVIDER.fullmatch(text.rpartition("\n")[2].strip()),
    }
    return frozenset(cue for cue, present in found.items() if present)


def _first_sentence(text: str) -> str:
    match = _FIRST_SENTENCE.match(text)
    return match[1] if match else ""
