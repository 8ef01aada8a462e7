from scrubjay_bot.answer import Question
from scrubjay_bot.answering.query import understand
from scrubjay_bot.answering.scorer import Scorer, Verdict
from scrubjay_bot.answering.search import gather
from scrubjay_bot.answering.signals import closeness, measure


def test_the_dear_models_are_spared_only_where_nothing_would_be_shown(team, ada, models):
    team.write("system", "office.md", "The office is closed on Sundays.")
    team.index(models)
    scorer, spared = Scorer.load(), []
    for text in "When is the office closed?", "Who cleans the office?", "Who painted Guernica?":
        gathered = gather(understand(Question(text)), ada, models)
        quick, full = (measure(gathered, models, scorer, in_full=way) for way in (False, True))
        if quick[0].signals != full[0].signals:
            spared.append(text)
            for found in quick, full:
                chances = scorer.probabilities([measured.signals for measured in found])
                assert Verdict(chances, closeness(gathered, found)).topic < scorer.related

    assert "Who painted Guernica?" in spared and "When is the office closed?" not in spared
