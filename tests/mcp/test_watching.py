import pytest

from tests.project import agent_in, field

pytestmark = pytest.mark.anyio


async def test_an_agent_is_told_what_is_watched_and_can_turn_that_off_and_on(project):
    project.write("a.py", "def login():\n    return 3\n")
    async with agent_in(project.path) as agent:
        pill = {"title": "Retries", "content": "", "files": ["a.py#login"], "watch": False}
        reply = await agent("pill_store", prescription_title="Work", **pill)
        assert "Watches nothing" in reply
        id = field(reply, "id")
        assert "Watches login in a.py." in await agent("pill_revise", id=id, watch=True)
        assert "Watches login in a.py." in await agent("pill_read", id=id)


async def test_a_confirmation_records_its_reason_and_names_no_file_that_it_did_not_write(project):
    project.write("a.py", "def login():\n    return 3\n")
    pill = project.store("Retries", files=["a.py#login"])
    folder = (project.path / pill.path).parent
    async with agent_in(project.path) as agent:
        project.write("a.py", "def login():\n    return 1 + 2\n")
        assert "_confirmed" not in await agent("pill_confirm", ids=[pill.id])
        assert not list(folder.glob("_confirmed-*"))
        project.commit()
        await agent("pill_confirm", ids=[pill.id], reason="Still three.")
    assert "# reason: Still three.\n" in next(folder.glob("_confirmed-*")).read_text()
