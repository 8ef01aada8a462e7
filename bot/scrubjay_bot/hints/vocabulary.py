"""The English, Polish and Czech words that decide what a statement claims, without diacritics."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _any(text: str) -> re.Pattern[str]:
    """Matches any of the words. A star stands for an ending."""
    return re.compile("|".join(text.split()).replace("*", r"\w*"))


NEGATIONS = _words("""
    not no never cannot nobody none neither nor without
    nie nigdy nikt bez zaden zadna zadne zadnych ne nikdy nikdo neni nejsou nelze zadny
""")

BEING = _words("is are was were be jest sa to byl byla bylo je jsou neni nejsou")

# Verbs that say little. They mark where the subject ends, and rewordings swap them freely.
LIGHT_VERBS = BEING | _words("""
    has have had do does did will would should shall get gets got go goes take takes happen happens
    hold holds held cost costs live lives run runs send sends sent located based
    ma maja mamy wynosi wynosza kosztuje robimy odbywa znajduje maji mame cini stoji kona probiha
""")

FILLERS = _words("""
    every each per always now currently still yet anymore longer place date price us
    kazdy kazda kazde kazdego zawsze teraz obecnie godzinie kazdou vzdy nyni ted pro
""")

# Everyday synonyms that an embedder does not find closer than it finds some opposites.
SYNONYMS = {
    **dict.fromkeys(("kept", "store", "stores", "stored", "retain", "retains", "retained"), "keep"),
    **dict.fromkeys(("begin", "begins", "began"), "start"),
    "staff": "employees",
}

# A name after one of these is the value of something, of which there is usually one.
BEFORE_A_VALUE = BEING | _words("in on to with from via w we na do v ve")
USING = _any("use uses used using uzywa* korzysta* pouziv* pouzij*")

# Two people seldom hold one of these at once, so another name is a conflict, not another subject.
OWNING = _any("""
    own owns owned owner lead leads led manages managed manager maintain* responsib*
    approves approver handles handled heads contact
    odpowiada odpowiedzialn* prowadzi wlasciciel* kieruje zarzadza zatwierdza opiekun*
    odpovida zodpovida z?odpovedn* vede vlastni* spravuje schvaluje starosti
""")

# Each side of a pair counts as the other side negated.
OPPOSITES = tuple(
    (_any(positive), _any(negative))
    for positive, negative in (
        (
            "allow* permitted may can wolno mozna moze moga dozwolon* povolen* smi muze lze",
            "forbid* banned prohibit* disallow* zabron* zakaz*",
        ),
        (
            "must need needs needed requir* mandatory compulsory musi musza trzeba wymaga*"
            " obowiazkow* povinn* vyzaduj* nutn*",
            "optional voluntary dobrowoln* opcjonaln* dobrovoln* voliteln*",
        ),
        ("enabl* wlaczon* zapnut*", "disabl* wylaczon* vypnut*"),
        ("includ* zawiera* zahrnuj* vcetne", "exclud*"),
        ("open otwart* otevren*", "closed zamkniet* zavren*"),
        ("public publiczn* verejn*", "private confidential prywatn* poufn* soukrom*"),
        ("accept* zaakceptowan* prijat*", "reject* refus* declin* odrzuc* zamitn* odmit*"),
        ("green passing passes passed working", "red fail* broken"),
        ("automatic* automatyczn*", "manual* reczn* rucn*"),
        ("increas* rose rising grew wzros* vzrost*", "decreas* fell falling shrank spad* kles*"),
        ("won wygra* vyhra*", "lost przegra* prohra*"),
    )
)
NEGATING_PREFIXES = ("un", "in", "im", "dis", "de", "non", "nie", "ne")

# Searched in text as written, so the words that have diacritics come both ways.
CONDITION = re.compile(
    r"\b(?:except|excepting|unless|(?:but )?only (?:if|when|after|with|for)|but|if|provided that"
    r"|as long as|apart from|other than|with the exception"
    r"|opr[oó]cz|chyba,? [zż]e|z wyj[aą]tkiem|(?:tylko )?je[sś]li|je[zż]eli|o ile|pod warunkiem"
    r"|ale nie|krom[eě]|pokud|leda[zž]e|jestli[zž]e|s v[yý]jimkou|za podm[ií]nky|ale ne)\b",
    re.IGNORECASE,
)
CONTRAST = re.compile(
    r"(?:[,;(—–] ?(?:and |a )?(?:not|nie|ne|nikoliv?)|\b(?:instead of|rather than|zamiast))\b",
    re.IGNORECASE,
)
# A reply made of these, or tied to its moment, is conversation and not a rule.
SMALL_TALK = _words("""
    good great fine ok okay cool nice right sure really worries worry mind problem problems idea
    nothing everything way sounds looks works makes sense point true never always let lets go ahead
    wait else well pretty too quite bad big deal rush hurry thing things yes yeah please keep going
    dobrze dobra spoko wszystko porzadku nic problemu wiem racje sprawy
    dobre dobry vse vsechno poradku pohode pravdu napad
""")
PASSING = _words("""
    today tonight tomorrow yesterday yet was were did didn hasn haven been thanks thank sorry
    dzis dzisiaj jutro wczoraj jeszcze dzieki dziekuje dnes zitra vcera jeste zatim diky dekuji
""")
# Small words that comparing overlooks but a merge must not lose.
LIMITING = _words("""
    when while where because or some might should must need without from up all both
    gdy kiedy lub albo bez od po když nebo
""")
