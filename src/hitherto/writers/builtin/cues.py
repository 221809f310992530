"""Words that mark a turn in any story. They tip the choice; other languages get by on names and topics."""

from hitherto.text.everyday_words import GAME_TALK, GESTURES
from hitherto.text.numbers import ENGLISH_FIGURES
from hitherto.text.words import content_words

_LIFE_AND_DEATH = """
alive ambush attack battle bleed born broke broken burn buried capture collapse cure curse danger dead death
defeat destroy die died disappear drown dying escape explode fled flee flood heal hurt ill injure injury
kidnap kill lost missing murder poison pregnant prisoner rescue safe save sank shot sick slain stab surrender
survive trap unconscious vanish victory war wound wreck
"""
_TRUTH_AND_LIES = """
accuse admit arrest betray blame cheat clue confess crime discover disguise evidence fake false forge forged
found fraud guilty hid hidden hide hiding innocent lied liar lying mystery pardon pretend prison proof prove
realise realize recognise recognize reveal secret spy steal stole stolen suspect theft thief traitor trial
truth verdict witness acquit conspiracy convict culprit forgery judgement judgment robbery sabotage
scheme testify
"""
_WORD_GIVEN = """
accept agree agreed alliance bargain bet bought bribe buy cancel choose chose condemn contract deadline debt
decide decision deal demand forbid forgive gave gift hire inherit job mission oath offer owe paid pay plan
price promise quest quit refuse reward sell sold swear swore sworn threaten vow warn
"""
_TIES = """
brother daughter divorce engaged enemy father husband love marriage married marry mother sister son wedding
wife
"""
_CHANGES = """
appoint arrive became become cause change depart elected fail finally fired promote reason replace resign
restore retire return succeed won
"""
_STAKES = """
account afford allow answer arrange authority belong captive charge claim command condition cost council court
crew demand deliver duty explain fault fear fight fix force free government guard help hunt intend investigate
journey law lead leader leave legal letter lose loss meeting message money need news order own owner permit
power problem protect punish record report responsible result risk rule search secure send sent sign solve
source task test trade trouble trust unless value worth
"""
_SCENERY = """
apron beard bed belt bench black blanket blue boot bottle bowl bread breakfast breeze bright brown button
candle carpet ceiling chair cloth cloud coat coffee cold collar colour color counter cup curtain damp dark
dawn desk dim dinner drink dry dust eat fur glass gleam glow gray green grey hat jacket kettle lamp leather
mug orange pale pillow pink pocket pot purple rain red scent shadow shelf shine shirt shoe silk sky sleeve
smell smoke sock soup spoon steam stool sun sunlight sunset supper table taste tea thick thin warm wet white
wind window wooden wool yellow
"""
_OTHER_LANGUAGES = """
angriff bruder entdeckt entschieden gefunden geheimnis gestohlen gestorben getötet heiraten mutter schwester
schulden schwöre tot vater verkauft verletzt verloren verraten verschwunden verspreche versprochen versteckt
wahrheit
брат долг клянусь люблю мать нашёл нашла обещаю отец погиб правда предал продал пропал ранен решил сестра
спрятал тайна убил украл умер
答应 发誓 决定 发现 秘密 真相 背叛 失踪 受伤 杀死 去世 偷走 找到 结婚 父亲 母亲 其实 原来 必须
約束 誓 決 秘密 真実 裏切 死 殺 盗 隠 怪我 結婚 発見 実 行方
"""
_RULES_TALK = """
charisma concentration constitution d4 d6 d8 d10 d12 d20 dexterity melee perception proficiency slot stealth
wisdom
"""
REVERSALS = frozenset(content_words(_LIFE_AND_DEATH + _TRUTH_AND_LIES + _OTHER_LANGUAGES))
TURNING_POINTS = REVERSALS | frozenset(content_words(_WORD_GIVEN + _TIES + _CHANGES))
STAKES = frozenset(content_words(_STAKES)) - TURNING_POINTS
SCENERY = frozenset(content_words(_SCENERY))
FILLERS = GESTURES | GAME_TALK | frozenset(content_words(_RULES_TALK))
NUMBERS = frozenset(content_words(" ".join(ENGLISH_FIGURES)))
