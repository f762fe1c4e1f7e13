"""A small file of code, a pill about one of its functions, and ways to change them."""

SHELLS = 'def shells():\n    """Those that can complete."""\n    return ["bash", "zsh", "fish"]\n'
OTHERS = "".join(f"\n\ndef other_{number}(value):\n    return value * {number} + {number}\n" for number in range(6))


def about_shells(project, files=("src/a.py",), text="`shells` lists exactly three."):
    return project.store("Three kinds", text, files=list(files))


def start(project, **options):
    """Commits the code, then the pill."""
    project.write("src/a.py", SHELLS + OTHERS)
    project.commit("Add the code")
    pill = about_shells(project, **options)
    project.commit("Add the pill")
    return pill


def edit(project, old, new, name="src/a.py", message="Change"):
    assert old in project.text(name)
    project.write(name, project.text(name).replace(old, new))
    return project.commit(message)


def add_a_shell(project, name="src/a.py", shell="nu"):
    return edit(project, '"fish"', f'"fish", "{shell}"', name, f"Add {shell}")


def change_another_function(project, name="src/a.py"):
    return edit(project, "value * 5", "value * 5 * 5", name)


def move(project, old, new):
    project.git("mv", old, new)
    return project.commit(f"Move {old}")


def move_the_function(project, new="src/b.py", old="src/a.py"):
    project.write(new, "import os\n\n\n" + SHELLS)
    return edit(project, SHELLS, "", old, "Move the function")


def drift(project, pill):
    """Checks on the way that the index that followed HEAD agrees with a new one in a new clone."""
    found = project.bottle.read(pill.id).drift
    if not project.git("status", "--porcelain"):
        assert project.clone(f"copy-{len(list(project.path.parent.iterdir()))}").bottle.read(pill.id).drift == found
    return [(each.path, each.symbol, each.change, each.moved_to) for each in found]


CHANGED = [("src/a.py", "shells", "changed", None)]
