"""Words that say nothing of a text's subject, case-folded.

One list serves every language, so a word that means something in English ("die", "war", "son") is left
out, however common it is elsewhere.
"""

_ENGLISH = """
a about above across actually after again against ah ain't all almost along already alright also although
always am an and another any anybody anyone anything anyway are aren't around as at aw away back be because
been before behind being below beside between both but by can can't cannot cant could couldn't did didn't
didnt do does doesn't doesnt doing don't done dont down during each eh either else enough even ever every
everybody everyone everything few for from get gets getting go goes going gonna got gotta ha had hadn't haha
has hasn't have haven't having he hello her here hers herself hey hi him himself his hm hmm how however huh i
if im in inside instead into is isn't it its itself ive just kind kinda least less let like little lol lot
many may maybe me might mine mm more most much must my myself neither never no nobody none nope nor not
nothing now of off oh ok okay on once one only onto ooh or other others our ours ourselves out over own
perhaps please pretty probably quite rather really right said same say saying says shall she should shouldn't
since so some somebody someone something somewhere soon sorry sort still such sure than thank thanks that
thats the their theirs them themselves then there these they thing things this those though through thus till
to too toward towards u ugh uh um under unless until up upon ur us very wanna was wasn't way we well went were
weren't what whatever when where whether which while who whoa whom whose why will with within without won't
would wouldn't wow yeah yep yes yet you your youre yours yourself yourselves
"""
_GERMAN = """
aber alle alles als auch auf aus bei bis bist da dann das dass dein deine dem denn der des dich diese dieser
dieses dir doch dort du durch ein eine einem einen einer eines er es etwas für habe haben hast hatte hier ich
ihm ihn ihnen ihr ihre ihrem ihren ihrer ist ja jetzt kann kein keine mal mehr mein meine meinem meinen meiner
mich mir mit muss nach nein nicht nichts noch nur ob oder ohne sagt sagte schon sehr sein seine seinem seinen
seiner sich sie sind über und uns unser unsere unter vom von vor warum weil wenn wer werde werden wie wieder
wir wird wo wurde zu zum zur
"""
_ROMANCE = """
al au aux avec ce cela ces cette che ci como dans de del della di du el ela ele ella elle en era eran es esa
ese eso esta está estaba este esto est et eu gli il ils je la las le les lo los lui ma mais mas más mes mi
moi muy não ne nos nous não oui para pas pero por porque qu qué que qui se ses si sí sono sont su sua sur sus
te toi tu tú um uma un una une uno você vos votre vous y ya yo à ça è é était être
"""
_RUSSIAN = """
а без бы был была были было быть в вам вас ваш ведь во вот все всё всего вы где да даже для до его ее её ей
ему если есть еще ещё ж же за здесь и из или им их к как когда кто ли меня мне мной может мой моя мы на над
надо нам нас наш не него нее неё ней нет ни ним них ничего но ну о об он она они оно от очень по под потом
потому почему при про с сам свой свою себе себя сейчас сказал сказала со так такой там твой тебе тебя теперь
то тогда того тоже только том тот тут ты у уже хорошо чего чем через что чтобы эта эти это этого этом этот
эту я
"""
STOP_WORDS = frozenset(f"{_ENGLISH}{_GERMAN}{_ROMANCE}{_RUSSIAN}".split())

PARTICLES = "的了着是我你您他她它们这那吗呢吧啊呀哦嗯也就都很把被和在"
"""Chinese characters that stand between words rather than in them."""
