"""Content words that turn up in any story, and so tell one from another very little."""

from hitherto.text.words import content_words

_GESTURES = """
arch arm blink blush bow breath breathe brow cheek chin chuckle cough ear exhale expression eye eyebrow face
faint faintly finger frown gaze gentle gently gesture giggle glance grin hair hand head knee laugh lean lip
look moment mouth murmur nod nose pat pause peer quietly shake shiver shook shoulder shrug sigh sip slight
slightly slow slowly smile smirk soft softly squeeze stare swallow throat tilt tone voice warmly whisper wince
wink
вздохнул взгляд глаза голова голос кивнул плечи посмотрел рука тихо улыбка улыбнулся
augen blick hand kopf lächelt lächelte leise nickt nickte seufzt seufzte stimme
点头 摇头 微笑 叹气 眼睛 目光 轻轻 声音 笑顔 視線
"""
_GAME_TALK = """
ac advantage bleep bonus check damage dc dice disadvantage initiative modifier natural plus point roll round
"""
_COMMON = """
able absolutely add ahead air alone amazing answer apparently appear ask awesome bad basically begin believe
best better big bit bring brought call came careful carefully carry catch certainly clear close come
continue cool corner couple course currently damn day dear definitely different direction door drop easy
edge end entire especially essentially evening exactly excellent excuse fact fair far fast feel feet felt
find fine first floor follow foot forward front full fun give glad god good goodbye goodnight gosh great
guess guy half hang happen happy hard hear heard held hell help high hold honestly hope hour huge idea
immediately indeed interesting keep kept knew know large last later lay leave left lie life lift light
listen long loud made make man matter mean meanwhile meet mind minute morning move near need new next nice
night notice obviously old open outside part pass past people perfect person pick piece place poor pull push
put question quick quickly reach ready real remember rest room run sat saw second see seem seen seriously
set short show side simply sir sit small somehow sometimes sound stand start stay step stood stop straight
stuff suddenly suppose take taken talk tell think thought time tiny today together told tonight took top
totally touch true trust try turn two understand use usually wait walk wall want watch week welcome whole
woman wonder word work worry wrong year
yesterday young
danke gestern gut guten heute morgen tag
вчера дела день завтра привет сегодня спасибо
你好 今天 天气 不错 谢谢 什么 怎么 知道 可以 没有 一个 天気 今日 本当
"""
GESTURES = frozenset(content_words(_GESTURES))
GAME_TALK = frozenset(content_words(_GAME_TALK))
EVERYDAY_WORDS = GESTURES | GAME_TALK | frozenset(content_words(_COMMON))
