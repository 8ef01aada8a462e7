"""The words that hold a sentence together. They tell its language and nothing of its subject."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ENGLISH = _words("""
    a about after all also am an and any anyone anything are as at be because been before being
    both but by ca can could did do does doing for from get got had has have having he her here
    hers him his how i if in into is it its just know many me might much must my need no not of on
    or our ours please shall she should so some someone something tell than that the their them
    then there these they this those to up very was we were what whats when where which while who
    whom whose why will with wo would you your yours
""")

POLISH = _words("""
    a aby albo ale ani bez bo by być był była było były będzie co czego czemu czy czym dla dlaczego
    do dokąd gdy gdzie go i ich ile ilu ja jak jaka jaki jakich jakie jakiego jakiej jakim jaką jako
    jego jej jest jestem jeśli już kiedy kim kogo komu kto która które którego której który których
    którym którą lub ma mają mam mamy mi mnie mogę moja moje mojego może można mu muszę mój na nad
    nam nas nasz nasza nasze naszej nie o od oraz po pod przed przez przy się skąd są ta tak tam te
    tego tej ten też to trzeba tym u w we z za ze że żeby
""")

CZECH = _words("""
    a aby ale ani bez bude by bych byl byla bylo byly být co do i jak jako jakou jaká jaké jakého
    jakém jaký je jeho jejich její jsem jsme jsou já k kam kde kdo kdy když ke koho kolik komu
    kterou která které který mi mohu moje musím má mám máme mě můj může můžu na nad naše nebo není
    nám nás náš o od odkud po pod pokud pro proč před při s se si smím ta tak také tam ten to u už
    v ve z za ze čem čím že
""")

# Enough of German, Spanish, French, Italian, Portuguese and Dutch to tell them from English.
ELSEWHERE = _words("""
    der das und ist sind wie wann wer wo warum welche wir ich nicht für mit bei von zum zur ein eine
    unser unsere im auf gibt viele el la los las que qué es cuál cuándo cuánto cuánta cuántos
    cuántas quién dónde cómo para por del en una de le les est sont quel quelle quand qui où combien
    nous je pour des une du il di che quando quanto chi dove sono não quem qual uma het een wat
    wanneer hoe
""")
