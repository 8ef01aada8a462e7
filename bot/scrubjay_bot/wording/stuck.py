"""Finds the sentence in which an agent's note says that it is stuck: English, Polish or Czech.

A cue counts unless it is negated, supposed, quoted, about other people, long past or since fixed.
Patterns are matched in lower case without diacritics, which agents and logs often drop.
"""

import re
import unicodedata


def _any(*patterns: str) -> re.Pattern[str]:
    """In these, ` ~ ` stands for up to three words."""
    either = "|".join(patterns).replace(" ~ ", r",? (?:[\w'./-]+ ){0,3}?")
    return re.compile(rf"\b(?:{either})\b")


_KEY = (
    r"(?:token\w*|keys?|credentials?|passwords?|certificates?|cert|session|licen[cs]e|subscription"
    r"|klucz\w*|hasl\w+|certyfikat\w*|sesja|licencja|klic\w*|hesl\w+|certifikat\w*|relace)"
)
_ACCESS = r"(?:access|permissions?|rights|dostep\w*|uprawnie\w+|pristup\w*|opravneni|prava)"
_GRANTED = (
    rf"(?:{_KEY}|{_ACCESS}|approval|sign-off|a human|someone|somebody|an admin|a decision|login"
    r"|dane logowania|dane dostepowe|poswiadcze\w+|zgod\w+|zatwierdzeni\w|akceptacj\w|decyzj\w"
    r"|prihlasovaci udaje|schvaleni|souhlas\w*|rozhodnuti)"
)
_TOOL = (
    r"(?:tools?|connectors?|integrations?|api|servers?|service|database|warehouse|endpoint|portal"
    r"|vpn|mailbox|narzedzi\w|integracja|serwer|usluga|baza|nastroj|integrace|sluzba|databaze)"
)
_JOB = (
    r"(?:run|job|task|sync|import|export|backup|migration|pipeline|deploy\w*|zadanie"
    r"|synchronizacj\w|eksport|migracj\w|uloh\w|synchronizac\w|migrac\w|zaloh\w)"
)
_WORK_EN = (
    r"(?:continue|proceed|go (?:on|any further|further)|finish|complete|access|reach|connect|open"
    r"|log ?in(?:to)?|sign ?in|authenticate|authori[sz]e|read|write|fetch|pull|push|download"
    r"|upload|send|run|sync|deploy|export|import|load|retrieve|get (?:in|into|past)|refresh"
    r"|publish|post|submit|save|query|start|move (?:on|forward)|make (?:any )?progress"
    r"|do (?:anything|more))"
)
_WORK_PL = (
    r"(?:kontynuowac|[dzu]\w?konczyc|zalogowac|polaczyc|pobrac|wyslac|otworzyc|odczytac|zapisac"
    r"|uruchomic|wykonac|uzyskac|dostac|uwierzytelnic|zsynchronizowac|odswiezyc|wdrozyc|wejsc)"
)
_WORK_CS = (
    r"(?:pokracovat|dokoncit|prihlasit|pripojit|stahnout|odeslat|otevrit|nacist|precist|zapsat"
    r"|spustit|provest|ziskat|dostat|overit|synchronizovat|obnovit|nasadit|nahrat)"
)
_CUE = _any(
    # Access is gone.
    rf"(?:lost|no longer ha(?:ve|s)|(?:do|does)(?: not|n't) have|ha(?:ve|s) no|lacks?) ~ {_ACCESS}",
    rf"^no {_ACCESS}|(?:still|nights?|days?) ~ (?:no|without) {_ACCESS}|locked out",
    rf"(?:missing|insufficient|invalid|expired|revoked) (?:api )?(?:{_KEY}|{_ACCESS})",
    rf"(?:{_KEY}|{_ACCESS}|account|connection) ~ "
    r"(?:expired|revoked|denied|rejected|refused|suspended|disabled|locked|invalid|missing)",
    r"(?:authentication|authori[sz]ation|login|sign-in) ~ (?:failed|fails|failing)",
    r"(?:returns?|returning|returned|getting|got|with|back|vraci|zwraca|odpowiada) ~ 40[13]",
    rf"(?:[su]traci\w+|utrata|nie ma(?:m|my)?|brak\w*|odebran\w|cofniet\w|odmowa) ~ {_ACCESS}",
    rf"(?:ztratil\w?|pris(?:el|l\w) ~ o|nema(?:m|me)?|chybi|odebran\w?) ~ {_ACCESS}",
    rf"(?:{_KEY}|{_ACCESS}|konto|ucet) ~ (?:wygasl\w?|stracil\w? waznosc|niewazn\w|cofniet\w"
    r"|uniewaznion\w|vyprsel\w?|expiroval\w?|neplatn\w|odepren\w?|zamitnut\w?|zrusen\w?)",
    rf"(?:wygasl\w?|vyprsel\w?) ~ {_KEY}",
    r"(?:logowanie|uwierzytelnianie|autoryzacja) ~ nie (?:powiodl\w|dziala)",
    r"(?:prihlaseni|overeni|autentizace) ~ (?:selhal\w|selhava|nefunguje|se nezdaril\w)",
    r"i(?:'m| am| was) not (?:authori[sz]ed|allowed|permitted) to",
    r"40[13] (?:forbidden|unauthori\w+)",
    r"(?:my|our) ~ (?:account|user|bot) ~ (?:removed|deleted|deactivated)",
    rf"(?:rejects|refuses|odrzuca|odmita) (?:my|our|the|moj\w*|muj|nas\w*) ~ {_KEY}",
    r"(?:asks|asking|prompts|now requires|wants) ~ (?:2fa|mfa|captcha|two-factor)",
    rf"(?:{_KEY}|code|kod\w*)(?: \w+)?,? "
    r"(?:which i (?:do not|don't) have|ktor\w+ nie mam|kter\w+ nemam)",
    # A tool is gone.
    rf"(?:{_KEY}|{_TOOL}) ~ (?:no longer (?:works|available|valid|responds)|stopped working"
    r"|unreachable|unavailable|disconnected|(?:is|been) down|przestal\w? (?:dzialac|odpowiadac)"
    r"|prestal\w? (?:fungovat|odpovidat)|nie odpowiada|neodpovida)",
    rf"{_TOOL} (?:\w+ ){{0,5}}(?:niedostepn|nedostupn)\w",
    # The work cannot go on.
    r"(?:cannot|can't|can no longer|could not|couldn't|unable to|(?:not|\w+n't) (?:been )?able to"
    rf"|fail(?:ed|ing) to|no way to) (?:\w+ly |even )?{_WORK_EN}",
    rf"{_JOB} ~ (?:aborted|halted|stoi|stoji|przerwan\w|prerusen\w?|jsem prerusil\w?)",
    rf"(?:aborted|aborting|halted|przerwal[ae]m|przerywam|prerusil\w? jsem) ~ {_JOB}",
    r"(?:has|have)(?: not|n't) (?:run|synced) (?:since|for)|failed ~ in a row|nothing ~ i can do",
    r"nie rusze|se nehnu|(?:skonczyl\w?|wyczerpa\w+|dosel|dosl\w|vycerpa\w+) ~ "
    r"(?:limit|kredyt\w*|kredit\w*|miejsce|misto|kvot\w)",
    r"(?:am|i'm|is|are|we're|it's|was|were|been|still|remains?|got|status:) (?:\w+ )?"
    r"(?:stuck|blocked|stalled|halted)|^(?:stuck|blocked|blocker(?=: (?!no)))",
    r"(?:keeps?|been|still) (?:failing|crashing|timing out)|(?:gave|giving) up",
    r"(?:ran|run|is|are|am) out of (?:credits?|quota|disk|space)|no space left|disk is full",
    r"(?:quota|credits?|limit) ~ (?:exhausted|exceeded|used up)",
    rf"nie (?:moge|mozemy|moze|mozna|da sie|udal\w|udaje|jestem w stanie|potrafie) ~ {_WORK_PL}",
    rf"(?:nemuz(?:u|eme|e)|nemohu|nelze|nejde|nedari|nepodarilo|nedokazu) ~ {_WORK_CS}",
    r"utkn[ae]l\w*|zasekl\w?|uvizl\w?|nedostan(?:u|eme)",
    r"(?:jest\w*|zostal\w*|pozostaje|je|jsem|jsme|byl\w?) (?:\w+ )?"
    r"(?:zablokowan\w|wstrzyman\w|z?a?blokovan\w?|pozastaven\w?)",
    # It needs a person.
    rf"(?:waiting (?:for|on)|awaiting|pending|i need|czeka(?:m|my)? na|oczekuje na|potrzebuje"
    rf"|ceka(?:m|me)? na|potrebuj[iu]) ~ {_GRANTED}",
    r"(?:needs?|requires?) (?:a human|(?:manual|human) (?:intervention|action|help))",
    r"(?:manual|human) (?:intervention|action) ~ (?:required|needed)|before i can",
    r"(?:wymagan\w|potrzebn\w|konieczn\w) ~ interwencj\w|(?:nutn\w|potreba) ~ zasah",
    r"(?:please|(?:someone|somebody|an admin) (?:needs to|has to|must)) "
    r"(?:renew|rotate|reconnect|re-?authori[sz]e|re-?authenticate|unlock|restore|grant)",
    rf"(?:ktos|nekdo) musi|(?:prosze|prosim) o (?:now|nov|odnow|obnov)\w+ ~ (?:{_KEY}|{_ACCESS})",
)
_NEGATED_WITHIN = re.compile(
    r"(?<!could) (?:not|never|nie|neni|nebyl\w?) "
    r"(?!have|(?:been )?able|run|synced|authori|allowed|permitted|powiod|dzia|odpow|mam)"
    r"|(?<!ca)(?<!could)n't (?:been )?(?!synced)\w+(?:ed|able)$"
)
# These three are looked for in what leads up to a cue.
_NEGATED = re.compile(
    r"(?:\b(?:not|never|no longer|no|nothing|nobody|none|nie|nic|neni|nejsem|nejsme)|n't)"
    r" (?:\w+ ){0,2}$"
)
_SUPPOSED = _any(
    r"if|unless|whenever|when(?! (?:i|we) (?:\w+ed|ran)\b)|in case|case where|suppose|whether",
    r"would|might|may(?! \d)|could|should|never|to (?:fix|avoid|prevent|handle)|how to|tests? for",
    r"jesli|jezeli|gdy\w*|kiedy|w razie|w przypadku|aby|zeby",
    r"pokud|kdyz|kdyby\w*|jestli\w*|v pripade|\w+-li|pri|bych\w*|by (?:se|mohl\w?|byl\w?)",
)
_OTHERS = _any(
    r"(?:users|customers|guests|contractors|interns|visitors|people|employees|members|anyone)"
    r"(?! (?:api|table|database|export|import|sync|list|endpoint))",
    r"uzytkownicy|klienci|goscie|pracownicy|uzivatele|zakaznici|hoste|zamestnanci",
)
# These are looked for in its whole sentence.
_GENERAL = _any(
    r"by design|on purpose|intentionally|by default|blocked for \w+ time",
    r"means that|40[13] \w+ means",
    r"(?<!since )last (?:year|quarter)|(?:months|years) ago",
    r"celowo|domyslnie|oznacza|w zeszlym roku|zamerne|znamena|loni|minuly rok",
)
_MENDED = _any(
    r"fixed|resolved|restored|renewed|regained|recovered|unblocked|succeeded|solved",
    r"(?:works|working) (?:again|now)|now works|back to normal|went through",
    r"naprawi(?:on|l)\w*|rozwiaza[nl]\w*|przywroc(?:on|il)\w*|odnowi(?:on|l)\w*|odzyska[nl]\w*",
    r"(?:juz|znowu|znow) (?:\w+ )?dziala|(?:uz|zase|opet|znovu) (?:\w+ )?funguje",
    r"oprav(?:en|il)\w*|vyres(?:en|il)\w*|obnov(?:en(?!i)|il)\w*",
)
# Something was mended, but not what the writer is stuck on.
_ASIDE = _any(
    r"(?<!the )(?:fixed|resolved|solved) an?|others?|the rest|meanwhile|meantime|while waiting",
    r"miedzyczasie|pozostal[ey]\w*|reszta|inne|mezitim|ostatni|zbytek",
)
_NOT_YET = _any(
    r"not|\w+n't|never|until|once \w+|after|be|needs?|must|get|have it|nie|az|dopoki|zostanie|byc",
    r"neni|nebyl\w?|dokud|bude|byt",
)
_QUOTED = re.compile(r'["„“][^"„“”]{1,200}["“”]')
_TELLS_OF_NOW = _any(r"i|my|still|again|today|tonight|failed|nadal|dzis|stale|dnes")
_SENTENCE = re.compile(r"[^\n]{1,1000}?(?:[.!?](?=\s)|$)|[^\n]{1,1000}", re.MULTILINE)
_LIST_ITEM = re.compile(r"\s*(?:[-*•]|\d+[.)])")
_TURN = re.compile(r";|\b(?:but|however|ale|jednak|vsak)\b")


