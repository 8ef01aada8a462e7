import pytest

from scrubjay_bot.actions import agents
from scrubjay_bot.importers import files
from scrubjay_storage.errors import Forbidden
from tests.support.files import zipped

DESKS = "Name;Desk\nWren;14\nRobin;27\n"


@pytest.fixture
def agent(team, connect):
    team.add("ada", grants={"team/ops": "contributor", "team/hr": "reader"})
    return connect(team.token("laptop", "ada"))


def test_an_upload_is_private_and_the_same_name_replaces_it(team, agent):
    first = agent.put("/v1/files/office/desks.csv", content=DESKS.encode("utf-16")).json()
    assert (first["scope"], first["added"]) == ("private/ada", 1)
    cited = agent.post("/v1/ask", json={"question": "Which desk is Robin's?"}).json()["citations"][
        0
    ]
    assert (cited["source"], cited["row"]) == ("uploads/office/desks.csv", 3)

    again = agent.put("/v1/files/office/desks.csv", files={"file": DESKS + "Jay;3\n"})
    assert again.json()["changed"] == 1
    agent.put("/v1/files/a.zip", content=zipped({"a.md": "Old.", "b.md": "Kept."}))
    reply = agent.put("/v1/files/a.zip", content=zipped({"b.md": "Kept.", "c.pdf": "x"})).json()
    assert (reply["unchanged"], reply["removed"]) == (1, 1)
    assert [skipped["name"] for skipped in reply["skipped"]] == ["a.zip/c.pdf"]


def test_a_shared_scope_must_be_opened_and_nobody_replaces_anothers_upload(team, agent):
    def put(scope):
        return agent.put("/v1/files/desks.csv", params={"scope": scope}, content=DESKS)

    assert [put(scope).status_code for scope in ("system", "team/ops", "team/none")] == [403] * 3
    agents.set_open(team.operator, "laptop", "team/ops", True)
    assert put("team/ops").json()["added"] == 1

    ada = team.person("ada")
    assert files.upload(ada, "team/ops", "desks.csv", b"Name;Desk\nJay;1").counts == {"added": 1}
    with pytest.raises(Forbidden, match="may not add files to team/hr"):
        files.upload(ada, "team/hr", "desks.csv", DESKS.encode())


def test_a_bad_or_large_file_is_refused_with_its_cause(agent):
    reply = agent.put("/v1/files/a.pdf", content=b"x" * 300_000)
    assert (reply.status_code, "not a PDF" in reply.json()["error"]) == (422, True)
    reply = agent.put("/v1/files/a.pdf", content=b"x", headers={"Content-Length": "50000001"})
    assert (reply.status_code, reply.json()) == (413, {"error": "The body is larger than 50 MB."})
