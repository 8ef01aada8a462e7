"""The plainest ways to say "I am stuck", for text that the models read badly or not at all."""

import re

from scrubjay_bot.text.words import fold

_PHRASE = re.compile(
    r"\b(?:(?:i am|i'm|we are|we're) (?:still )?(?:stuck|blocked|locked out)"
    r"|(?:lost|no longer have) (?:\w+ )?access"
    r"|(?:i|we) (?:still )?(?:cannot|can't|could not|couldn't|(?:am|was|are|were) unable to)"
    r" (?:continue|proceed|finish|access|reach|connect|log ?in|sign in)"
    r"|(?:cannot|can't|unable to) (?:continue|proceed)"
    r"|(?:token|key|password|certificate) (?:has expired|was revoked)"
    r"|waiting (?:for|on) (?:\w+ ){0,2}(?:credentials|access|approval)"
    r"|utkn[ae]l[ae]m|stracil\w+ dostep|nie mam (?:juz )?dostepu|czekam na"
    r"|nie moge (?:sie )?(?:kontynuowac|dokonczyc|zalogowac|polaczyc)"
    r"|zasekla? jsem se|ztratila? jsem pristup|nemam pristup|cekam na"
    r"|(?:nemuzu|nemohu) (?:se )?(?:pokracovat|dokoncit|prihlasit|pripojit))\b"
)
_UNSAID = re.compile(r"\b(?:if|when|unless|not|never|no longer|jesli|gdy\w*|nie|pokud|kdy\w+)\b")


def says_so_plainly(sentence: str) -> bool:
    plain = fold(sentence).replace("’", "'")
    found = _PHRASE.search(plain)
    return found is not None and not _UNSAID.search(plain, 0, found.start())
