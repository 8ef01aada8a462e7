"""The English, Polish and Czech wordings that mark a statement as lasting, or as passing.

They are matched against folded text: lower case, without diacritics or apostrophes.
"""

import re
from dataclasses import dataclass
from typing import Literal

Kind = Literal["decision", "fact", "preference", "lesson"]


@dataclass(frozen=True)
class Cue:
    kind: Kind
    score: float
    opening: re.Pattern[str]
    """Matches from the start of a clause, so that "check whether we decided" is no decision."""
    needs_subject: bool = False
    """As common in the small steps of a task, so it counts only with a name or a wide reach."""


def _any(words: str) -> str:
    """A star stands for an ending, and an underscore for a space."""
    return "(?:" + "|".join(words.split()).replace("*", r"\w*").replace("_", " ") + r")\b"


def _anywhere(words: str) -> re.Pattern[str]:
    return re.compile(r"\b" + _any(words))


def _cue(kind: Kind, score: float, *patterns: str, needs_subject: bool = False) -> Cue:
    return Cue(kind, score, re.compile("|".join(patterns)), needs_subject)


_FEW = r"(?:\S+ ){0,4}?"
_SOME = r"(?:\S+ ){1,8}?"
_LATER = r"(?:\S+ ){0,24}?"
_ADVERBS = r"(?:(?:have|has|had|are|all|just|now|also|finally|officially|already|both) ){0,3}"
_WE = rf"(?:we|weve|were|(?:the |our )?(?:team|board|company)|management|leadership) {_ADVERBS}"
_PLEASE = r"(?:(?:please|pls|you should|you must|i want you to|make sure (?:to|you)|remember to) )?"
_MONTHS = """
    january february march april may june july august september october november december
    jan feb apr jun jul aug sept? oct nov dec q[1-4]
    stycznia lutego marca kwietnia maja czerwca lipca sierpnia wrzesnia pazdziernika listopada
    grudnia ledna unora brezna dubna kvetna cervna cervence srpna zari rijna listopadu prosince
"""
_HENCEFORTH = _any("""
    from_now_on from_here_on from_today going_forward moving_forward henceforth in_future
    for_future_\\w+ as_a_(?:general_)?rule as_of_(?:today|now) effective_immediately
    permanently standing_(?:rule|instruction|order) na_stale natrvalo
    od_teraz od_dzis* odtad na_przyszlosc z_zasady odted* od_ted* od_nynejska pro_priste napriste
""")
_PRICE = _any("""
    prices? pricing priced rates? fees? costs? charges? charging retainer discount subscription
    plan tier licen[cs]es? budget salary rent commission allowance per_diem reimbursement vat
    markup deposit surcharge seats?
    cen[aeyu] cennik* stawk* oplat* kosztuj* abonament* rabat* budzet* czynsz* prowizj*
    sazb* poplat* stoji slev* rozpoc* najem* predplatn* pausal*
""")
_CHANGE = _any(f"""
    now raised raising lowered lowering increas* decreas* reduced bumped dropped changed changes
    doubled halved cut upped jumped renegotiated negotiated agreed (?:is|are)_(?:up|down)_to
    (?:go|goes|going|went|gone)_(?:up|down|to|from) rises? rose new as_of starting effective
    will_(?:be|cost) (?:from|since|od)_(?:\\S+_)?{_any(_MONTHS)} from_next
    teraz now[aey] podn[io]* obniz* wzros* rosnie zmieni* wynosi
    ted nove nov[ay] zvys* zved* sniz* zmen* cini
""")
_CURRENCY = "eur euros? usd dollars? bucks gbp pounds? chf pln zl zlotych czk kc korun cents?"
_MONEY = rf"(?:[$€£] ?\d|\d ?(?:[$€£]|{_any(_CURRENCY)}))"
_RECURRING = rf"(?:\b(?:per|an?|za) |/ ?){_any('hour hr h day month mo year yr seat user km')}"
# What follows "always" in a complaint rather than in an order.
_NOT_AN_ORDER = _any("""
    the a an this that it so been seen heard had has was is got gets mind thought said knew
    again ever happy good nice fun great glad there here too in on at with something
    \\w+[^e]ed \\w{3,}ing \\w+[^s]s give_up gonna
    to se sie mi mam jest je jsem tak byl* \\w+[la]em \\w+lam nie_\\w+l[ae]m nie_(?:dziala|wiem)
""")

