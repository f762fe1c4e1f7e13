import shutil

from tests.store.test_monorepo import Monorepo


def test_diff_reports_the_pills_of_a_package_that_the_branch_deletes(project):
    mono = Monorepo(project)
    mono.root.git("switch", "--create", "work")
    shutil.rmtree(mono.web.path)
    mono.root.commit()
    text = mono.root.run("diff").stdout
    assert "Pills: 1 removed." in text and mono.of_web.id in text and "in `packages/web`" in text
    assert "No pill changes" in mono.api.run("diff").stdout
