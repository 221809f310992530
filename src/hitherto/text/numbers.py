"""The numbers that a text states, in digits or in words, in a form that compares equal."""

import re
import unicodedata

_VALUES = (*range(21), *range(30, 100, 10), 100, 1000, 1_000_000)
_ENGLISH = """zero one|first|once two|second|twice|both|pair three|third|thrice|trio four|fourth five|fifth
    six|sixth seven|seventh eight|eighth nine|ninth ten|tenth eleven|eleventh twelve|twelfth|dozen thirteen
    fourteen fifteen sixteen seventeen eighteen nineteen twenty|twentieth thirty|thirtieth forty fifty sixty
    seventy eighty ninety hundred thousand million"""
_OTHERS = (
    """null eins|ein|eine zwei drei vier fünf sechs sieben acht neun zehn elf zwölf dreizehn vierzehn fünfzehn
    sechzehn siebzehn achtzehn neunzehn zwanzig dreissig vierzig fünfzig sechzig siebzig achtzig neunzig
    hundert tausend million""",
    """zéro un|une deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze seize
    - - - vingt trente quarante cinquante soixante - - - cent|cents mille million""",
    """cero uno|una dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince dieciséis
    diecisiete dieciocho diecinueve veinte treinta cuarenta cincuenta sesenta setenta ochenta noventa
    cien|ciento mil millón""",
    """ноль один|одна|одно два|две|двух|двое три|трёх|трех|трое четыре|четырёх|четырех пять|пяти шесть|шести
    семь|семи восемь|восьми девять|девяти десять|десяти одиннадцать двенадцать тринадцать четырнадцать
    пятнадцать шестнадцать семнадцать восемнадцать девятнадцать двадцать тридцать сорок пятьдесят шестьдесят
    семьдесят восемьдесят девяносто сто тысяча|тысячу|тысячи|тысяч миллион""",
)
_HAN_DIGITS = "〇零一二两兩三四五六七八九十百千万萬"

_DIGITS = re.compile(r"\d{1,3}(?:[.,\u202f' ]\d{3})+(?!\d)|\d+(?:[.,]\d+)?")
_TOKEN = re.compile(rf"[{_HAN_DIGITS}]|[^\W\d_{_HAN_DIGITS}]+|[^\s-]")
_LEAST_FIGURE = 3
# "One of them", "the two agree" and "all three" count what a text shows, and state no figure.
_NOT_A_FIGURE = re.compile(r"\b(?:the|all|these|those|other) (?:three|four|five)\b")


def _by_word(table: str) -> dict[str, int]:
    rows = zip(table.split(), _VALUES, strict=True)
    return {word: value for words, value in rows for word in words.split("|") if word != "-"}


_CARDINALS = {words.partition("|")[0]: value for words, value in zip(_ENGLISH.split(), _VALUES, strict=True)}
ENGLISH_FIGURES = frozenset(word for word, value in _CARDINALS.items() if value >= _LEAST_FIGURE)
_TABLES = (
    *map(_by_word, (_ENGLISH, *_OTHERS)),
    {digit: int(unicodedata.numeric(digit, 2)) for digit in _HAN_DIGITS},
)


def numbers_in(text: str) -> set[str]:
    """Every number that the text can be read to state."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    tokens = _TOKEN.findall(folded)
    found = {str(value) for table in _TABLES for value in _spelled(tokens, table)}
    found |= {str(table[token]) for table in _TABLES for token in table.keys() & tokens}
    return found | _written(folded) | _written(re.sub(r"\D", ";", folded))


def figures_in(text: str, *, english: bool) -> set[str]:
    """The numbers that the text surely states: those in digits, and English words from three up."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    tokens = _TOKEN.findall(_NOT_A_FIGURE.sub(";", folded)) if english else []
    return _written(folded) | {str(value) for value in _spelled(tokens, _CARDINALS) if value >= _LEAST_FIGURE}


def _written(text: str) -> set[str]:
    """1,000 is 1000, 2,5 is 2.5, and 07 is 7."""
    found = set()
    for number in _DIGITS.findall(text):
        plain = re.sub(r"\D(?=\d{3}(?!\d))", "", number)
        digits = "".join(str(unicodedata.digit(character, ".")) for character in plain)
        found.add(digits.lstrip("0") or "0")
    return found - {"0"}  # The minutes of 9:00.


def _spelled(tokens: list[str], table: dict[str, int]) -> list[int]:
    """The value of each run of number words, such as "two hundred and forty-one"."""
    values: list[int] = []
    terms: list[int] = []
    for token in [*tokens, ""]:
        value = table.get(token)
        if token == "and" and terms and terms[-1] >= 100:
            continue
        multiplies = value is not None and (value >= 100 or token == "十")
        if terms and (value is None or not (multiplies or terms[-1] % (10 if value < 10 else 100) == 0)):
            values.append(sum(terms))
            terms = []
        if value is not None:
            smaller = [term for term in terms if multiplies and term < value]
            terms = [*terms[: len(terms) - len(smaller)], value * (sum(smaller) or 1)]
    return values