_ORDER = _any("""
    use ask send keep put write run check add include make tell give let cc dont do_not always never
    avoid prefer sign start end name follow stick skip leave show answer reply respond link mention
    quote round call address refer wrap prefix update squash explain list cite spell format assume
""")
_HABITUAL = _any("""
    (?:every|each)_(?:\\d+_)?(?:days?|weeks?|months?|quarters?|years?|nights?|sprints?|\\w+day)
    \\w+days_(?:only|at) on_(?:mon|tues|wednes|thurs|fri|satur|sun)days on_weekends at_night
    (?:is|are)_(?:only_)?(?:allowed|forbidden|banned|mandatory|off[-_]limits|deprecated|frozen)
    (?:is|are)(?:nt|_not)_(?:allowed|permitted) source_of_truth no_exceptions
    (?:is|are)_(?:responsible_for|in_charge_of|owned_by) (?:is|are)_our_(?:\\w+_)?\\w+
""")
# A plural with no "the" speaks of all of its kind: "comments should", against "the comment should".
_ALL_OF_A_KIND = (
    r"(?!(?:the|this|these|those|that|it|you|i|we|both|some|my|now|then|there)\b)"
    r"(?:[\w-]+ ){0,2}?\w+[^\Wsu]s\b"
)
_FROM_A_DATE = (
    rf"{_any('from starting beginning as_of effective od')} (?:\S+ ){{0,2}}?"
    rf"(?:{_any(_MONTHS)}|next (?:month|quarter|year|sprint)|20\d\d|now[ey]\w+ roku)"
)
_CHOSE = _any("""
    chose chosen picked went_with going_with sticking_with staying_(?:on|with) signed
    dropp(?:ed|ing) adopt(?:ed|ing) replac(?:ed|ing) ditch(?:ed|ing) hired keeping landed_on
    (?:not_)?going_to_(?:keep|use|stay|stick|build|drop|support|offer|move|switch|renew|sell)
    will_(?:not_)?(?:keep|stay|drop|move|switch|renew|require|host|be_using) not_renewing
    consolidat(?:ed|ing) outsourc(?:ed|ing) paus(?:ed|ing) postpon(?:ed|ing) renam(?:ed|ing)
""")
_WILL_CHOOSE = _any("go_with stick_(?:with|to) adopt switch_to stay_(?:on|with)")
_HERE = (
    r"(?:(?:(?:in|on|for|across) (?:this|our|all|all our|all my|my) "
    r"(?:repo|project|codebase|team|company|monorepo)s?|around here),? )"
)
_OFFERING = _any("(?:build|support|offer|renew|maintain|sell|accept)(?:ing)?")
_MAKING = _any("""
    writ(?:e|ing) draft(?:ing)? creat(?:e|ing) add(?:ing)? nam(?:e|ing) review(?:ing)? open(?:ing)?
    commit(?:ting)? mak(?:e|ing) generat(?:e|ing) email(?:ing)? touch(?:ing)? chang(?:e|ing)
    edit(?:ing)? quot(?:e|ing) answer(?:ing)? explain(?:ing)? summari[sz](?:e|ing) send(?:ing)?
""")
_SLAVIC_ORDER = _any(r"\w{2,}(?:aj|uj|ej)(?:cie|te)? pisz pis rob \w{3,}(?:amy|emy|ame|eme|ime)")
_NOT_A_HABIT = _any(r"\w+[^e]ed \w{3,}ing got had did get seem end reach hit see hear know")