def _plain(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.lower().replace("ł", "l").replace("’", "'"))
    bare = "".join(c for c in letters if not unicodedata.combining(c) and c not in "*`")
    return " ".join(bare.split()).lstrip("-#>• ")


def _says_mended(text: str) -> bool:
    if _ASIDE.search(text):
        return False
    for found in _MENDED.finditer(text):
        lead = _TURN.split(text[: found.start()])[-1]
        if not (_NOT_YET.search(" ".join(lead.split()[-4:])) or _SUPPOSED.search(lead)):
            return True
    return False


def _cue_end(sentence: str) -> int | None:
    """Where the last cue that counts ends."""
    if sentence.endswith("?") or _GENERAL.search(sentence):
        return None
    if not _TELLS_OF_NOW.search(_QUOTED.sub("", sentence)):
        sentence = _QUOTED.sub(lambda quoted: " " * len(quoted[0]), sentence)
    end = None
    for cue in _CUE.finditer(sentence):
        lead = _TURN.split(sentence[: cue.start()])[-1]
        denied = _NEGATED.search(lead) or _NEGATED_WITHIN.search(cue[0])
        if not (denied or _SUPPOSED.search(lead) or _OTHERS.search(lead)):
            end = cue.end()
    return end


def stuck_sentence(text: str) -> str | None:
    """The first sentence that says its writer is stuck, unless the next ones take it back."""
    written = [s for s in _SENTENCE.findall(text) if s.strip()]
    plain = [_plain(sentence) for sentence in written]
    under_condition = False
    for index, sentence in enumerate(plain):
        if under_condition and _LIST_ITEM.match(written[index]):
            continue
        under_condition = sentence.endswith(":") and bool(_SUPPOSED.search(sentence))
        if (end := _cue_end(sentence)) is not None:
            later = [sentence[end:], *plain[index + 1 : index + 3]]
            if not any(map(_says_mended, later)):
                return str(written[index].strip())
    return None