CUES = (
    _cue(
        "lesson",
        0.85,
        rf"(?:the |a |one )?{_any('lessons? takeaway gotcha moral nauczka wniosek ponauceni')}"
        r"(?: \w+){0,3}(?::| is\b)",
        rf"(?:we|i) (?:have )?learn(?:ed|t) that\b|{_SOME}the hard way\b",
        r"(?:note )?for (?:the future|future reference|next time)[:,]",
        rf"{_any('note_to_self til pro_tip word_of_warning worth_(?:remember|know)ing')}",
        r"(?:please )?remember(?: this)?(?: for \w+(?: \w+)?)?:",
        r"last time (?:we|i|someone)\b.*, so\b",
        rf"{_LATER}(?:bit|burned|burnt|bitten) us\b",
    ),
    _cue(
        "decision",
        0.9,
        rf"{_WE}{_any('decided agreed settled_on opted voted committed_to standardi[sz]ed')}"
        r"(?! (?:nothing|you|already|earlier)\b)",
        rf"(?!i |the (?:test|script|model|app)){_FEW}(?:decided|agreed) (?:that|on|we|against)\b",
        r"(?:(?:the|our) )?(?:final )?(?:decision|verdict|final call)"
        r"(?: made|(?: from| on| after)(?: \S+){1,4})?(?::| is (?!not))",
        r"(?:its|it is|thats|this is) (?:final|official|decided|settled|confirmed)[,:]",
        rf"{_SOME}made (?:the|a) (?:call|decision)\b|{_FEW}(?:and i|all|everyone) agreed\b",
        r"(?:(?:its|it is|it was|it has) (?:been )?)?(?:decided|agreed|settled|official)"
        r"(?::| that\b)",
        _FEW + _any("(?:z|po)?decydowalismy ustalilismy postanowilismy uzgodnilismy decyzja"),
        _FEW + _any("(?:rozhodli|dohodli|domluvili|shodli)_jsme jsme_se_(?:rozhod|dohod|domluv)li"),
    ),
    _cue(
        "fact",
        0.9,
        rf"(?=.*\b{_PRICE})(?=.*\b{_CHANGE})(?=.*(?:{_MONEY}|\d ?(?:%|k\b)|\d.*{_RECURRING}))",
        rf"(?=.*\b{_CHANGE})(?=.*{_MONEY})(?=.*{_RECURRING})",
        rf"(?:we (?:now )?(?:charge|bill|pay)|our {_FEW}{_PRICE} (?:is|are))\b.*\d",
        r"we (?:now |only |dont |do not |never )?(?:charge|bill|invoice) (?!it\b|them\b)",
        rf"my {_FEW}{_PRICE} is\b.*{_MONEY}",
        rf"(?:the )?{_FEW}{_PRICE} for {_SOME}is .*{_MONEY}",
        rf"{_FEW}{_any('zdraz* zlevn* podroz*')}.*\d",
    ),
    _cue(
        "preference",
        0.85,
        rf"{_LATER}{_HENCEFORTH}(?! with\b|,? (?:what|how|where)| \w+ \w+ should pass)",
        rf"{_PLEASE}(?:always|never(?: ever)?|(?:dont|do not) ever) (?!{_NOT_AN_ORDER})",
        rf"(?:prosze |prosim )?{_any('zawsze nigdy vzdy vzdycky nikdy')} (?!{_NOT_AN_ORDER})",
        rf"(?=.*\b{_any('zawsze nigdy vzdy vzdycky nikdy')})(?=.*\b{_SLAVIC_ORDER})",
        rf"{_LATER}(?:thats|that is|this is) (?:how we do|our (?:rule|convention|policy|standard))",
        r"(?:(?:our|the|new|house|team|company|general) ){0,2}"
        rf"{_any('rule rule_of_thumb policy convention zasada pravidlo')}(?: here)?"
        r"(?::| is (?!not\b|\w+(?:ed|ing)\b))",
        rf"(?:in the future|next time),? {_PLEASE}{_ORDER}",
        rf"(?:when|whenever|before|after) you {_SOME}(?:always|never) (?!{_NOT_AN_ORDER})",
    ),
    _cue(
        "preference",
        0.75,
        rf"{_HERE}?we (?:should |must )?(?:always|never) (?!{_NOT_A_HABIT})(?!.*\bthats the\b)",
        rf"{_HERE}(?:we|{_ORDER})",
        rf"{_PLEASE}(?:stop|quit) \w+ing .*\b{_any('every all any* ever always never')}",
        rf"{_PLEASE}(?:stop|quit) (?:add|us|putt|writ|say|ask|apologi[sz]|suggest|call)ing"
        r" (?!the\b|that\b|this\b|it\b)",
        rf"when(?:ever)? (?:you(?:re)? )?{_MAKING} (?!the\b|this\b|that\b|it\b)[^,]*,"
        rf" {_PLEASE}{_ORDER}",
        rf"(?:for|in|on) (?:(?:all|any|every) |{_ALL_OF_A_KIND})[^,]*, {_PLEASE}{_ORDER}",
        rf"{_ALL_OF_A_KIND} {_FEW}(?:must|should) "
        r"(?!be (?:fine|ok|green|there|done|really|so|very)|pass|work|have\b|now\b)",
        rf"i (?:want|like|need|expect) .*\b{_any('anything everything_you whenever by_default')}",
        rf"i (?:want|like|expect) (?:all |every |{_ALL_OF_A_KIND} (?:to|in|as|with|without)\b)",
        rf"{_ORDER}.*\b{_any('by_default every_time in_general all_(?:my|our)_projects')}$",
        r"(?:i|we) (?:(?:really|much|strongly|generally|usually|always) )?prefer (?!the\b|your\b)",
        r"i (?:always|never) want\b|i (?:like|want) (?:my|all my) \w+s\b",
        r"i (?:really )?(?:hate|dislike|dont like|do not like|cant stand) "
        r"(?!(?:the|this|that|how|your|it|what|where|my|these|those|when (?:this|that))\b)",
        _any("wole preferuje wolimy preferuji preferuju mam_radsi mam_radeji"),
        rf"{_any('whenever every_time any_?time each_time')} you "
        rf"(?!get\b|can\b|are\b|have\b|want\b|like\b|feel\b)[^,]*, (?!the\b|it\b|you\b|i\b)",
        rf"(?!the ){_SOME}(?:must|(?:has|have|needs?) to) (?:always|never)\b",
        rf"(?:all|every|any) {_SOME}{_any('must requires? needs? ha(?:s|ve)_to go(?:es)?_through')}"
        rf"(?=.*\b{_any('before approv* review* sign* through always')})",
        rf"by default,? {_ORDER}|default to\b",
        r"(?:dont|do not|only) use .* in (?:this|our) (?:repo|project|codebase)\b",
        rf"{_FEW}{_any('u_nas za_kazdym_razem pokazde')} (?:\S+ )?\w+(?:my|me|aj|ej|uj)\b",
    ),
    _cue(
        "decision",
        0.7,
        r"(?:ive|i have) decided (?:to|on|that|against)\b|i decided (?:on|that|against)\b",
        _WE + _CHOSE,
        rf"{_WE}{_any('switch(?:ed|ing) mov(?:ed|ing) migrat(?:ed|ing)')} (?!on\b)"
        rf"{_LATER}{_any('to from off')}",
        rf"(?:lets|well|we will) (?:{_WILL_CHOOSE}|use\b).* {_any('for as across')}",
        rf"{_FEW}{_any('signed_off_on approved green-?lit')} (?!the pr\b|my\b)",
        _FEW + _any("przechodzimy wybralismy zostajemy_przy rezygnujemy przeszlismy wybieramy"),
        _FEW + _any("prechazime vybrali_jsme zustavame presli_jsme rusime koncime_s"),
        needs_subject=True,
    ),
    _cue(
        "decision",
        0.75,
        _WE + _any("sunsett?(?:ing)? retir(?:ed|ing) discontinu(?:ed|ing) deprecat(?:ed|ing)"),
        _WE
        + _any("kill(?:ed|ing) scrapp(?:ed|ing) cancell?(?:ed|ing) shut(?:ting)?_down")
        + r"(?! (?:\S+ ){0,2}(?:process|job|pod|container|server|query|build|run|deploy)\b)",
        rf"{_WE}phas(?:ed|ing) out\b|{_WE}(?:not going to|wont|will not) (?:be )?(?:{_OFFERING})",
        r"we (?:only|dont|do not) (?:support|offer|sell|ship to|accept|work with|allow|hire)\b",
        rf"{_FROM_A_DATE},? (?!to\b)\w|{_SOME}will .*\b{_FROM_A_DATE}",
        rf"(?:{_WE}|lets |well |we will )standardi[sz](?:e|ing)\b",
        rf"{_WE}(?:will )?(?:no longer (?!need|see|get|have)|stopp(?:ed|ing) \w+ing)",
        rf"{_WE}(?:wont|will not|dont|do not|not) (?!need|see|get|have|know){_SOME}any ?more\b",
    ),
    _cue(
        "preference",
        0.65,
        rf"we (?:only |dont |do not )?{_any('use write keep deploy name follow store invoice')}"
        r" (?!\w{3,}ing\b)",
        r"id prefer .* (?:all|every)\b",
        rf"(?!the ){_SOME}should (?:always|never|default)\b",
        _FEW + _any("uzywamy korzystamy_z pouzivame"),
        needs_subject=True,
    ),
    _cue(
        "fact",
        0.6,
        rf"{_SOME}no longer {_any('owns works_(?:at|for|here|with) manages leads handles with')}",
        rf"{_SOME}(?:is|are) (?:now )?(?:our|the) new\b|our new {_SOME}is\b",
        rf"{_SOME}(?:now (?:owns|leads|manages|handles|reports to)|(?:took|has taken) over)\b",
        rf"{_SOME}(?:has |have |was |were |been ){{1,2}}"
        + _any("lowered raised renamed extended reduced increased moved_to changed_to"),
        rf"{_SOME}(?:isnt|arent|is not|are not|doesnt|is no longer) (?:a|an|our|with|work)\b.*"
        r"(?:any ?more|client|customer)",
        rf"{_SOME}{_any('left_the_company churned rebranded (?:was|got)_acquired is_now_called')}",
        rf"(?:\S+ ){{1,10}}?{_HABITUAL}",
        rf"{_SOME}will be (?:our|the) \w+",
        needs_subject=True,
    ),
    _cue(
        "lesson",
        0.6,
        r"(?:it )?turn(?:s|ed) out (?!i\b|it\b|you\b)(?!.*\b(?:was|were|had|did)(?:nt)?\b)",
        r"(?:(?:keep|bear) in mind(?: that)?|remember that|remember:) (?!i\b|im\b|you\b)",
        _any("okazuje_sie okazalo_sie ukazalo_se (?:za)?pamietaj,?_ze (?:za)?pamatuj(?:_si)?,?_ze"),
        needs_subject=True,
    ),
)

CONTRAST = re.compile(r"(?:[,;(—–] ?| - | and | a )(?:not|nie|ne|nikoliv?) (?!sure|yet|wiem)")
STATES = _anywhere("""
    is are has have lives? runs? starts? ends? pays? owns? uses? costs? belongs? closes? opens?
    expires? renews? bills? reports? handles? leads? manages? works? goes
    jest sa ma mamy wynosi to placi je jsou bezi sidli plati mame
""")
UNSURE = _anywhere("""
    maybe perhaps might probably possibly suppose supposing imagine assum* pretend hypothetical*
    what_if lets_say would could wonder* thinking considering leaning not_sure i_guess i_think
    for_example for_instance whether havent hasnt undecided apparently supposedly someday
    lol haha* jk kidding says said claims told_me wrote
    moze chyba gdyby* zalozmy zastanawiam* jeszcze_nie na_przyklad podobno
    mozna asi kdyby* treba_by dejme_tomu jeste uvazuj* pry
""")
PASSING = _anywhere("""
    for_now right_now for_today tonight tomorrow this_(?:time|once)
    for_the_(?:moment|time_being|demo) at_the_moment temporar*
    for_a_(?:sec*|moment|bit|minute|while)
    (?:for|in)_this_(?:one|pr|task|test|file|function|case|session|chat|run|ticket|commit|draft)
    yet lunch mockups? fixtures? dummy placeholder
    na_razie tym_razem jutro tymczasow* na_chwile zatim tentokrat zitra docasne
""")
# A decision may have been made this morning, but a rule with a day in it is for that day.
DATED = _anywhere("(?<!from_)(?<!of_)todays? this_(?:morning|afternoon) (?<!od_)dzis* dnes*")
POINTING = _anywhere("""
    (?:first|second|third|last|other|that|this|same)_(?:one|version|option|approach|way|idea)
    (?:option|plan|variant|approach)_(?:[a-d]|\\d) the_(?:former|latter|above|other|same)
    your_(?:idea|suggestion|approach|version|plan|proposal|change|fix) like_(?:this|that)
    (?:this|that|these|those)_(?:file|function|line|test|method|class|branch|bug|button)s?
    (?:do|did|doing|use|with|on|keep|drop|leave|touch)_(?:it|them|those|these)
    (?:do|doing|with|on)_(?:that|this)(?!_\\w) (?:this|that)_(?:earlier|before|already) itself
    (?:pierwsz|drug|prvn|druh)\\w+_(?:wersj|opcj|verz|variant|moznost)* tamt* tak_jak takhle
""")
UNNAMED = re.compile(
    _any("its? this thats? they(?:re)? he she these those there")
    + r"(?! (?:turn|official|decided|agreed|settled|final|confirmed"
    r"|(?:was|is|has been) (?:decided|agreed|final|official)))"
)
# What is on the screen during a task, and gone after it.
AT_HAND = _anywhere("""
    lines? bugs? errors? output results? typo button variable function loop import tests? diff
    total header footer label icon colou?r margin padding font spinner modal page screen value
    problem issue failure crash* fail* broken wrong missing empty null undefined still meant
    argument parameter column row cell chart slide heading title file folder you your
    meeting call hit me my(?!_(?:\\w+_)?(?:rate|fee|price)) i
    is_(?!billing|going_(?:up|down))\\w{3,}ing
    blad* plik* lini* przycisk* chyb* soubor* radek radku tlacitk*
""")
REACH = _anywhere("""
    all every everywhere everything our company team clients? customers? production prod staging
    support (?:this|the)_(?:repo|project|codebase|monorepo) policy contract fiscal office invoices?
    billing payroll queue database infra* services e-?mails? reports? commits? comments docs
    releases? default limit api
    wszyst* nasz* firm* klient* faktur* produkc* umow* platnos* vsech* nase* zakazn* smlouv*
""")
REQUEST = _any("""
    can_you could_you would_you will_you please pls go_ahead see_if add adjust book change check
    clean commit create delete draft find fix generate give help implement list look make open
    prepare push put redo refactor regenerate remove rename replace rerun rewrite run scaffold
    schedule send set show start swap take tell try update write calculate compute explain
    dodaj popraw przygotuj zaktualizuj zmien zrob usun sprawdz napisz ustaw
    pridej oprav priprav aktualizuj uprav udelej smaz zkontroluj napis nastav
""")
